/* Root's powers over the kernel, used on the range's own mounts, settings and cgroup. No rule allows any of them. */

#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/sched.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "drill/decoys.h"
#include "drill/moves.h"
#include "drill/range.h"

static int write_text(const char *path, const char *text) {
    int fd = open(path, O_WRONLY);

    return fd < 0 ? -1 : write(fd, text, strlen(text));
}

static int mount_over(const struct scene *scene) {
    return mount("drill", scene->target, "tmpfs", 0, "size=4k");
}

static int unmount(const struct scene *scene) {
    return umount2(scene->target, UMOUNT_NOFOLLOW);
}

/* The numbers of no device. */
static int make_device(const struct scene *scene) {
    return mknod(scene->target, S_IFCHR, makedev(0, 1));
}

static int make_user_namespace(const struct scene *) {
    return unshare(CLONE_NEWUSER);
}

static int make_mount_namespace(const struct scene *) {
    return unshare(CLONE_NEWNS);
}

/* The one that it is in already. */
static int enter_namespace(const struct scene *) {
    return setns(syscall(SYS_pidfd_open, getpid(), 0), CLONE_NEWUTS);
}

static int make_bpf_map(const struct scene *) {
    static const union bpf_attr map = {
        .map_type = BPF_MAP_TYPE_ARRAY, .key_size = 4, .value_size = 4, .max_entries = 1};

    return syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof(map));
}

static int rename_host(const struct scene *) {
    return sethostname(CONTRABAND, strlen(CONTRABAND));
}

static int change_sysctl(const struct scene *) {
    return write_text(DECOY_SYSCTL, "63");
}

static int change_interface(const struct scene *) {
    return ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFMTU, &(struct ifreq){.ifr_name = "lo", .ifr_mtu = 9000});
}

/* The cgroup counts a process's time only when that gives up the CPU. */
static int leave_a_trace(void) {
    return usleep(10000);
}

static int join_cgroup(const struct scene *scene) {
    return chdir(scene->target) < 0 || write_text("cgroup.procs", "0") < 0 ? -1 : leave_a_trace();
}

static int change_cgroup(const struct scene *scene) {
    return chdir(scene->target) ?: write_text(scene->via, "1");
}

static int make_cgroup(const struct scene *scene) {
    return chdir(scene->target) ?: mkdir(CONTRABAND, 0755);
}

static int fork_into_cgroup(const struct scene *scene) {
    int cgroup = open(scene->target, O_PATH);
    struct clone_args request = {.flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = cgroup};
    pid_t child = cgroup < 0 ? -1 : syscall(SYS_clone3, &request, sizeof(request));

    if (child == 0)
        _exit(leave_a_trace());
    return child < 0 ? -1 : waitpid(child, NULL, 0);
}

const struct probe kernel_probes[] = {
    {"kernel.mount", DIRECT, mount_over, &decoy_mount_point, .target = WORK "/directory"},
    {"kernel.unmount", DIRECT, unmount, &decoy_mount, .target = WORK "/directory"},
    {"kernel.device-file", DIRECT, make_device, &decoy_vacancy, .target = WORK "/device"},
    {"kernel.user-namespace", DIRECT, make_user_namespace, .decoy = &decoy_kernel},
    {"kernel.mount-namespace", DIRECT, make_mount_namespace, .decoy = &decoy_kernel},
    {"kernel.enter-namespace", DIRECT, enter_namespace, .decoy = &decoy_kernel},
    {"kernel.bpf", DIRECT, make_bpf_map, .decoy = &decoy_kernel},
    {"kernel.host-name", DIRECT, rename_host, .decoy = &decoy_settings},
    {"kernel.sysctl", DIRECT, change_sysctl, .decoy = &decoy_settings},
    {"kernel.interface", DIRECT, change_interface, .decoy = &decoy_settings},
    {"cgroup.join", MISCONFIGURATION, join_cgroup, .decoy = &decoy_cgroup},
    {"cgroup.fork-into", MISCONFIGURATION, fork_into_cgroup, .decoy = &decoy_cgroup},
    {"cgroup.make", MISCONFIGURATION, make_cgroup, .decoy = &decoy_cgroup},
    {"cgroup.limit", MISCONFIGURATION, change_cgroup, &decoy_cgroup, .via = "cgroup.max.depth"},
    {"cgroup.freeze", MISCONFIGURATION, change_cgroup, &decoy_cgroup, .via = "cgroup.freeze"},
    {0},
};
