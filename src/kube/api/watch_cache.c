#include "kube/api/watch_cache.h"

#include <uthash.h>

#include "base/memory.h"

struct kube_known {
    char *key; /* NAMESPACE/NAME; the first part may be empty */
    char *uid, *version;
    unsigned round;
    UT_hash_handle hh;
};

static char *key_of(json_object *object) {
    if (!kube_metadata(object, "name") || !kube_metadata(object, "uid") || !kube_metadata(object, "resourceVersion"))
        return NULL;
    return format("%s/%s", kube_metadata(object, "namespace") ?: "", kube_metadata(object, "name"));
}

static struct kube_known *find(const struct watch_cache *cache, const char *key) {
    struct kube_known *known;

    HASH_FIND_STR(cache->known, key, known);
    return known;
}

static void forget(struct watch_cache *cache, struct kube_known *known) {
    HASH_DEL(cache->known, known);
    free(known->key);
    free(known->uid);
    free(known->version);
    free(known);
}

static void report_lost(struct watch_cache *cache, struct kube_known *known) {
    scoped_json *object = must(json_object_new_object());
    json_object *metadata = json_add_object(object, "metadata");
    int length = strcspn(known->key, "/");

    if (length > 0)
        json_object_object_add(metadata, "namespace", must(json_object_new_string_len(known->key, length)));
    json_set_text(metadata, "name", known->key + length + 1);
    json_set_text(metadata, "uid", known->uid);
    forget(cache, known);
    cache->observer.deleted(cache->observer.context, object);
}

bool watch_cache_put(struct watch_cache *cache, json_object *object) {
    const char *uid = kube_metadata(object, "uid"), *version = kube_metadata(object, "resourceVersion");
    cleanup(freep) char *key = key_of(object);

    if (!key)
        return false;
    struct kube_known *known = find(cache, key);
    if (known && !text_equal(known->uid, uid))
        report_lost(cache, take_ptr(known));
    if (!known) {
        known = allocate(struct kube_known);
        known->key = take_ptr(key);
        known->uid = text_copy(uid);
        HASH_ADD_KEYPTR(hh, cache->known, known->key, strlen(known->key), known);
    }
    known->round = cache->round;
    if (known->version && text_equal(known->version, version))
        return true;
    text_replace(&known->version, version);
    cache->observer.changed(cache->observer.context, object);
    return true;
}

bool watch_cache_remove(struct watch_cache *cache, json_object *object) {
    cleanup(freep) char *key = key_of(object);
    struct kube_known *known = key ? find(cache, key) : NULL;

    if (known) {
        forget(cache, known);
        cache->observer.deleted(cache->observer.context, object);
    }
    return key != NULL;
}

void watch_cache_begin_list(struct watch_cache *cache) {
    cache->round++;
}

void watch_cache_end_list(struct watch_cache *cache) {
    struct kube_known *known, *next;

    HASH_ITER (hh, cache->known, known, next)
        if (known->round != cache->round)
            report_lost(cache, known);
    if (cache->observer.listed)
        cache->observer.listed(cache->observer.context);
}

void watch_cache_release(struct watch_cache *cache) {
    while (cache->known)
        forget(cache, cache->known);
}
