#include "kube/node/shared_revocations.h"

#include "broker/revocations.h"
#include "kube/api/fields.h"
#include "kube/api/watch.h"
#include "node/commit.h"

struct shared_revocations {
    struct kube_watch *watch;
    json_object *orders; /* the specs, by the credential's name */
};

/* Only an order later than the node's revocation counts, so neither a stale list nor a restored etcd lifts one. */
static void carry_out(struct kubernetes *kubernetes, const char *name, json_object *order) {
    const struct revocation *own = revocation_of(kubernetes->broker, name);
    const char *by = json_text(order, "by") ?: "kubernetes", *reason = json_text(order, "reason");
    uint64_t time = field_time(order, "time");

    if (own && own->since >= time)
        return;
    if (json_flag(order, "revoked"))
        revocations_revoke(kubernetes->broker, name, by, reason, time);
    else if (own && !node_commit_error(kubernetes->node))
        revocations_restore(kubernetes->broker, name, by, reason);
    else
        return;
    node_commit(kubernetes->node);
}

static void on_changed(void *context, json_object *object) {
    struct kubernetes *kubernetes = context;
    const char *name = kube_metadata(object, "name");
    json_object *order = json_part(object, "spec");

    json_object_object_add(kubernetes->revocations->orders, name, json_object_get(order));
    carry_out(kubernetes, name, order);
}

static void on_deleted(void *context, json_object *object) {
    struct kubernetes *kubernetes = context;

    json_object_object_del(kubernetes->revocations->orders, kube_metadata(object, "name"));
}

void shared_revocations_tick(struct kubernetes *kubernetes) {
    json_object_iter order;

    if (!kubernetes->revocations && node_config(kubernetes->node)->gateway.credential_count == 0)
        return;
    if (!kubernetes->revocations) {
        kubernetes->revocations = allocate(struct shared_revocations);
        kubernetes->revocations->orders = must(json_object_new_object());
        kubernetes->revocations->watch = kube_watch_new(
            kubernetes->client, &(struct kube_selection){KUBE_REVOCATIONS, .namespace = kubernetes->namespace},
            (struct kube_observer){on_changed, on_deleted, .context = kubernetes});
    }
    /* For a restoration that could not be recorded when it came. */
    json_object_object_foreachC (kubernetes->revocations->orders, order)
        carry_out(kubernetes, order.key, order.val);
}

void shared_revocations_stop(struct kubernetes *kubernetes) {
    cleanup(freep) struct shared_revocations *shared = take_ptr(kubernetes->revocations);

    if (!shared)
        return;
    kube_watch_free(shared->watch);
    json_object_put(shared->orders);
}

const char *shared_revocations_problem(struct kubernetes *kubernetes) {
    const struct shared_revocations *shared = kubernetes->revocations;

    return shared ? kube_watch_problem(shared->watch) : NULL;
}

bool shared_revocations_may_hold(struct kubernetes *kubernetes, const char *name) {
    const struct shared_revocations *shared = kubernetes ? kubernetes->revocations : NULL;

    return shared &&
           (kube_watch_problem(shared->watch) || json_flag(json_object_object_get(shared->orders, name), "revoked"));
}

uint64_t shared_revocations_last_order(struct kubernetes *kubernetes, const char *name) {
    const struct shared_revocations *shared = kubernetes ? kubernetes->revocations : NULL;

    return shared ? field_time(json_object_object_get(shared->orders, name), "time") : 0;
}
