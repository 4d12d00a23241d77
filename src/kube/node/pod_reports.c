#include "kube/node/pod_reports.h"

#include "base/log.h"
#include "kernel/slots.h"
#include "kube/api/client.h"
#include "tiers/holds.h"
#include "tiers/incidents.h"

#define COUNTERS_INTERVAL (10 * SECOND) /* for the whole node */
/* A pod's status lags behind its cgroup, at its end and after a reboot. */
#define CGROUP_PATIENCE (30 * SECOND)

struct pod_report {
    char *uid;
    json_object *status; /* without the counters */
    uint64_t allowed, refused;
    bool is_due, has_new_counts;
    bool is_withdrawn;
    bool exists; /* as far as is known; a wrong guess costs one request */
    struct kube_request *request;
    unsigned failures;
    uint64_t sent_at, retry_at;
    uint64_t lost_at;   /* since when it is said to run, and has no cgroup */
    json_object *event; /* of its latest problem, until the API has taken or refused it */
    struct kube_request *event_request;
    UT_hash_handle hh;
};

static struct pod_report *report_of(struct pod_reports *reports, const struct pod *pod) {
    struct pod_report *report;

    HASH_FIND_STR(reports->by_uid, pod->uid, report);
    if (!report) {
        report = allocate(struct pod_report);
        report->uid = text_copy(pod->uid);
        HASH_ADD_KEYPTR(hh, reports->by_uid, report->uid, strlen(report->uid), report);
    }
    return report;
}

static void forget(struct pod_reports *reports, struct pod_report *report) {
    HASH_DEL(reports->by_uid, report);
    kube_cancel(report->request);
    kube_cancel(report->event_request);
    json_object_put(report->status);
    json_object_put(report->event);
    free(report->uid);
    free(report);
}

static const char *state_of(struct kubernetes *kubernetes, const struct pod *pod, const struct managed_agent *managed) {
    if (!managed->agent->waiting)
        return "running";
    if (pod->is_finished)
        return "ended";
    return slot_standing(node_kernel(kubernetes->node), managed->spec.slot)->started ? "running" : "waiting";
}

/* With nulls, by which a merge patch removes what an earlier pod of that name left. */
static json_object *status_of(struct kubernetes *kubernetes, const struct pod *pod, const struct managed_agent *managed,
                              const char *problem) {
    const struct agent *agent = managed ? managed->agent : NULL;
    json_object *status = must(json_object_new_object());

    json_set_text(status, "node", kubernetes->node_name);
    json_set_text(status, "podUID", pod->uid);
    json_set_text(status, "workload", agent ? agent->workload : NULL);
    json_set_text(status, "policy", agent ? managed->policy_name : NULL);
    json_set_text(status, "tier", agent ? tier_name(agent->tier) : NULL);
    json_set_text(status, "granted", agent ? tier_name(agent->granted) : NULL);
    json_set_flag(status, "held", agent && hold_find(node_tiers(kubernetes->node), agent->workspace, agent->workload));
    json_set_flag(status, "gated", pod->is_gated);
    json_set_text(status, "state", agent ? state_of(kubernetes, pod, managed) : NULL);
    json_set_text(status, "incident", agent && agent->incident ? incident_id(agent->incident) : NULL);
    json_set_text(status, "problem", problem);
    return status;
}

static char *why_lost(struct pod_report *report, const struct pod *pod, const struct managed_agent *managed) {
    uint64_t now = clock_boot();

    report->lost_at = managed && pod->is_running && !managed->cgroup_id ? report->lost_at ?: now : 0;
    if (!managed || !report->lost_at || now - report->lost_at < CGROUP_PATIENCE)
        return NULL;
    return format("it runs, but not in the cgroup %s: it is a static pod, or the kubelet makes no cgroups for pods",
                  managed->spec.cgroup);
}

void pod_reports_put(struct pod_reports *reports, const struct pod *pod, const struct managed_agent *managed,
                     const char *problem) {
    struct kubernetes *kubernetes = reports->kubernetes;
    struct pod_report *report = report_of(reports, pod);
    cleanup(freep) char *lost = why_lost(report, pod, managed);

    if (lost) {
        managed = NULL;
        problem = lost;
    }
    scoped_json *earlier = take_value(report->status, status_of(kubernetes, pod, managed, problem));

    if (problem && !text_equal(json_text(earlier, "problem") ?: "", problem)) {
        log_line("%s/%s: %s", pod->namespace, pod->name, problem);
        report->event_request = kube_cancel(report->event_request);
        json_object_put(report->event);
        report->event = pod_event(pod, kubernetes->node_name, true, managed ? "PolicyNotInForce" : "NotConfined",
                                  problem, clock_wall());
    }
    if (!earlier)
        report->exists = managed && !managed->agent->waiting;
    report->is_due |= take_value(report->is_withdrawn, false) || !json_object_equal(earlier, report->status);
    if (managed) {
        const volatile struct standing *standing = slot_standing(node_kernel(kubernetes->node), managed->spec.slot);

        report->has_new_counts |= standing->allowed != report->allowed || standing->refused != report->refused;
        report->allowed = standing->allowed;
        report->refused = standing->refused;
    }
}

void pod_reports_withdraw(struct pod_reports *reports, const struct pod *pod) {
    struct pod_report *report = report_of(reports, pod);

    report->is_withdrawn = report->is_due = true;
    report->has_new_counts = false;
}

static void on_written(void *context, const struct kube_reply *reply) {
    struct pod_report *report = context;
    bool guessed_wrong = reply->status == (report->exists ? KUBE_NOT_FOUND : KUBE_CONFLICT);

    report->request = NULL;
    if (!reply->problem || (report->is_withdrawn && reply->status == KUBE_NOT_FOUND)) {
        report->exists = !report->is_withdrawn;
        report->failures = 0;
        return;
    }
    report->is_due = true;
    report->exists ^= guessed_wrong;
    report->retry_at = clock_boot() + kube_backoff(++report->failures);
    /* The watches tell of an outage. */
    if (!guessed_wrong && reply->status != KUBE_NO_ANSWER && report->failures <= 2)
        log_line("cannot write the Agent of the pod %s: %s", report->uid, reply->problem);
}

static void send_report(const struct kubernetes *kubernetes, struct pod_report *report, const struct pod *pod) {
    bool creates = !report->exists && !report->is_withdrawn;
    cleanup(freep) char *path = kube_path(KUBE_AGENTS, pod->namespace, creates ? NULL : pod->name);

    report->is_due = report->has_new_counts = false;
    report->sent_at = clock_boot();
    if (report->is_withdrawn) {
        report->request = kube_delete(kubernetes->client, path, NULL, on_written, report);
        return;
    }
    scoped_json *object = pod_agent_object(pod, kubernetes->node_name);
    json_object *status = NULL;

    json_object_deep_copy(report->status, &status, NULL);
    json_set_number(must(status), "allowed", report->allowed);
    json_set_number(status, "refused", report->refused);
    json_object_object_add(object, "status", status);
    report->request = (creates ? kube_create : kube_patch)(kubernetes->client, path, object, on_written, report);
}

static void on_event_written(void *context, const struct kube_reply *reply) {
    struct pod_report *report = context;

    report->event_request = NULL;
    if (kube_is_away(reply->status)) {
        report->retry_at = clock_boot() + kube_backoff(++report->failures);
        return;
    }
    if (reply->problem)
        log_line("cannot write an Event for the pod %s: %s", report->uid, reply->problem);
    json_object_put(take_ptr(report->event));
}

static void send_event(const struct kubernetes *kubernetes, struct pod_report *report, const struct pod *pod) {
    cleanup(freep) char *path = kube_path(KUBE_EVENTS, pod->namespace, NULL);

    report->event_request = kube_create(kubernetes->client, path, report->event, on_event_written, report);
}

void pod_reports_send(struct pod_reports *reports, const struct cache *cache) {
    const struct kubernetes *kubernetes = reports->kubernetes;
    struct pod_report *report, *next, *stalest = NULL;
    uint64_t now = clock_boot();

    HASH_ITER (hh, reports->by_uid, report, next) {
        const struct pod *pod = cache_pod(cache, report->uid);

        if (pod && report->event && !report->event_request && now >= report->retry_at)
            send_event(kubernetes, report, pod);
        if (!pod)
            forget(reports, report);
        else if (report->request || now < report->retry_at)
            continue;
        else if (report->is_due)
            send_report(kubernetes, report, pod);
        else if (report->has_new_counts && (!stalest || report->sent_at < stalest->sent_at))
            stalest = report;
    }
    if (stalest && now >= reports->counters_due) {
        reports->counters_due = now + COUNTERS_INTERVAL;
        send_report(kubernetes, stalest, cache_pod(cache, stalest->uid));
    }
}

void pod_reports_release(struct pod_reports *reports) {
    struct pod_report *report, *next;

    HASH_ITER (hh, reports->by_uid, report, next)
        forget(reports, report);
}
