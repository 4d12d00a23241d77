#pragma once

/* Follows one collection: lists it, then watches it, and starts over as often as it must. It never gives up, and logs
 * an outage once. It keeps each object's identity and version, not the object. */

#include "kube/api/client.h"
#include "kube/api/resources.h"

struct kube_watch;

struct kube_selection {
    enum kube_resource resource;
    const char *namespace; /* NULL for all */
    const char *labels;    /* a label selector, or NULL */
    const char *fields;    /* a field selector such as spec.nodeName=NODE, or NULL */
};

/* Called from the loop. Objects are lent: json_object_get() keeps one. A callback may make requests, and start and free
 * other watches, but not free its own. */
struct kube_observer {
    /* It is new or has another resourceVersion. Its metadata has a name, a uid and a resourceVersion. */
    void (*changed)(void *context, json_object *object);

    /* It is gone, or no longer selected. Only for objects that were reported, and before any successor of the same
     * name. Where only a later list shows the loss, the object has nothing but metadata: namespace, name and uid. */
    void (*deleted)(void *context, json_object *object);

    /* A complete list has ended, with all its changes and deletions reported. May be NULL. */
    void (*listed)(void *context);

    void *context;
};

/* Copies `selection`. */
struct kube_watch *kube_watch_new(struct kube_client *client, const struct kube_selection *selection,
                                  struct kube_observer observer);
void kube_watch_free(struct kube_watch *watch);

/* Why what has been reported may be incomplete or stale, or NULL while it is current. */
const char *kube_watch_problem(const struct kube_watch *watch);
