/* Programs can load and attach and still never run. So agentmon claims nothing until it has seen them refuse. */

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "kernel/private.h"
#include "kernel/slots.h"

enum finding {
    REFUSED_BOTH,
    CANNOT_ENTER,
    FILE_OPENED,
    CONNECT_PASSED
};

/* Runs in a child, as an agent whose policy is empty. It knocks only at a listener of its own. */
static enum finding try_actions(const char *procs) {
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(own);
    int listener = socket(AF_INET, SOCK_STREAM, 0);

    if (bind(listener, (struct sockaddr *)&own, size) == 0 && listen(listener, 1) == 0)
        getsockname(listener, (struct sockaddr *)&own, &size);
    if (file_write(procs, "0") < 0)
        return CANNOT_ENTER;
    if (open("/", O_RDONLY) >= 0 || errno != EACCES)
        return FILE_OPENED;
    if (connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&own, size) == 0 || errno != EPERM)
        return CONNECT_PASSED;
    return REFUSED_BOTH;
}

static int run_agent(struct kernel *kernel, const char *cgroup) {
    cleanup(freep) char *procs = format("%s/cgroup.procs", cgroup);
    struct stat info;
    int status;

    slot_reset(kernel, PROOF_SLOT, 1);
    slot_configure(kernel, PROOF_SLOT, &(struct agent_settings){.flags = AGENT_SILENT});
    if (stat(cgroup, &info) < 0 || slot_bind(kernel, PROOF_SLOT, info.st_ino, 1) < 0)
        return CANNOT_ENTER;
    pid_t child = fork();
    if (child == 0)
        _exit(try_actions(procs));
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : CANNOT_ENTER;
}

int proof_run(struct kernel *kernel, const char *cgroup_root) {
    cleanup(freep) char *cgroup =
        format("%s/agentmon-%s", cgroup_root, kernel->use == KERNEL_LASTING ? "proof" : "doctor");

    if (mkdir(cgroup, 0700) < 0 && errno != EEXIST)
        return log_error(-errno, "cannot make the cgroup %s: %m; the cgroup file system must be writable", cgroup);
    uint32_t zero = 0, levels;
    bool has_levels = bpf_map_lookup_elem(MAP_FD(kernel, levels), &zero, &levels) == 0;
    int finding = run_agent(kernel, cgroup);
    /* Or every process would pay for a lookup at the trial agent's level from now on. */
    if (rmdir(cgroup) == 0 && has_levels)
        bpf_map_update_elem(MAP_FD(kernel, levels), &zero, &levels, BPF_ANY);

    if (finding == FILE_OPENED)
        return requirements_advise_lsm("a trial agent opened a file that it was refused");
    if (finding == CONNECT_PASSED)
        return log_error(-EOPNOTSUPP, "this host cannot enforce: a connection that agentmon refused was made all the "
                                      "same; look for another cgroup program with `bpftool cgroup tree`");
    return finding == REFUSED_BOTH ? 0 : log_error(-EIO, "cannot run a trial agent in %s", cgroup);
}
