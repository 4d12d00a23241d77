#include "kube/node/pods.h"

#include "base/log.h"
#include "host/cgroup.h"
#include "kube/api/watch.h"
#include "kube/node/pod_agents.h"
#include "kube/node/pod_reports.h"
#include "kube/node/second_look.h"
#include "node/commit.h"
#include "node/news.h"

/* A policy's status is left to the first node that comes to it, and those that use the policy come sooner. */
#define STATUS_SPREAD_IN_USE (2 * SECOND)
#define STATUS_SPREAD (10 * SECOND)
#define SECOND_LOOK_INTERVAL (5 * SECOND) /* for one pod */

struct pods {
    struct cache cache;
    struct follower {
        struct kubernetes *kubernetes;
        struct collection *collection;
        struct kube_watch *watch;
    } followers[3];
    sd_event_source *reconciler;
    struct pod_reports reports;
    struct second_look second_look;
    struct kube_request *status_request;
};

static void on_changed(void *context, json_object *object) {
    struct follower *follower = context;

    collection_put(follower->collection, object);
    pods_reconcile(follower->kubernetes);
}

static void on_deleted(void *context, json_object *object) {
    struct follower *follower = context;

    collection_remove(follower->collection, object);
    pods_reconcile(follower->kubernetes);
}

static void on_listed(void *context) {
    struct follower *follower = context;

    follower->collection->is_listed = true;
    pods_reconcile(follower->kubernetes);
}

const char *pods_problem(const struct pods *pods) {
    const char *problem = NULL;

    for (size_t i = 0; !problem && i < COUNT_OF(pods->followers); i++)
        problem = kube_watch_problem(pods->followers[i].watch);
    return problem;
}

static void on_status_written(void *context, const struct kube_reply *reply) {
    struct kubernetes *kubernetes = context;

    kubernetes->pods->status_request = NULL;
    if (reply->problem && reply->status != KUBE_CONFLICT && reply->status != KUBE_NOT_FOUND)
        log_line("cannot write the status of an AgentPolicy: %s", reply->problem);
    pods_reconcile(kubernetes);
}

static void write_a_policy_status(struct kubernetes *kubernetes, struct pods *pods) {
    uint64_t now = clock_boot();

    for (struct cache_item *item = pods->cache.policies.items; item && !pods->status_request; item = item->hh.next) {
        struct agent_policy *policy = &item->policy;
        uint64_t spread = policy->is_checked ? STATUS_SPREAD_IN_USE : STATUS_SPREAD;

        if (!item->due)
            item->due = now + arc4random_uniform(spread / MILLISECOND) * MILLISECOND;
        if (policy->has_status || now < item->due)
            continue;
        scoped_json *patch = agent_policy_status(policy);
        cleanup(freep) char *object = kube_path(KUBE_POLICIES, policy->namespace, policy->name);
        cleanup(freep) char *path = format("%s/status", object);

        item->due = now + STATUS_SPREAD;
        pods->status_request = kube_patch(kubernetes->client, path, patch, on_status_written, kubernetes);
    }
}

static void on_second_look(void *context, const char *uid, bool is_unlabelled) {
    struct kubernetes *kubernetes = context;
    struct pods *pods = kubernetes->pods;
    const struct pod *pod = cache_pod(&pods->cache, uid);
    struct managed_agent *managed = managed_of_pod(kubernetes->node, uid);

    pods_reconcile(kubernetes);
    if (!is_unlabelled || !pod || !managed)
        return;
    cleanup(pod_plan_release) struct pod_plan plan = cache_plan(&pods->cache, pod);
    if (plan.role == ROLE_BYSTANDER) {
        managed_end(kubernetes->node, managed, "kubernetes", "its label was removed");
        pod_reports_withdraw(&pods->reports, pod);
    }
}

/* Each watch can lag behind the others, so nothing is loosened unless all are current. */
static void reconcile_pod(struct kubernetes *kubernetes, struct pods *pods, struct cache_item *item, bool is_current) {
    const struct pod *pod = &item->pod;
    cleanup(pod_plan_release) struct pod_plan plan = cache_plan(&pods->cache, pod);
    struct managed_agent *managed = managed_of_pod(kubernetes->node, pod->uid);
    cleanup(freep) char *problem = NULL;

    if (plan.role == ROLE_BYSTANDER && managed && is_current && !pods->second_look.request &&
        clock_boot() >= item->due) {
        item->due = clock_boot() + SECOND_LOOK_INTERVAL;
        second_look_start(&pods->second_look, pod);
    }
    /* It gets no rules until the rest is known. That would break one that runs, as when agentmon is installed. */
    if (plan.role == ROLE_UNKNOWN && plan.requested != TIER_NONE && !managed && !pod->is_finished &&
        !pod_has_processes(pod))
        pod_admit(kubernetes, pod, &plan, &problem);
    if (plan.role != ROLE_AGENT)
        return;
    /* The API's word alone would not do: a pod's status can be forged. */
    bool has_ended = pod->is_finished && !pod_has_cgroup(pod);
    if (!managed && has_ended)
        return;
    if (!managed)
        managed = pod_admit(kubernetes, pod, &plan, &problem);
    if (managed && !has_ended)
        problem = pod_follow(kubernetes, managed, pod, &plan, is_current);
    if (managed && has_ended)
        managed_refresh(kubernetes->node, managed);
    pod_reports_put(&pods->reports, pod, managed, problem);
    if (has_ended)
        managed_end(kubernetes->node, managed, NULL, NULL);
}

static int reconcile(sd_event_source *, void *context) {
    struct kubernetes *kubernetes = context;
    struct pods *pods = kubernetes->pods;
    bool is_current = !pods_problem(pods);

    /* A pod that is deleted by force runs on, until the kubelet has removed its cgroup. */
    for_each_managed (kubernetes->node, managed) {
        const char *uid = managed->agent ? managed_pod_uid(managed) : NULL;

        if (uid && is_current && !cache_pod(&pods->cache, uid) && !cgroup_exists(managed->spec.cgroup))
            managed_end(kubernetes->node, managed, NULL, NULL);
    }
    for (struct cache_item *item = pods->cache.pods.items; item; item = item->hh.next)
        reconcile_pod(kubernetes, pods, item, is_current);
    node_commit(kubernetes->node);
    for_each_managed (kubernetes->node, managed)
        if (managed->agent && managed_pod_uid(managed))
            pod_tend(kubernetes, managed, is_current);
    pod_reports_send(&pods->reports, &pods->cache);
    write_a_policy_status(kubernetes, pods);
    return 0;
}

void pods_reconcile(struct kubernetes *kubernetes) {
    sd_event_source_set_enabled(kubernetes->pods->reconciler, SD_EVENT_ONESHOT);
}

int pods_start(struct kubernetes *kubernetes) {
    struct pods *pods = kubernetes->pods = allocate(struct pods);
    struct collection *collections[] = {&pods->cache.pods, &pods->cache.namespaces, &pods->cache.policies};
    cleanup(freep) char *on_this_node = format("spec.nodeName=%s", kubernetes->node_name);

    pods->cache = CACHE_EMPTY;
    pods->cache.own_namespace = kubernetes->namespace;
    pods->reports.kubernetes = kubernetes;
    pods->second_look = (struct second_look){kubernetes->client, on_second_look, .context = kubernetes};
    for (size_t i = 0; i < COUNT_OF(pods->followers); i++) {
        enum kube_resource resource = collections[i]->resource;
        struct kube_selection selection = {resource, .fields = resource == KUBE_PODS ? on_this_node : NULL};
        struct kube_observer observer = {on_changed, on_deleted, on_listed, &pods->followers[i]};

        pods->followers[i] =
            (struct follower){kubernetes, collections[i], kube_watch_new(kubernetes->client, &selection, observer)};
    }
    int r = sd_event_add_defer(node_loop(kubernetes->node), &pods->reconciler, reconcile, kubernetes);
    return r < 0 ? log_error(r, "cannot set up the event loop: %s", strerror(-r)) : 0;
}

void pods_stop(struct kubernetes *kubernetes) {
    struct pods *pods = take_ptr(kubernetes->pods);

    for (size_t i = 0; i < COUNT_OF(pods->followers); i++)
        kube_watch_free(pods->followers[i].watch);
    sd_event_source_disable_unref(pods->reconciler);
    kube_cancel(pods->status_request);
    second_look_release(&pods->second_look);
    pod_reports_release(&pods->reports);
    cache_release(&pods->cache);
    free(pods);
}
