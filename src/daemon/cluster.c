#include "daemon/cluster.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "daemon/alerting.h"
#include "daemon/kubernetes.h"
#include "daemon/notes.h"
#include "daemon/pods.h"
#include "daemon/recorder.h"
#include "daemon/sync.h"
#include "kube/correlator.h"
#include "kube/watch.h"
#include "store/cluster.h"

#define SWEEP_QUERY "?limit=500&labelSelector=%21" KUBE_LABEL_CONFIRMED

struct follower {
    struct daemon *daemon;
    enum kube_resource resource;
    struct kube_watch *watch;
};

struct cluster {
    struct correlator *correlator;
    struct follower holds, incidents;
    sd_event_source *timer;
    bool has_news;        /* that the next sync has yet to carry into the kernel and the store */
    bool has_pods_asking; /* they wait to be admitted */
};

static struct cluster *cluster_of(const struct daemon *daemon) {
    return daemon->kubernetes ? daemon->kubernetes->cluster : NULL;
}

static struct instant now(void) {
    return (struct instant){clock_boot(), clock_wall()};
}

static void sync_at(struct cluster *cluster, uint64_t time) {
    sd_event_source_set_time(cluster->timer, cluster->has_news ? 0 : time / MICROSECOND + 1);
    sd_event_source_set_enabled(cluster->timer, SD_EVENT_ONESHOT);
}

void cluster_run(struct daemon *daemon) {
    struct cluster *cluster = cluster_of(daemon);

    if (cluster)
        sync_at(cluster, correlator_run(cluster->correlator, now()));
}

/* Acts on each piece of news, so that no promotion hides another, and leaves one sync for all of them. */
static void take_news(struct daemon *daemon) {
    cluster_of(daemon)->has_news = true;
    /* A drop that waits in the ring is older than any promotion that arrives now. */
    recorder_scan(daemon->recorder);
    cluster_run(daemon);
}

static int on_due(sd_event_source *source, uint64_t time, void *daemon) {
    struct cluster *cluster = cluster_of(daemon);

    (void)source, (void)time;
    cluster->has_news = false;
    daemon_sync(daemon);
    if (take_value(cluster->has_pods_asking, false))
        pods_reconcile(daemon);
    return 0;
}

static void on_changed(void *context, json_object *object) {
    const struct follower *follower = context;

    /* A freeze must know which pods have started since the last look. */
    if (text_equal(kube_metadata(object, "name"), KUBE_LOCKDOWN_NAME))
        daemon_refresh(follower->daemon);
    correlator_changed(cluster_of(follower->daemon)->correlator, follower->resource, object);
    take_news(follower->daemon);
}

static void on_deleted(void *context, json_object *object) {
    const struct follower *follower = context;

    correlator_deleted(cluster_of(follower->daemon)->correlator, follower->resource, object);
    take_news(follower->daemon);
}

static void on_listed(void *context) {
    const struct follower *follower = context;
    struct daemon *daemon = follower->daemon;

    correlator_listed(cluster_of(daemon)->correlator, follower->resource);
    if (follower->resource == KUBE_HOLDS)
        cluster_of(daemon)->has_pods_asking = true;
    take_news(daemon);
}

static void on_reply(void *errand, const struct kube_reply *reply) {
    take_news(correlator_replied(errand, reply));
}

static void send_exchange(void *context, const struct exchange *exchange, struct errand *errand) {
    struct kube_client *client = ((struct daemon *)context)->kubernetes->client;
    enum verb verb = exchange->verb;
    cleanup(freep) char *path = kube_path(exchange->resource, verb == VERB_LIST ? NULL : exchange->namespace,
                                          verb == VERB_LIST || verb == VERB_CREATE ? NULL : exchange->name);

    if (verb == VERB_LIST)
        free(take_value(path, format("%s%s", path, SWEEP_QUERY)));
    if (verb == VERB_CREATE)
        kube_create(client, path, exchange->body, on_reply, errand);
    else if (verb == VERB_PATCH)
        kube_patch(client, path, exchange->body, on_reply, errand);
    else if (verb == VERB_DELETE)
        kube_delete(client, path, exchange->body, on_reply, errand);
    else
        kube_get(client, path, on_reply, errand);
}

static void notify(void *daemon, const struct notification *notification) {
    outbox_post(alerting_outbox(daemon), notification, clock_boot());
}

static bool is_delivered(void *daemon, const char *id) {
    const struct outbox_entry *entry = outbox_find(alerting_outbox(daemon), id);

    return !entry || entry->delivered;
}

static void resolve(void *daemon, const char *id) {
    outbox_resolve(alerting_outbox(daemon), id);
}

static void on_hold_moved(void *daemon, const struct hold *hold, enum tier from, enum tier to,
                          const struct cause *cause) {
    note_hold(daemon, hold, from, to, cause);
}

static void on_incident_shared(void *daemon, const struct incident *incident, const char *earlier_id) {
    note_sharing(daemon, incident, earlier_id);
}

static void on_acknowledged(void *daemon, const struct incident *incident, const char *by) {
    note_ack(daemon, incident, by);
}

static void follow(struct daemon *daemon, struct follower *follower, enum kube_resource resource, const char *labels) {
    *follower = (struct follower){.daemon = daemon, .resource = resource};
    follower->watch = kube_watch_new(daemon->kubernetes->client, &(struct kube_selection){resource, .labels = labels},
                                     (struct kube_observer){on_changed, on_deleted, on_listed, follower});
}

static void restore_state(void *correlator, const char *key, const char *state) {
    correlator_restore(correlator, key, state);
}

int cluster_start(struct daemon *daemon) {
    struct kubernetes *kubernetes = daemon->kubernetes;

    if (!kubernetes)
        return 0;
    struct cluster *cluster = kubernetes->cluster = allocate(struct cluster);
    struct correlator_settings settings = {kubernetes->node, kubernetes->namespace, arc4random()};
    struct correlator_ports ports = {send_exchange,      notify,          is_delivered, resolve, on_hold_moved,
                                     on_incident_shared, on_acknowledged, daemon};

    cluster->correlator = correlator_new(&daemon->tiers, &settings, &ports, now());
    follow(daemon, &cluster->holds, KUBE_HOLDS, NULL);
    follow(daemon, &cluster->incidents, KUBE_INCIDENTS, KUBE_LABEL_CONFIRMED "=true");
    int r = sd_event_add_time(daemon->loop, &cluster->timer, CLOCK_BOOTTIME, 0, 1000, on_due, daemon);
    if (r < 0)
        return log_error(r, "cannot set up the event loop: %s", strerror(-r));
    return store_load_cluster(daemon->store, restore_state, cluster->correlator);
}

void cluster_stop(struct daemon *daemon) {
    struct cluster *cluster = cluster_of(daemon);

    if (!cluster)
        return;
    kube_watch_free(cluster->holds.watch);
    kube_watch_free(cluster->incidents.watch);
    sd_event_source_disable_unref(cluster->timer);
    correlator_free(cluster->correlator);
    free(take_ptr(daemon->kubernetes->cluster));
}

const char *cluster_holds_problem(const struct daemon *daemon) {
    return kube_watch_problem(cluster_of(daemon)->holds.watch);
}

const char *cluster_incidents_problem(const struct daemon *daemon) {
    return kube_watch_problem(cluster_of(daemon)->incidents.watch);
}

bool cluster_admits(struct daemon *daemon, struct agent *agent) {
    struct cluster *cluster = cluster_of(daemon);

    if (correlator_admits(cluster->correlator, agent))
        return !cluster_holds_problem(daemon);
    cluster->has_pods_asking = true;
    cluster_run(daemon);
    return false;
}

void cluster_move_pod(struct daemon *daemon, struct agent *agent, const char *workload) {
    correlator_move_pod(cluster_of(daemon)->correlator, agent, workload, clock_boot());
}

bool cluster_has_hold(const struct daemon *daemon, const struct hold *hold) {
    return cluster_of(daemon) && correlator_has_hold(cluster_of(daemon)->correlator, hold);
}

static void put_state(void *store, const char *key, const char *state) {
    store_put_cluster(store, key, state);
}

void cluster_put_changes(struct daemon *daemon) {
    if (cluster_of(daemon))
        correlator_put_changes(cluster_of(daemon)->correlator, put_state, daemon->store);
}

void cluster_mark_stored(struct daemon *daemon) {
    if (cluster_of(daemon))
        correlator_mark_stored(cluster_of(daemon)->correlator);
}
