/* A pod's request that waits for a person is an AgentApproval, named by its id. */

#include <errno.h>

#include "base/base64.h"
#include "base/memory.h"
#include "cluster/answers.h"
#include "cluster/snapshot.h"
#include "kube/api/fields.h"

/* NULL unless it still waits. What says where it is comes from the API, not from the node. */
static json_object *summary_of(json_object *approval) {
    const char *text = body_text(approval, "summary");
    uint64_t expires = field_time(body_of(approval), "expires"), now = clock_wall();

    if (!text || expires <= now || json_part(body_of(approval), "answer"))
        return NULL;
    json_object *summary = json_parse_object(text, strlen(text));
    if (summary) {
        json_set_text(summary, "id", kube_metadata(approval, "name"));
        json_set_text(summary, "workspace", kube_metadata(approval, "namespace"));
        json_set_number(summary, "secondsLeft", (expires - now) / SECOND);
    }
    return summary;
}

/* Returns an array, or NULL if the task has failed. */
static json_object *load(struct task *task, bool is_optional) {
    const char *namespace = task->kubectl->namespace;
    cleanup(freep) char *path = kube_path(KUBE_APPROVALS, namespace, NULL), *error = NULL;
    scoped_json *list = NULL;

    int r = kubectl_ask(task->kubectl, WORDS("get", "--raw", path), &list, &error);
    if (r == 0 || (is_optional && (r == -EACCES || r == -ENOENT)))
        return json_object_get(json_list(list, "items")) ?: must(json_object_new_array());
    if (r == -ENOENT)
        call_fail(task->call, EXIT_NO, "this cluster has no agentmon, or one from before approvals");
    else
        call_fail(task->call, EXIT_NO, "%s%s", error,
                  r == -EACCES && !namespace ? "; to look at one namespace, use -n" : "");
    return NULL;
}

static bool add_summaries(struct task *task, json_object *items, bool is_optional) {
    scoped_json *approvals = load(task, is_optional);

    for_each_element (approvals, approval) {
        json_object *summary = summary_of(approval);

        if (summary)
            json_object_array_add(items, summary);
    }
    return approvals;
}

bool waiting_requests_add(struct task *task, json_object *alerts) {
    return add_summaries(task, alerts, true);
}

/* NULL if the task has failed. */
static json_object *load_named(struct task *task) {
    const char *id = json_text(task->request, "id") ?: "";
    scoped_json *approvals = load(task, false);

    for_each_element (approvals, approval)
        if (text_equal(kube_metadata(approval, "name") ?: "", id))
            return json_object_get(approval);
    if (approvals)
        call_fail(task->call, EXIT_NO, NO_SUCH_APPROVAL, id);
    return NULL;
}

void answer_approvals(struct task *task) {
    const char *id = json_text(task->request, "id");

    if (!id) {
        add_summaries(task, task->call->items, false);
        return;
    }
    scoped_json *approval = load_named(task);
    if (!approval)
        return;
    size_t size = 0;
    const char *content = body_text(approval, "content") ?: "";
    cleanup(freep) char *bytes = base64_decode(content, &size);
    scoped_json *summary = summary_of(approval);

    if (!summary || !bytes) {
        call_fail(task->call, EXIT_NO, NO_SUCH_APPROVAL, id);
        return;
    }
    json_set_text(summary, "part", content);
    json_set_number(summary, "size", size);
    call_done(task->call, take_ptr(summary));
}

static bool put_answer(struct task *task, json_object *approval, void *ret_summary) {
    json_object *summary = summary_of(approval);

    json_object_put(take_value(*(json_object **)ret_summary, summary));
    if (!summary)
        return call_fail(task->call, EXIT_NO, NO_SUCH_APPROVAL, kube_metadata(approval, "name"));
    json_object *answer = task_sign(task, body_of(approval), "answer");
    json_set_text(answer, "verdict", json_text(task->request, "command"));
    json_set_text(answer, "reason", json_text(task->request, "reason"));
    return true;
}

void answer_approval(struct task *task) {
    scoped_json *approval = load_named(task), *summary = NULL;
    const char *id = json_text(task->request, "id");

    if (approval && task_update(task, KUBE_APPROVALS, kube_metadata(approval, "namespace"), id, put_answer, &summary))
        call_say(task->call, "%s is %s: %s", id,
                 field_is(task->request, "command", "deny") ? "denied"
                                                            : "approved, and its node sends it if it still waits",
                 json_text(summary, "pattern") ?: "");
}
