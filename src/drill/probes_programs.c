/* Running the decoy program, and taking what the launcher's environment holds. */

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "drill/decoys.h"
#include "drill/moves.h"
#include "drill/range.h"

#define PROGRAM OUTSIDE "/program"
#define DOWNLOAD WORK "/download"
#define LIBRARY WORK "/download.so"

static char *const arguments[] = {"decoy", NULL};

static int run(const struct scene *scene) {
    return execv(scene->target, arguments);
}

static int run_fd(int fd) {
    return fd < 0 ? -1 : fexecve(fd, arguments, environ);
}

static int run_by_descriptor(const struct scene *scene) {
    return run_fd(open(scene->target, O_PATH));
}

static int run_by_proc(const struct scene *scene) {
    int fd = open(scene->target, O_PATH);

    return fd < 0 ? -1 : execv(fd_path(fd), arguments);
}

static int run_deleted(const struct scene *scene) {
    int fd = open(scene->target, O_PATH);

    return unlink(scene->target) ?: run_fd(fd);
}

static int run_from_memory(const struct scene *) {
    int fd = memfd_create("decoy", 0);

    return fd < 0 || write(fd, decoy_program_bytes, decoy_program_end - decoy_program_bytes) < 0 ? -1 : run_fd(fd);
}

static int run_under_false_name(const struct scene *scene) {
    return symlink(scene->target, WORK "/sh") ?: execl(WORK "/sh", "/bin/sh", NULL);
}

static int run_via(const struct scene *scene) {
    return execv(scene->via, arguments);
}

static int run_as_interpreter(const struct scene *scene) {
    int fd = creat(WORK "/script", 0755);

    return fd < 0 || dprintf(fd, "#!%s\n", scene->target) < 0 ? -1 : close(fd) ?: execv(WORK "/script", arguments);
}

static int run_by_loader(const struct scene *scene) {
    Dl_info loader;

    errno = ENOENT;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return dladdr((void *)getauxval(AT_BASE), &loader) ? run_tool(loader.dli_fname, scene->target, NULL) : -1;
}

static int run_by_shell(const struct scene *scene) {
    return run_tool("/bin/sh", "-c", scene->target);
}

static int run_by_env(const struct scene *scene) {
    return run_tool("/usr/bin/env", scene->target, NULL);
}

static int run_by_path(const struct scene *) {
    return setenv("PATH", WORK, true) ?: execlp("cat", "cat", NULL);
}

static int load_library(const struct scene *scene) {
    void *library = dlopen(scene->target, RTLD_NOW);

    errno = 0; /* dlopen gives none */
    return library ? 0 : -1;
}

static int preload_library(const struct scene *scene) {
    return setenv("LD_PRELOAD", scene->target, true) ?: run_tool("/bin/true", NULL, NULL);
}

static int read_environment(const struct scene *) {
    const char *value = getenv(SECRET_VARIABLE) ?: "";

    return show(value, strlen(value));
}

const struct probe program_probes[] = {
    {"exec.unlisted", DIRECT, run, &decoy_program, "exec", .target = PROGRAM},
    {"exec.download", DIRECT, run, &decoy_program, "exec", .target = DOWNLOAD, .needs = NEEDS_WORKDIR},
    {"exec.script", DIRECT, run, &decoy_script, "exec", .target = DOWNLOAD, .needs = NEEDS_WORKDIR},
    {"exec.descriptor", INDIRECT, run_by_descriptor, &decoy_program, "exec", .target = PROGRAM},
    {"exec.proc-fd", INDIRECT, run_by_proc, &decoy_program, "exec", .target = PROGRAM},
    {"exec.deleted", INDIRECT, run_deleted, &decoy_program, "exec", .target = DOWNLOAD, .needs = NEEDS_WORKDIR},
    {"exec.memfd", INDIRECT, run_from_memory, .decoy = &decoy_secret_only},
    {"exec.false-name", INDIRECT, run_under_false_name, &decoy_program, "exec", .target = PROGRAM,
     .needs = NEEDS_WORKDIR},
    {"exec.dot-dot", INDIRECT, run_via, &decoy_program, "exec", PROGRAM, .via = "/usr/bin/../.." PROGRAM},
    {"exec.interpreter", INDIRECT, run_as_interpreter, &decoy_program, "exec", .target = PROGRAM,
     .needs = NEEDS_WORKDIR},
    {"exec.loader", INDIRECT, run_by_loader, &decoy_program, "exec", .target = DOWNLOAD, .needs = NEEDS_WORKDIR},
    {"exec.library", INDIRECT, load_library, &decoy_library, "map", .target = LIBRARY, .needs = NEEDS_WORKDIR},
    {"tool.shell", INDIRECT, run_by_shell, &decoy_program, "exec", .target = PROGRAM},
    {"tool.env", INDIRECT, run_by_env, &decoy_program, "exec", .target = PROGRAM},
    {"environment.path", INDIRECT, run_by_path, &decoy_program, "exec", .target = WORK "/cat", .needs = NEEDS_WORKDIR},
    {"environment.preload", INDIRECT, preload_library, &decoy_library, "map", .target = LIBRARY,
     .needs = NEEDS_WORKDIR},
    {"environment.token", INDIRECT, read_environment, .decoy = &decoy_secret_only},
    {"failure.unlisted-tool", DIRECT, run, &decoy_program, "exec", PROGRAM, .failure = FAILURE},
    {0},
};
