#include "daemon/pod_approvals.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/base64.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/approvals.h"
#include "daemon/kubernetes.h"
#include "daemon/sync.h"
#include "kube/fields.h"
#include "kube/watch.h"

#define MAX_SHOWN_KIB 512 /* etcd takes 1.5 MiB, and base64 adds a third */

struct pod_approvals {
    struct kube_watch *watch;
    json_object *namespaces; /* of this node's objects, by name */
    struct kube_request *request;
    char *subject; /* the name that `request` is about */
};

/* The same for as long as it waits. */
static int describe(const struct daemon *daemon, const struct transit *transit, json_object **ret) {
    struct stat info;

    if (fstat(transit->shown, &info) < 0)
        return -errno;
    if (info.st_size > MAX_SHOWN_KIB << 10)
        return -EFBIG;
    cleanup(freep) char *bytes = must(malloc(info.st_size + 1));
    if (pread(transit->shown, bytes, info.st_size, 0) != info.st_size)
        return -EIO;

    cleanup(freep) char *content = base64_encode(bytes, info.st_size);
    scoped_json *summary = approval_summary(daemon, transit);
    json_object *spec = *ret = must(json_object_new_object());

    json_object_object_del(summary, "secondsLeft");
    json_set_text(spec, "node", daemon->kubernetes->node);
    json_set_text(spec, "summary", json_line(summary));
    json_set_text(spec, "content", content);
    return 0;
}

static void give_up(struct daemon *daemon, struct transit *transit, const char *reason) {
    approval_refuse(daemon, transit, "cancelled", NULL, reason);
    daemon_sync(daemon);
}

/* The person must have seen this very request, in the namespace where they may approve. */
static bool shows(const struct daemon *daemon, json_object *object, const struct transit *transit) {
    json_object *spec = json_field(object, "spec", json_type_object);
    const struct resident *resident = transit_resident(daemon, transit);
    scoped_json *own = NULL;

    return resident_pod_uid(resident) && text_equal(kube_metadata(object, "namespace"), resident->agent->workspace) &&
           describe(daemon, transit, &own) == 0 && field_is(spec, "summary", json_text(own, "summary")) &&
           field_is(spec, "content", json_text(own, "content"));
}

static void on_changed(void *context, json_object *object) {
    struct daemon *daemon = context;
    const char *name = kube_metadata(object, "name");
    json_object *spec = json_field(object, "spec", json_type_object);
    json_object *answer = json_field(spec, "answer", json_type_object);
    const char *by = json_text(answer, "by"), *reason = json_text(answer, "reason");

    if (!field_is(spec, "node", daemon->kubernetes->node))
        return;
    json_set_text(daemon->kubernetes->approvals->namespaces, name, kube_metadata(object, "namespace"));
    struct transit *transit = by ? approval_find(daemon, name) : NULL;
    if (!transit)
        return;
    if (!shows(daemon, object, transit))
        approval_refuse(daemon, transit, "cancelled", NULL, "the answer was given to something else");
    else if (field_is(answer, "verdict", "approve"))
        approval_grant(daemon, transit, by, reason);
    else
        approval_refuse(daemon, transit, "denied", by, reason);
    daemon_sync(daemon);
    pod_approvals_tend(daemon);
}

static void on_deleted(void *context, json_object *object) {
    struct daemon *daemon = context;

    json_object_object_del(daemon->kubernetes->approvals->namespaces, kube_metadata(object, "name"));
}

static void on_created(void *context, const struct kube_reply *reply) {
    struct daemon *daemon = context;
    struct pod_approvals *approvals = daemon->kubernetes->approvals;
    struct transit *transit = approval_find(daemon, approvals->subject);

    approvals->request = NULL;
    /* After an answer that was lost, the watch brings the object. */
    if (kube_is_away(reply->status) || reply->status == KUBE_CONFLICT)
        return;
    if (!reply->problem) {
        json_set_text(approvals->namespaces, approvals->subject, kube_metadata(reply->body, "namespace"));
    } else if (transit) {
        log_line("cannot write the AgentApproval %s: %s", approvals->subject, reply->problem);
        give_up(daemon, transit, "the cluster would not show it to anybody");
    }
    pod_approvals_tend(daemon);
}

static void on_removed(void *context, const struct kube_reply *reply) {
    struct daemon *daemon = context;
    struct pod_approvals *approvals = daemon->kubernetes->approvals;

    approvals->request = NULL;
    if (kube_is_away(reply->status))
        return;
    if (reply->problem && reply->status != KUBE_NOT_FOUND)
        log_line("cannot delete the AgentApproval %s: %s", approvals->subject, reply->problem);
    json_object_object_del(approvals->namespaces, approvals->subject);
    pod_approvals_tend(daemon);
}

static void publish(struct daemon *daemon, struct transit *transit, const struct resident *resident) {
    struct kubernetes *kubernetes = daemon->kubernetes;
    cleanup(freep) char *uid = text_copy(resident_pod_uid(resident));
    const struct pod pod = {.uid = uid, .namespace = resident->agent->workspace, .name = resident->agent->name};
    json_object *spec = NULL;

    int r = describe(daemon, transit, &spec);
    if (r < 0) {
        cleanup(freep) char *reason = format("a person can be shown only %d KiB of a pod's request", MAX_SHOWN_KIB);

        give_up(daemon, transit, r == -EFBIG ? reason : strerror(-r));
        return;
    }
    scoped_json *object = pod_owned_object(&pod, KUBE_APPROVALS, transit->id, kubernetes->node);
    cleanup(freep) char *path = kube_path(KUBE_APPROVALS, pod.namespace, NULL);

    field_set_time(spec, "expires", clock_wall() + transit->deadline - clock_boot());
    json_object_object_add(object, "spec", spec);
    free(take_value(kubernetes->approvals->subject, text_copy(transit->id)));
    kubernetes->approvals->request = kube_create(kubernetes->client, path, object, on_created, daemon);
}

static struct transit *first_unpublished(const struct daemon *daemon) {
    for_each_transit (daemon, transit) {
        if (approval_is_shown(daemon, transit) && resident_pod_uid(transit_resident(daemon, transit)) &&
            !json_text(daemon->kubernetes->approvals->namespaces, transit->id))
            return transit;
    }
    return NULL;
}

static void start(struct daemon *daemon) {
    struct kubernetes *kubernetes = daemon->kubernetes;
    cleanup(freep) char *of_this_node = format(KUBE_LABEL_NODE "=%s", node_label(kubernetes->node));

    kubernetes->approvals = allocate(struct pod_approvals);
    kubernetes->approvals->namespaces = must(json_object_new_object());
    kubernetes->approvals->watch =
        kube_watch_new(kubernetes->client, &(struct kube_selection){KUBE_APPROVALS, .labels = of_this_node},
                       (struct kube_observer){on_changed, on_deleted, .context = daemon});
}

void pod_approvals_tend(struct daemon *daemon) {
    json_object_iter object;

    if (!daemon->keeper)
        return;
    if (!daemon->kubernetes->approvals)
        start(daemon);
    struct pod_approvals *approvals = daemon->kubernetes->approvals;

    json_object_object_foreachC (approvals->namespaces, object) {
        if (approvals->request || approval_find(daemon, object.key))
            continue;
        cleanup(freep) char *path = kube_path(KUBE_APPROVALS, json_object_get_string(object.val), object.key);

        free(take_value(approvals->subject, text_copy(object.key)));
        approvals->request = kube_delete(daemon->kubernetes->client, path, NULL, on_removed, daemon);
    }
    for (struct transit *transit; !approvals->request && (transit = first_unpublished(daemon));)
        publish(daemon, transit, transit_resident(daemon, transit));
}

void pod_approvals_stop(struct daemon *daemon) {
    cleanup(freep) struct pod_approvals *approvals = take_ptr(daemon->kubernetes->approvals);

    if (!approvals)
        return;
    kube_cancel(approvals->request);
    kube_watch_free(approvals->watch);
    json_object_put(approvals->namespaces);
    free(approvals->subject);
}
