#include "kube/node/cluster.h"

#include "alert/alerting.h"
#include "base/log.h"
#include "kube/api/watch.h"
#include "kube/node/pods.h"
#include "kube/sync/correlator.h"
#include "node/commit.h"
#include "node/entries.h"
#include "node/loop.h"
#include "node/recorder.h"
#include "store/cluster.h"

#define SWEEP_QUERY "?limit=500&labelSelector=%21" KUBE_LABEL_CONFIRMED

struct follower {
    struct kubernetes *kubernetes;
    enum kube_resource resource;
    struct kube_watch *watch;
};

struct cluster {
    struct correlator *correlator;
    struct follower holds, incidents;
    sd_event_source *timer;
    bool has_news;        /* that the next commit has yet to carry into the kernel and the store */
    bool has_pods_asking; /* they wait to be admitted */
};

static struct instant now(void) {
    return (struct instant){clock_boot(), clock_wall()};
}

static void commit_at(struct cluster *cluster, uint64_t time) {
    sd_event_source_set_time(cluster->timer, cluster->has_news ? 0 : time / MICROSECOND + 1);
    sd_event_source_set_enabled(cluster->timer, SD_EVENT_ONESHOT);
}

static void correlate(void *context) {
    struct kubernetes *kubernetes = context;

    commit_at(kubernetes->cluster, correlator_run(kubernetes->cluster->correlator, now()));
}

/* Acts on each piece of news, so that no promotion hides another, and leaves one commit for all of them. */
static void take_news(struct kubernetes *kubernetes) {
    kubernetes->cluster->has_news = true;
    /* A drop that waits in the ring is older than any promotion that arrives now. */
    recorder_scan(node_recorder(kubernetes->node));
    correlate(kubernetes);
}

static int on_due(sd_event_source *, uint64_t, void *context) {
    struct kubernetes *kubernetes = context;
    struct cluster *cluster = kubernetes->cluster;

    cluster->has_news = false;
    node_commit(kubernetes->node);
    if (take_value(cluster->has_pods_asking, false))
        pods_reconcile(kubernetes);
    return 0;
}

static void on_changed(void *context, json_object *object) {
    const struct follower *follower = context;

    /* A freeze must know which pods have started since the last look. */
    if (text_equal(kube_metadata(object, "name"), KUBE_LOCKDOWN_NAME))
        node_refresh(follower->kubernetes->node);
    correlator_changed(follower->kubernetes->cluster->correlator, follower->resource, object);
    take_news(follower->kubernetes);
}

static void on_deleted(void *context, json_object *object) {
    const struct follower *follower = context;

    correlator_deleted(follower->kubernetes->cluster->correlator, follower->resource, object);
    take_news(follower->kubernetes);
}

static void on_listed(void *context) {
    const struct follower *follower = context;
    struct kubernetes *kubernetes = follower->kubernetes;

    correlator_listed(kubernetes->cluster->correlator, follower->resource);
    if (follower->resource == KUBE_HOLDS)
        kubernetes->cluster->has_pods_asking = true;
    take_news(kubernetes);
}

static void on_reply(void *work, const struct kube_reply *reply) {
    take_news(correlator_replied(work, reply));
}

static void send_exchange(void *context, const struct exchange *exchange, struct work_item *work) {
    struct kube_client *client = ((struct kubernetes *)context)->client;
    enum verb verb = exchange->verb;
    cleanup(freep) char *path = kube_path(exchange->resource, verb == VERB_LIST ? NULL : exchange->namespace,
                                          verb == VERB_LIST || verb == VERB_CREATE ? NULL : exchange->name);

    if (verb == VERB_LIST)
        free(take_value(path, format("%s%s", path, SWEEP_QUERY)));
    if (verb == VERB_CREATE)
        kube_create(client, path, exchange->body, on_reply, work);
    else if (verb == VERB_PATCH)
        kube_patch(client, path, exchange->body, on_reply, work);
    else if (verb == VERB_DELETE)
        kube_delete(client, path, exchange->body, on_reply, work);
    else
        kube_get(client, path, on_reply, work);
}

static void notify(void *context, const struct notification *notification) {
    struct kubernetes *kubernetes = context;

    outbox_post(alerting_outbox(kubernetes->alerting), notification, clock_boot());
}

static bool is_delivered(void *context, const char *id) {
    struct kubernetes *kubernetes = context;

    const struct outbox_entry *entry = outbox_find(alerting_outbox(kubernetes->alerting), id);

    return !entry || entry->delivered;
}

static void resolve(void *context, const char *id) {
    struct kubernetes *kubernetes = context;

    outbox_resolve(alerting_outbox(kubernetes->alerting), id);
}

static void on_hold_moved(void *context, const struct hold *hold, enum tier from, enum tier to,
                          const struct cause *cause) {
    struct kubernetes *kubernetes = context;

    queue_hold(kubernetes->node, hold, from, to, cause);
}

static void on_incident_shared(void *context, const struct incident *incident, const char *earlier_id) {
    struct kubernetes *kubernetes = context;

    queue_sharing(kubernetes->node, incident, earlier_id);
}

static void on_acknowledged(void *context, const struct incident *incident, const char *by) {
    struct kubernetes *kubernetes = context;

    queue_ack(kubernetes->node, incident, by);
}

static void follow(struct kubernetes *kubernetes, struct follower *follower, enum kube_resource resource,
                   const char *labels) {
    *follower = (struct follower){.kubernetes = kubernetes, .resource = resource};
    follower->watch = kube_watch_new(kubernetes->client, &(struct kube_selection){resource, .labels = labels},
                                     (struct kube_observer){on_changed, on_deleted, on_listed, follower});
}

static void restore_state(void *correlator, const char *key, const char *state) {
    correlator_restore(correlator, key, state);
}

static void put_state(void *store, const char *key, const char *state) {
    store_put_cluster(store, key, state);
}

static void put_changes(void *context) {
    struct kubernetes *kubernetes = context;

    correlator_put_changes(kubernetes->cluster->correlator, put_state, node_store(kubernetes->node));
}

static void mark_stored(void *context) {
    struct kubernetes *kubernetes = context;

    correlator_mark_stored(kubernetes->cluster->correlator);
}

int cluster_start(struct kubernetes *kubernetes) {
    struct cluster *cluster = kubernetes->cluster = allocate(struct cluster);
    struct correlator_settings settings = {kubernetes->node_name, kubernetes->namespace, arc4random()};
    struct correlator_ports ports = {send_exchange,      notify,          is_delivered, resolve, on_hold_moved,
                                     on_incident_shared, on_acknowledged, kubernetes};

    cluster->correlator = correlator_new(node_tiers(kubernetes->node), &settings, &ports, now());
    follow(kubernetes, &cluster->holds, KUBE_HOLDS, NULL);
    follow(kubernetes, &cluster->incidents, KUBE_INCIDENTS, KUBE_LABEL_CONFIRMED "=true");
    int r =
        sd_event_add_time(node_loop(kubernetes->node), &cluster->timer, CLOCK_BOOTTIME, 0, 1000, on_due, kubernetes);
    if (r < 0)
        return log_error(r, "cannot set up the event loop: %s", strerror(-r));
    node_add_feature(kubernetes->node, (struct node_feature){.context = kubernetes,
                                                             .change_tiers = correlate,
                                                             .put_changes = put_changes,
                                                             .mark_stored = mark_stored});
    return store_load_cluster(node_store(kubernetes->node), restore_state, cluster->correlator);
}

void cluster_stop(struct kubernetes *kubernetes) {
    struct cluster *cluster = kubernetes->cluster;

    if (!cluster)
        return;
    kube_watch_free(cluster->holds.watch);
    kube_watch_free(cluster->incidents.watch);
    sd_event_source_disable_unref(cluster->timer);
    correlator_free(cluster->correlator);
    free(take_ptr(kubernetes->cluster));
}

const char *cluster_holds_problem(struct kubernetes *kubernetes) {
    return kube_watch_problem(kubernetes->cluster->holds.watch);
}

const char *cluster_incidents_problem(struct kubernetes *kubernetes) {
    return kube_watch_problem(kubernetes->cluster->incidents.watch);
}

bool cluster_admits(struct kubernetes *kubernetes, struct agent *agent) {
    struct cluster *cluster = kubernetes->cluster;

    if (correlator_admits(cluster->correlator, agent))
        return !cluster_holds_problem(kubernetes);
    cluster->has_pods_asking = true;
    correlate(kubernetes);
    return false;
}

void cluster_move_pod(struct kubernetes *kubernetes, struct agent *agent, const char *workload) {
    correlator_move_pod(kubernetes->cluster->correlator, agent, workload, clock_boot());
}

bool cluster_has_hold(struct kubernetes *kubernetes, const struct hold *hold) {
    return kubernetes && correlator_has_hold(kubernetes->cluster->correlator, hold);
}
