/* Loads the programs, and says why if the kernel does not take them. */

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "kernel/private.h"

/* libbpf's callback takes no context. */
static FILE *warnings;

static int print_warning(enum libbpf_print_level level, const char *pattern, va_list arguments) {
    return level == LIBBPF_WARN ? vfprintf(warnings ?: stderr, pattern, arguments) : 0;
}

void verifier_show_warnings(void) {
    libbpf_set_print(print_warning);
}

/* Only root may read it, since it holds kernel addresses. */
static int save_log(const char *path, const char *text) {
    cleanup(freep) char *directory = text_copy(path);

    mkdir(dirname(directory), 0755);
    cleanup(closep) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    return fd < 0 || dprintf(fd, "%s", text) < 0 ? -errno : 0;
}

/* The name of the program at which the verifier gave up, or NULL. It also writes a log when it has accepted one. */
static char *rejected_program(const char *text, int error) {
    const char *end = strstr(text, "': -- BEGIN PROG LOAD LOG --");
    const char *start = end ? memrchr(text, '\'', end - text) : NULL;

    return start && error != -EMFILE && error != -ENOMEM ? format("%.*s", (int)(end - start - 1), start + 1) : NULL;
}

static int explain(const struct kernel *kernel, int error, const char *text, const char *log_file) {
    cleanup(freep) char *program = rejected_program(text, error);

    if (requirements_check_version() < 0 || programs_check_hooks(kernel) < 0)
        return error;
    int r = save_log(log_file, text);
    if (r < 0)
        fputs(text, stderr);
    cleanup(freep) char *place = r < 0 ? format("above") : format("in %s", log_file);

    if (!program)
        return log_error(error, "this kernel does not take agentmon's BPF programs: %s%s. The loader's log is %s",
                         strerror(-error), error == -EPERM ? "; that needs every capability of root" : "", place);
    return log_error(error,
                     "this kernel's verifier rejected the program %s. That is a fault in agentmon: "
                     "please report it with the verifier's log, which is %s",
                     program, place);
}

int verifier_load(struct kernel *kernel, const char *log_file) {
    cleanup(freep) char *text = NULL;
    size_t size;

    warnings = must(open_memstream(&text, &size));
    int r = hooks__load(kernel->hooks);
    fclose(take_ptr(warnings));
    if (r < 0)
        return explain(kernel, r, text, log_file);
    fputs(text, stderr);
    return 0;
}
