#pragma once

/*
 * An API server in memory: versions, conflicts, merge patches and a history to watch. Like the chart's admission
 * policies it lets a daemon only tighten, and it aborts if one tries anything else.
 */

#include "kube/sync/correlator.h"

struct change {
    enum kube_resource resource;
    json_object *object;
    bool is_deletion;
    size_t size;
};

struct traffic {
    uint64_t reads, writes, conflicts, event_writes; /* the second are of holds and incidents, and succeeded */
    uint64_t watch_events, bytes;
};

struct api {
    json_object *objects[KUBE_EVENTS + 1]; /* by NAMESPACE/NAME */
    struct change *history;                /* of holds and confirmed incidents */
    size_t history_count;
    uint64_t version;
    uint64_t creation_time; /* what new objects show; none if it is 0 */
    const char *missing_namespace;
    struct traffic traffic;
};

void api_init(struct api *api);
void api_release(struct api *api);

/* For a daemon. Returns the status, and a reference in `ret_body` or NULL. */
int api_serve(struct api *api, const struct exchange *exchange, json_object **ret_body);

/* For a person. The first creates the object if need be; `spec` is a merge patch. */
void api_edit(struct api *api, enum kube_resource resource, const char *namespace, const char *name, const char *spec);
void api_remove(struct api *api, enum kube_resource resource, const char *namespace, const char *name);

json_object *api_find(const struct api *api, enum kube_resource resource, const char *namespace, const char *name);
bool api_is_watched(enum kube_resource resource, json_object *object);

static inline json_object *spec_of(json_object *object) {
    return json_object_object_get(object, "spec");
}
