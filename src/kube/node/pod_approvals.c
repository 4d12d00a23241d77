#include "kube/node/pod_approvals.h"

#include <sys/stat.h>

#include "base/base64.h"
#include "base/log.h"
#include "broker/approvals.h"
#include "broker/request.h"
#include "broker/supervisor.h"
#include "kube/api/fields.h"
#include "kube/api/watch.h"
#include "node/agents.h"
#include "node/commit.h"

#define MAX_SHOWN_KIB 512 /* etcd takes 1.5 MiB, and base64 adds a third */

struct pod_approvals {
    struct kube_watch *watch;
    json_object *namespaces; /* of this node's objects, by name */
    struct kube_request *request;
    char *subject; /* the name that `request` is about */
};

/* The same for as long as it waits. */
static int describe(struct kubernetes *kubernetes, const struct gateway_request *waiting, json_object **ret) {
    struct stat info;

    if (fstat(waiting->shown, &info) < 0)
        return -errno;
    if (info.st_size > MAX_SHOWN_KIB << 10)
        return -EFBIG;
    cleanup(freep) char *bytes = must(malloc(info.st_size + 1));
    if (pread(waiting->shown, bytes, info.st_size, 0) != info.st_size)
        return -EIO;

    cleanup(freep) char *content = base64_encode(bytes, info.st_size);
    scoped_json *summary = approval_summary(kubernetes->broker, waiting);
    json_object *spec = *ret = must(json_object_new_object());

    json_object_object_del(summary, "secondsLeft");
    json_set_text(spec, "node", kubernetes->node_name);
    json_set_text(spec, "summary", json_line(summary));
    json_set_text(spec, "content", content);
    return 0;
}

static void give_up(struct kubernetes *kubernetes, struct gateway_request *waiting, const char *reason) {
    approval_refuse(kubernetes->broker, waiting, "cancelled", NULL, reason);
    node_commit(kubernetes->node);
}

/* The person must have seen this very request, in the namespace where they may approve. */
static bool shows(struct kubernetes *kubernetes, json_object *object, const struct gateway_request *waiting) {
    json_object *spec = json_part(object, "spec");
    const struct managed_agent *managed = gateway_request_agent(kubernetes->broker, waiting);
    scoped_json *own = NULL;

    return managed_pod_uid(managed) && text_equal(kube_metadata(object, "namespace"), managed->agent->workspace) &&
           describe(kubernetes, waiting, &own) == 0 && field_is(spec, "summary", json_text(own, "summary")) &&
           field_is(spec, "content", json_text(own, "content"));
}

static void on_changed(void *context, json_object *object) {
    struct kubernetes *kubernetes = context;
    const char *name = kube_metadata(object, "name");
    json_object *spec = json_part(object, "spec");
    json_object *answer = json_part(spec, "answer");
    const char *by = json_text(answer, "by"), *reason = json_text(answer, "reason");

    if (!field_is(spec, "node", kubernetes->node_name))
        return;
    json_set_text(kubernetes->approvals->namespaces, name, kube_metadata(object, "namespace"));
    struct gateway_request *waiting = by ? approval_find(kubernetes->broker, name) : NULL;
    if (!waiting)
        return;
    if (!shows(kubernetes, object, waiting))
        approval_refuse(kubernetes->broker, waiting, "cancelled", NULL, "the answer was given to something else");
    else if (field_is(answer, "verdict", "approve"))
        approval_grant(kubernetes->broker, waiting, by, reason);
    else
        approval_refuse(kubernetes->broker, waiting, "denied", by, reason);
    node_commit(kubernetes->node);
    pod_approvals_tend(kubernetes);
}

static void on_deleted(void *context, json_object *object) {
    struct kubernetes *kubernetes = context;

    json_object_object_del(kubernetes->approvals->namespaces, kube_metadata(object, "name"));
}

static void on_created(void *context, const struct kube_reply *reply) {
    struct kubernetes *kubernetes = context;
    struct pod_approvals *approvals = kubernetes->approvals;
    struct gateway_request *waiting = approval_find(kubernetes->broker, approvals->subject);

    approvals->request = NULL;
    /* After an answer that was lost, the watch brings the object. */
    if (kube_is_away(reply->status) || reply->status == KUBE_CONFLICT)
        return;
    if (!reply->problem) {
        json_set_text(approvals->namespaces, approvals->subject, kube_metadata(reply->body, "namespace"));
    } else if (waiting) {
        log_line("cannot write the AgentApproval %s: %s", approvals->subject, reply->problem);
        give_up(kubernetes, waiting, "the cluster would not show it to anybody");
    }
    pod_approvals_tend(kubernetes);
}

static void on_removed(void *context, const struct kube_reply *reply) {
    struct kubernetes *kubernetes = context;
    struct pod_approvals *approvals = kubernetes->approvals;

    approvals->request = NULL;
    if (kube_is_away(reply->status))
        return;
    if (reply->problem && reply->status != KUBE_NOT_FOUND)
        log_line("cannot delete the AgentApproval %s: %s", approvals->subject, reply->problem);
    json_object_object_del(approvals->namespaces, approvals->subject);
    pod_approvals_tend(kubernetes);
}

static void publish(struct kubernetes *kubernetes, struct gateway_request *waiting,
                    const struct managed_agent *managed) {
    cleanup(freep) char *uid = text_copy(managed_pod_uid(managed));
    const struct pod pod = {.uid = uid, .namespace = managed->agent->workspace, .name = managed->agent->name};
    json_object *spec = NULL;

    int r = describe(kubernetes, waiting, &spec);
    if (r < 0) {
        cleanup(freep) char *reason = format("a person can be shown only %d KiB of a pod's request", MAX_SHOWN_KIB);

        give_up(kubernetes, waiting, r == -EFBIG ? reason : strerror(-r));
        return;
    }
    scoped_json *object = pod_owned_object(&pod, KUBE_APPROVALS, waiting->id, kubernetes->node_name);
    cleanup(freep) char *path = kube_path(KUBE_APPROVALS, pod.namespace, NULL);

    field_set_time(spec, "expires", clock_wall() + waiting->deadline - clock_boot());
    json_object_object_add(object, "spec", spec);
    text_replace(&kubernetes->approvals->subject, waiting->id);
    kubernetes->approvals->request = kube_create(kubernetes->client, path, object, on_created, kubernetes);
}

static struct gateway_request *first_unpublished(struct kubernetes *kubernetes) {
    for_each_gateway_request (kubernetes->broker, waiting) {
        if (approval_is_shown(kubernetes->broker, waiting) &&
            managed_pod_uid(gateway_request_agent(kubernetes->broker, waiting)) &&
            !json_text(kubernetes->approvals->namespaces, waiting->id))
            return waiting;
    }
    return NULL;
}

static void start(struct kubernetes *kubernetes) {
    cleanup(freep) char *of_this_node = format(KUBE_LABEL_NODE "=%s", node_label(kubernetes->node_name));

    kubernetes->approvals = allocate(struct pod_approvals);
    kubernetes->approvals->namespaces = must(json_object_new_object());
    kubernetes->approvals->watch =
        kube_watch_new(kubernetes->client, &(struct kube_selection){KUBE_APPROVALS, .labels = of_this_node},
                       (struct kube_observer){on_changed, on_deleted, .context = kubernetes});
}

void pod_approvals_tend(struct kubernetes *kubernetes) {
    json_object_iter object;

    if (!supervisor_has_started(kubernetes->broker))
        return;
    if (!kubernetes->approvals)
        start(kubernetes);
    struct pod_approvals *approvals = kubernetes->approvals;

    json_object_object_foreachC (approvals->namespaces, object) {
        if (approvals->request || approval_find(kubernetes->broker, object.key))
            continue;
        cleanup(freep) char *path = kube_path(KUBE_APPROVALS, json_object_get_string(object.val), object.key);

        text_replace(&approvals->subject, object.key);
        approvals->request = kube_delete(kubernetes->client, path, NULL, on_removed, kubernetes);
    }
    for (struct gateway_request *waiting; !approvals->request && (waiting = first_unpublished(kubernetes));)
        publish(kubernetes, waiting, gateway_request_agent(kubernetes->broker, waiting));
}

void pod_approvals_stop(struct kubernetes *kubernetes) {
    cleanup(freep) struct pod_approvals *approvals = take_ptr(kubernetes->approvals);

    if (!approvals)
        return;
    kube_cancel(approvals->request);
    kube_watch_free(approvals->watch);
    json_object_put(approvals->namespaces);
    free(approvals->subject);
}
