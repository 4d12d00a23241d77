#include "daemon/shared_revocations.h"

#include "base/memory.h"
#include "daemon/kubernetes.h"
#include "daemon/revocations.h"
#include "daemon/sync.h"
#include "kube/fields.h"
#include "kube/watch.h"

struct shared_revocations {
    struct kube_watch *watch;
    json_object *orders; /* the specs, by the credential's name */
};

/* Only an order later than the node's revocation counts, so neither a stale list nor a restored etcd lifts one. */
static void carry_out(struct daemon *daemon, const char *name, json_object *order) {
    const struct revocation *own = revocation_of(daemon, name);
    const char *by = json_text(order, "by") ?: "kubernetes", *reason = json_text(order, "reason");
    uint64_t time = field_time(order, "time");

    if (own && own->since >= time)
        return;
    if (json_flag(order, "revoked"))
        revocations_revoke(daemon, name, by, reason, time);
    else if (own && !sync_error(daemon))
        revocations_restore(daemon, name, by, reason);
    else
        return;
    daemon_sync(daemon);
}

static void on_changed(void *context, json_object *object) {
    struct daemon *daemon = context;
    const char *name = kube_metadata(object, "name");
    json_object *order = json_field(object, "spec", json_type_object);

    json_object_object_add(daemon->kubernetes->revocations->orders, name, json_object_get(order));
    carry_out(daemon, name, order);
}

static void on_deleted(void *context, json_object *object) {
    struct daemon *daemon = context;

    json_object_object_del(daemon->kubernetes->revocations->orders, kube_metadata(object, "name"));
}

void shared_revocations_tick(struct daemon *daemon) {
    struct kubernetes *kubernetes = daemon->kubernetes;
    json_object_iter order;

    if (!kubernetes->revocations && daemon->config->gateway.credential_count == 0)
        return;
    if (!kubernetes->revocations) {
        kubernetes->revocations = allocate(struct shared_revocations);
        kubernetes->revocations->orders = must(json_object_new_object());
        kubernetes->revocations->watch = kube_watch_new(
            kubernetes->client, &(struct kube_selection){KUBE_REVOCATIONS, .namespace = kubernetes->namespace},
            (struct kube_observer){on_changed, on_deleted, .context = daemon});
    }
    /* For a restoration that could not be recorded when it came. */
    json_object_object_foreachC (kubernetes->revocations->orders, order) {
        carry_out(daemon, order.key, order.val);
    }
}

void shared_revocations_stop(struct daemon *daemon) {
    cleanup(freep) struct shared_revocations *shared = take_ptr(daemon->kubernetes->revocations);

    if (!shared)
        return;
    kube_watch_free(shared->watch);
    json_object_put(shared->orders);
}

const char *shared_revocations_problem(const struct daemon *daemon) {
    const struct shared_revocations *shared = daemon->kubernetes->revocations;

    return shared ? kube_watch_problem(shared->watch) : NULL;
}

bool shared_revocations_may_hold(const struct daemon *daemon, const char *name) {
    const struct shared_revocations *shared = daemon->kubernetes ? daemon->kubernetes->revocations : NULL;

    return shared &&
           (kube_watch_problem(shared->watch) || json_flag(json_object_object_get(shared->orders, name), "revoked"));
}

uint64_t shared_revocations_last_order(const struct daemon *daemon, const char *name) {
    const struct shared_revocations *shared = daemon->kubernetes ? daemon->kubernetes->revocations : NULL;

    return shared ? field_time(json_object_object_get(shared->orders, name), "time") : 0;
}
