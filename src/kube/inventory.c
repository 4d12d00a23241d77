#include "kube/inventory.h"

#include <uthash.h>

#include "base/memory.h"
#include "base/text.h"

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

static struct kube_known *find(const struct kube_inventory *inventory, const char *key) {
    struct kube_known *known;

    HASH_FIND_STR(inventory->known, key, known);
    return known;
}

static void forget(struct kube_inventory *inventory, struct kube_known *known) {
    HASH_DEL(inventory->known, known);
    free(known->key);
    free(known->uid);
    free(known->version);
    free(known);
}

static void report_lost(struct kube_inventory *inventory, struct kube_known *known) {
    scoped_json *object = must(json_object_new_object());
    json_object *metadata = must(json_object_new_object());
    int length = strcspn(known->key, "/");

    json_object_object_add(object, "metadata", metadata);
    if (length > 0)
        json_object_object_add(metadata, "namespace", must(json_object_new_string_len(known->key, length)));
    json_set_text(metadata, "name", known->key + length + 1);
    json_set_text(metadata, "uid", known->uid);
    forget(inventory, known);
    inventory->observer.deleted(inventory->observer.context, object);
}

bool kube_inventory_put(struct kube_inventory *inventory, json_object *object) {
    const char *uid = kube_metadata(object, "uid"), *version = kube_metadata(object, "resourceVersion");
    cleanup(freep) char *key = key_of(object);

    if (!key)
        return false;
    struct kube_known *known = find(inventory, key);
    if (known && !text_equal(known->uid, uid))
        report_lost(inventory, take_ptr(known));
    if (!known) {
        known = allocate(struct kube_known);
        known->key = take_ptr(key);
        known->uid = must(strdup(uid));
        HASH_ADD_KEYPTR(hh, inventory->known, known->key, strlen(known->key), known);
    }
    known->round = inventory->round;
    if (known->version && text_equal(known->version, version))
        return true;
    free(known->version);
    known->version = must(strdup(version));
    inventory->observer.changed(inventory->observer.context, object);
    return true;
}

bool kube_inventory_remove(struct kube_inventory *inventory, json_object *object) {
    cleanup(freep) char *key = key_of(object);
    struct kube_known *known = key ? find(inventory, key) : NULL;

    if (known) {
        forget(inventory, known);
        inventory->observer.deleted(inventory->observer.context, object);
    }
    return key != NULL;
}

void kube_inventory_begin_list(struct kube_inventory *inventory) {
    inventory->round++;
}

void kube_inventory_end_list(struct kube_inventory *inventory) {
    struct kube_known *known, *next;

    HASH_ITER (hh, inventory->known, known, next)
        if (known->round != inventory->round)
            report_lost(inventory, known);
    if (inventory->observer.listed)
        inventory->observer.listed(inventory->observer.context);
}

void kube_inventory_release(struct kube_inventory *inventory) {
    while (inventory->known)
        forget(inventory, inventory->known);
}
