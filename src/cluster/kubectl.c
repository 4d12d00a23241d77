#include "cluster/kubectl.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/memory.h"

#define PATIENCE_SECONDS 60
#define MAX_ANSWER_MIB 256
#define MAX_NAMESPACE_BYTES 63

char *kubectl_current_context(void) {
    cleanup(freep) char *answer = NULL;

    if (tool_ask(WORDS("kubectl", "config", "current-context"), &answer) < 0)
        return NULL;
    answer[strcspn(answer, "\r\n")] = '\0';
    return *answer ? take_ptr(answer) : NULL;
}

int kubectl_start(const struct kubectl *kubectl, const char *const words[], int output, struct tool *ret) {
    cleanup(freep) char *context = kubectl->context ? format("--context=%s", kubectl->context) : NULL;
    cleanup(freep) const char **arguments = NULL;
    size_t count = 0;

    *array_append(arguments, count) = "kubectl";
    for (; *words; words++)
        *array_append(arguments, count) = *words;
    *array_append(arguments, count) = context;
    *array_append(arguments, count) = NULL;
    return tool_start(arguments, output, ret);
}

int kubectl_wait(const struct tool *tool, char **ret_error) {
    static const struct {
        const char *beginning;
        int error;
    } verdicts[] = {
        {"Error from server (NotFound): ", ENOENT},
        {"Error from server (Forbidden): ", EACCES},
        {"Error from server (Conflict): ", EEXIST},
        {"Error from server (AlreadyExists): ", EEXIST},
    };
    cleanup(freep) char *said = NULL;

    int r = tool_wait(tool, PATIENCE_SECONDS * SECOND, &said);
    if (r == 0)
        return 0;
    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        if (text_after(said, verdicts[i].beginning)) {
            *ret_error = format("the cluster says: %s", text_after(said, verdicts[i].beginning));
            return -verdicts[i].error;
        }
    if (r == -ETIME)
        *ret_error = format("kubectl has not answered within %d seconds", PATIENCE_SECONDS);
    else if (strstr(said, "doesn't have a resource type"))
        *ret_error = format("agentmon is not installed in this cluster");
    else
        *ret_error = format("kubectl: %s", said);
    return r;
}

static int cannot(int error, const char *verb, char **ret_error) {
    *ret_error = format("cannot %s kubectl: %s", verb, strerror(-error));
    return -EIO;
}

int kubectl_ask(const struct kubectl *kubectl, const char *const words[], json_object **ret, char **ret_error) {
    cleanup(closep) int output = memfd_create("answer", MFD_CLOEXEC);
    cleanup(tool_release) struct tool tool = {0};

    int r = output < 0 ? -errno : kubectl_start(kubectl, words, output, &tool);
    if (r < 0)
        return cannot(r, "start", ret_error);
    r = kubectl_wait(&tool, ret_error);
    if (r < 0)
        return r;

    cleanup(freep) char *path = format("/dev/fd/%d", output), *text = NULL;
    size_t size;
    r = file_read(path, MAX_ANSWER_MIB << 20, &text, &size);
    if (r < 0 && r != -EFBIG)
        return cannot(r, "read the answer of", ret_error);
    json_object *answer = r < 0 ? NULL : json_parse_object(text, size);
    if (!answer) {
        *ret_error = r < 0 ? format("the cluster's answer is over %d MiB; choose a namespace with -n", MAX_ANSWER_MIB)
                           : format("kubectl printed something other than JSON: %.80s", text);
        return -EBADMSG;
    }
    *ret = answer;
    return 0;
}

/* The body is a file that kubectl inherits, since a login plugin may need standard input. */
int kubectl_send(const struct kubectl *kubectl, const char *verb, const char *path, json_object *object,
                 char **ret_error) {
    cleanup(closep) int body = memfd_create("body", 0);
    scoped_json *answer = NULL;

    if (body < 0 || dprintf(body, "%s", json_line(object)) < 0)
        return cannot(-errno, "write to", ret_error);
    cleanup(freep) char *file = format("/dev/fd/%d", body);
    return kubectl_ask(kubectl, WORDS(verb, "--raw", path, "--filename", file), &answer, ret_error);
}

bool namespace_is_valid(const char *name) {
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");

    return size > 0 && size <= MAX_NAMESPACE_BYTES && name[size] == '\0' && name[0] != '-' && name[size - 1] != '-';
}
