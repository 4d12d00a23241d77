#include "daemon/pods.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/pod_agents.h"
#include "daemon/pod_reports.h"
#include "daemon/sync.h"
#include "host/cgroup.h"
#include "kube/second_look.h"
#include "kube/watch.h"

/* A policy's status is left to the first node that comes to it, and those that use the policy come sooner. */
#define STATUS_SPREAD_IN_USE (2 * SECOND)
#define STATUS_SPREAD (10 * SECOND)
#define SECOND_LOOK_INTERVAL (5 * SECOND) /* for one pod */

struct pods {
    struct census census;
    struct follower {
        struct daemon *daemon;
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
    pods_reconcile(follower->daemon);
}

static void on_deleted(void *context, json_object *object) {
    struct follower *follower = context;

    collection_remove(follower->collection, object);
    pods_reconcile(follower->daemon);
}

static void on_listed(void *context) {
    struct follower *follower = context;

    follower->collection->is_listed = true;
    pods_reconcile(follower->daemon);
}

const char *pods_problem(const struct pods *pods) {
    const char *problem = NULL;

    for (size_t i = 0; !problem && i < COUNT_OF(pods->followers); i++)
        problem = kube_watch_problem(pods->followers[i].watch);
    return problem;
}

static void on_status_written(void *context, const struct kube_reply *reply) {
    struct daemon *daemon = context;

    daemon->kubernetes->pods->status_request = NULL;
    if (reply->problem && reply->status != KUBE_CONFLICT && reply->status != KUBE_NOT_FOUND)
        log_line("cannot write the status of an AgentPolicy: %s", reply->problem);
    pods_reconcile(daemon);
}

static void write_a_policy_status(struct daemon *daemon, struct pods *pods) {
    uint64_t now = clock_boot();

    for (struct census_item *item = pods->census.policies.items; item && !pods->status_request; item = item->hh.next) {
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
        pods->status_request = kube_patch(daemon->kubernetes->client, path, patch, on_status_written, daemon);
    }
}

static void on_second_look(void *context, const char *uid, bool is_unlabelled) {
    struct daemon *daemon = context;
    struct pods *pods = daemon->kubernetes->pods;
    const struct pod *pod = census_pod(&pods->census, uid);
    struct resident *resident = resident_of_pod(daemon, uid);

    pods_reconcile(daemon);
    if (!is_unlabelled || !pod || !resident)
        return;
    cleanup(pod_plan_release) struct pod_plan plan = census_plan(&pods->census, pod);
    if (plan.role == ROLE_BYSTANDER) {
        resident_end(daemon, resident, "kubernetes", "its label was removed");
        pod_reports_withdraw(&pods->reports, pod);
    }
}

/* Each watch can lag behind the others, so nothing is loosened unless all are current. */
static void reconcile_pod(struct daemon *daemon, struct pods *pods, struct census_item *item, bool is_current) {
    const struct pod *pod = &item->pod;
    cleanup(pod_plan_release) struct pod_plan plan = census_plan(&pods->census, pod);
    struct resident *resident = resident_of_pod(daemon, pod->uid);
    cleanup(freep) char *problem = NULL;

    if (plan.role == ROLE_BYSTANDER && resident && is_current && !pods->second_look.request &&
        clock_boot() >= item->due) {
        item->due = clock_boot() + SECOND_LOOK_INTERVAL;
        second_look_start(&pods->second_look, pod);
    }
    /* It gets no rules until the rest is known. That would break one that runs, as when agentmon is installed. */
    if (plan.role == ROLE_UNKNOWN && plan.requested != TIER_NONE && !resident && !pod->is_finished &&
        !pod_has_processes(pod))
        pod_admit(daemon, pod, &plan, &problem);
    if (plan.role != ROLE_AGENT)
        return;
    /* The API's word alone would not do: a pod's status can be forged. */
    bool has_ended = pod->is_finished && !pod_has_cgroup(pod);
    if (!resident && has_ended)
        return;
    if (!resident)
        resident = pod_admit(daemon, pod, &plan, &problem);
    if (resident && !has_ended)
        problem = pod_follow(daemon, resident, pod, &plan, is_current);
    if (resident && has_ended)
        resident_refresh(daemon, resident);
    pod_reports_put(&pods->reports, pod, resident, problem);
    if (has_ended)
        resident_end(daemon, resident, NULL, NULL);
}

static int reconcile(sd_event_source *source, void *context) {
    struct daemon *daemon = context;
    struct pods *pods = daemon->kubernetes->pods;
    bool is_current = !pods_problem(pods);

    (void)source;
    /* A pod that is deleted by force runs on, until the kubelet has removed its cgroup. */
    for_each_resident (daemon, resident) {
        const char *uid = resident->agent ? resident_pod_uid(resident) : NULL;

        if (uid && is_current && !census_pod(&pods->census, uid) && !cgroup_exists(resident->placement.cgroup))
            resident_end(daemon, resident, NULL, NULL);
    }
    for (struct census_item *item = pods->census.pods.items; item; item = item->hh.next)
        reconcile_pod(daemon, pods, item, is_current);
    daemon_sync(daemon);
    for_each_resident (daemon, resident)
        if (resident->agent && resident_pod_uid(resident))
            pod_tend(daemon, resident, is_current);
    pod_reports_send(&pods->reports, &pods->census);
    write_a_policy_status(daemon, pods);
    return 0;
}

void pods_reconcile(struct daemon *daemon) {
    sd_event_source_set_enabled(daemon->kubernetes->pods->reconciler, SD_EVENT_ONESHOT);
}

int pods_start(struct daemon *daemon) {
    struct pods *pods = daemon->kubernetes->pods = allocate(struct pods);
    struct collection *collections[] = {&pods->census.pods, &pods->census.namespaces, &pods->census.policies};
    cleanup(freep) char *on_this_node = format("spec.nodeName=%s", daemon->kubernetes->node);

    pods->census = CENSUS_EMPTY;
    pods->census.own_namespace = daemon->kubernetes->namespace;
    pods->reports.daemon = daemon;
    pods->second_look = (struct second_look){daemon->kubernetes->client, on_second_look, .context = daemon};
    for (size_t i = 0; i < COUNT_OF(pods->followers); i++) {
        enum kube_resource resource = collections[i]->resource;
        struct kube_selection selection = {resource, .fields = resource == KUBE_PODS ? on_this_node : NULL};
        struct kube_observer observer = {on_changed, on_deleted, on_listed, &pods->followers[i]};

        pods->followers[i] =
            (struct follower){daemon, collections[i], kube_watch_new(daemon->kubernetes->client, &selection, observer)};
    }
    int r = sd_event_add_defer(daemon->loop, &pods->reconciler, reconcile, daemon);
    return r < 0 ? log_error(r, "cannot set up the event loop: %s", strerror(-r)) : 0;
}

void pods_stop(struct daemon *daemon) {
    struct pods *pods = take_ptr(daemon->kubernetes->pods);

    for (size_t i = 0; i < COUNT_OF(pods->followers); i++)
        kube_watch_free(pods->followers[i].watch);
    sd_event_source_disable_unref(pods->reconciler);
    kube_cancel(pods->status_request);
    second_look_release(&pods->second_look);
    pod_reports_release(&pods->reports);
    census_release(&pods->census);
    free(pods);
}
