#include "kube/api.h"

#include <assert.h>
#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "kube/api/fields.h"
#include "kube/sync/reporters.h"

void api_init(struct api *api) {
    *api = (struct api){0};
    for (size_t i = 0; i < COUNT_OF(api->objects); i++)
        api->objects[i] = must(json_object_new_object());
}

void api_release(struct api *api) {
    for (size_t i = 0; i < COUNT_OF(api->objects); i++)
        json_object_put(api->objects[i]);
    for (size_t i = 0; i < api->history_count; i++)
        json_object_put(api->history[i].object);
    free(api->history);
}

json_object *api_find(const struct api *api, enum kube_resource resource, const char *namespace, const char *name) {
    cleanup(freep) char *key = format("%s/%s", namespace, name);

    return json_object_object_get(api->objects[resource], key);
}

bool api_is_watched(enum kube_resource resource, json_object *object) {
    return resource == KUBE_HOLDS || (resource == KUBE_INCIDENTS && kube_label(object, KUBE_LABEL_CONFIRMED));
}

/* Changes neither argument. */
static json_object *merged(json_object *base, json_object *patch) { /* NOLINT(misc-no-recursion) */
    json_object *result = NULL;

    if (!json_object_is_type(patch, json_type_object))
        return json_object_get(patch);
    if (json_object_deep_copy(base, &result, NULL) < 0)
        result = must(json_object_new_object());
    json_object_object_foreach (patch, key, value) {
        if (value)
            json_object_object_add(result, key, merged(json_field(base, key, json_type_object), value));
        else
            json_object_object_del(result, key);
    }
    return result;
}

static void publish(struct api *api, enum kube_resource resource, json_object *object, bool is_deletion) {
    cleanup(freep) char *key = format("%s/%s", kube_metadata(object, "namespace"), kube_metadata(object, "name"));

    if (api_is_watched(resource, object))
        *array_append(api->history, api->history_count) =
            (struct change){resource, json_object_get(object), is_deletion, strlen(json_line(object))};
    if (is_deletion)
        json_object_object_del(api->objects[resource], key);
    else
        json_object_object_add(api->objects[resource], key, object);
}

static json_object *put(struct api *api, enum kube_resource resource, json_object *old, json_object *patch) {
    json_object *object = merged(old, patch), *metadata = json_object_object_get(object, "metadata");
    cleanup(freep) char *version = format("%" PRIu64, ++api->version);
    cleanup(freep) char *uid =
        format("%08" PRIx32 "-abcd-4000-8000-000000000000", (uint32_t)api->version * 2654435761U);

    if (!old) {
        json_set_text(metadata, "uid", uid);
        field_set_time(metadata, "creationTimestamp", api->creation_time);
    }
    json_set_text(metadata, "resourceVersion", version);
    json_set_number(metadata, "generation", json_number(metadata, "generation") + 1);
    publish(api, resource, object, false);
    return object;
}

void api_edit(struct api *api, enum kube_resource resource, const char *namespace, const char *name, const char *spec) {
    scoped_json *patch = kube_object_new(resource, namespace, name);

    json_object_object_add(patch, "spec", must(json_tokener_parse(spec)));
    put(api, resource, api_find(api, resource, namespace, name), patch);
}

void api_remove(struct api *api, enum kube_resource resource, const char *namespace, const char *name) {
    publish(api, resource, must(api_find(api, resource, namespace, name)), true);
}

static void check_admission(const struct exchange *exchange, json_object *old) {
    json_object *before = spec_of(old), *patch = spec_of(exchange->body), *tier;

    assert(!json_object_object_get_ex(patch, "promotion", NULL) && !json_object_object_get_ex(patch, "demotion", NULL));
    assert(!json_object_object_get_ex(patch, "acknowledged", NULL));
    assert(!json_object_object_get_ex(patch, "tier", &tier) || field_tier(patch, "tier") < field_tier(before, "tier"));
    assert(!json_text(patch, "partOf") || !json_object_object_get(before, "alert"));
    assert(witnesses_count(patch) <= MAX_LISTED);
    assert(exchange->verb != VERB_DELETE || !api_is_watched(exchange->resource, old) ||
           json_object_object_get(before, "acknowledged") || json_text(before, "partOf"));
}

static json_object *list_unconfirmed(const struct api *api) {
    json_object *list = must(json_object_new_object()), *items = must(json_object_new_array());

    json_object_object_foreach (api->objects[KUBE_INCIDENTS], key, object) {
        (void)key;
        if (!api_is_watched(KUBE_INCIDENTS, object))
            json_object_array_add(items, json_object_get(object));
    }
    json_object_object_add(list, "items", items);
    return list;
}

static int serve(struct api *api, const struct exchange *exchange, json_object **ret_body) {
    json_object *old = api_find(api, exchange->resource, exchange->namespace, exchange->name);
    enum verb verb = exchange->verb;

    api->traffic.reads += verb == VERB_GET || verb == VERB_LIST;
    if (verb == VERB_GET || verb == VERB_LIST) {
        *ret_body = verb == VERB_GET ? json_object_get(old) : list_unconfirmed(api);
        return *ret_body ? 200 : KUBE_NOT_FOUND;
    }
    bool is_missing = verb == VERB_CREATE ? text_equal(exchange->namespace, api->missing_namespace ?: "") : !old;
    if (is_missing || (old && !field_is(json_object_object_get(exchange->body, "metadata"), "resourceVersion",
                                        kube_metadata(old, "resourceVersion")))) {
        api->traffic.conflicts++;
        return is_missing ? KUBE_NOT_FOUND : KUBE_CONFLICT;
    }
    check_admission(exchange, old);
    ++*(exchange->resource == KUBE_EVENTS ? &api->traffic.event_writes : &api->traffic.writes);
    *ret_body = json_object_get(verb == VERB_DELETE ? old : put(api, exchange->resource, old, exchange->body));
    if (verb == VERB_DELETE)
        publish(api, exchange->resource, old, true);
    return 200;
}

int api_serve(struct api *api, const struct exchange *exchange, json_object **ret_body) {
    *ret_body = NULL;
    int status = serve(api, exchange, ret_body);

    api->traffic.bytes += strlen(json_line(exchange->body)) + strlen(json_line(*ret_body));
    return status;
}
