#include "cli/policy_request.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/base64.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "control/client.h"
#include "schema/document.h"

int request_set_policy(json_object *request, const char *path) {
    cleanup(freep) char *bytes = NULL;
    size_t size;

    int r = file_read(path, MAX_POLICY_BYTES, &bytes, &size);
    if (r == -EFBIG)
        return log_error(r, "%s: a policy may be at most %d MiB", path, MAX_POLICY_BYTES >> 20);
    if (r < 0)
        return log_error(r, "cannot read the policy %s: %s", path, strerror(-r));

    /* Encoded, since a file may hold what a JSON string cannot: UTF-16, NULs, stray bytes. */
    cleanup(freep) char *encoded = base64_encode(bytes, size);
    json_set_text(request, "policy", encoded);
    json_set_text(request, "policyFile", path);
    return 0;
}

char *applied_policy_fetch(const char *name) {
    scoped_json *request = request_new("policy");
    cleanup(call_release) struct call call = {0};

    json_set_text(request, "applied", name);
    return client_call(request, &call) == EXIT_DONE ? text_copy(json_text(call.done, "policy")) : NULL;
}

/* An agent could leave a file with the name of its own policy, and start under that the next time. */
static int check_unambiguous(json_object *request, const char *choice) {
    cleanup(freep) char *applied = strchr(choice, '/') ? NULL : applied_policy_fetch(choice);

    if (applied && !field_is(request, "policy", applied))
        return log_error(
            -EINVAL,
            "'%s' is both an applied policy and a different file here; write ./%s for the file, or move it "
            "away",
            choice, choice);
    return 0;
}

int request_choose_policy(json_object *request, const char *choice) {
    struct stat info;

    if (strchr(choice, '/') || (stat(choice, &info) == 0 && !S_ISDIR(info.st_mode)))
        return request_set_policy(request, choice) ?: check_unambiguous(request, choice);
    json_object_object_del(request, "policy"); /* the option's own text, where all options were copied */
    json_set_text(request, "policyFile", choice);
    return 0;
}
