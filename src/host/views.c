#include "host/views.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"
#include "host/cgroup.h"

struct survey {
    const struct view_question *question;
    int hosts_root;
    bool has_looked;
    unsigned shared;
};

static bool stat_in_root(int root, const char *path, struct stat *ret) {
    cleanup(closep) int fd = file_open_resolving(root, path, O_PATH, RESOLVE_IN_ROOT);

    return fd >= 0 && fstat(fd, ret) == 0;
}

static bool is_hosts(const struct survey *survey, int root, const char *path) {
    struct stat its, hosts;

    return stat_in_root(root, path, &its) && stat_in_root(survey->hosts_root, path, &hosts) &&
           its.st_dev == hosts.st_dev && its.st_ino == hosts.st_ino;
}

/* systemd puts a process's name in brackets until it has made its mounts and started the program. */
static bool is_being_set_up(pid_t thread) {
    cleanup(freep) char *path = format("/proc/%d/comm", thread), *name = NULL;

    return file_read(path, 64, &name, NULL) == 0 && *name == '(';
}

static void look(void *context, pid_t thread) {
    struct survey *survey = context;
    const struct view_question *question = survey->question;

    if (survey->has_looked && (question->only_first || survey->shared + 1 == 1U << question->path_count))
        return;
    cleanup(freep) char *name = format("/proc/%d/root", thread);
    cleanup(closep) int root = open(name, O_PATH | O_CLOEXEC);
    if (root < 0 || (question->is_container ? is_hosts(survey, root, "/") : is_being_set_up(thread)))
        return;
    survey->has_looked = true;
    for (size_t i = 0; i < question->path_count; i++)
        survey->shared |= (unsigned)is_hosts(survey, root, question->paths[i]) << i;
}

int cgroup_sees_hosts(const char *cgroup, const struct view_question *question) {
    /* The daemon's own root is not the host's when it runs in a pod. */
    cleanup(closep) int hosts_root = open("/proc/1/root", O_PATH | O_CLOEXEC);
    struct survey survey = {question, .hosts_root = hosts_root};

    if (hosts_root >= 0)
        cgroup_visit_threads(cgroup, look, &survey);
    return survey.has_looked ? (int)survey.shared : -ESRCH;
}
