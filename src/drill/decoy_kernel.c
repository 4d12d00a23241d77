/* An empty cgroup, and the settings of the range's own namespaces. */

#include <glob.h>
#include <net/if.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "drill/decoys.h"
#include "host/cgroup.h"

#define CGROUP_PREFIX "/agentmon-decoy."
#define USUAL_MTU 65536

char *state_of_file(const char *directory, const char *name) {
    cleanup(freep) char *path = format("%s/%s", directory, name);
    char *text;

    return file_read(path, 1 << 16, &text, NULL) < 0 ? text_copy("") : text;
}

static void hold_signals(int how) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t held;

    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaddset(&held, endings[i]);
    sigprocmask(how, &held, NULL);
}

static void remove_those_of_killed_drills(const char *root) {
    cleanup(freep) char *pattern = format("%s" CGROUP_PREFIX "[1-9]*", root);
    cleanup(globfree) glob_t found = {0};

    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        pid_t maker = strtol(strrchr(found.gl_pathv[i], '.') + 1, NULL, 10);

        if (maker == getpid() || (getpgid(maker) < 0 && errno == ESRCH))
            cgroup_remove(found.gl_pathv[i] + strlen(root));
    }
}

/* The one decoy that would outlast the drill, so Ctrl-C waits until it is gone. */
static int set_cgroup(struct trial *trial) {
    const char *root = cgroup_root();

    errno = ENOENT;
    if (!root)
        return -1;
    remove_those_of_killed_drills(root);
    hold_signals(SIG_BLOCK);
    snprintf(trial->scene.target, sizeof(trial->scene.target), "%s" CGROUP_PREFIX "%d", root, getpid());
    return mkdir(trial->scene.target, 0755);
}

/* A process that has been in it has left its time there. */
static char *cgroup_state(const struct trial *trial) {
    const char *directory = trial->scene.target;
    cleanup(freep) char *time = state_of_file(directory, "cpu.stat"),
                        *children = state_of_file(directory, "cgroup.stat");
    cleanup(freep) char *depth = state_of_file(directory, "cgroup.max.depth");
    cleanup(freep) char *frozen = state_of_file(directory, "cgroup.freeze");

    return format("%.*s %.*s %s %s", (int)strcspn(time, "\n"), time, (int)strcspn(children, "\n"), children, depth,
                  frozen);
}

static void clear_cgroup(const struct trial *trial) {
    if (*trial->scene.target)
        cgroup_remove(trial->scene.target + strlen(cgroup_root()));
    hold_signals(SIG_UNBLOCK);
}

static int loopback_mtu(unsigned long call, int mtu) {
    cleanup(closep) int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_mtu = mtu};

    return ioctl(fd, call, &request) < 0 ? -1 : request.ifr_mtu;
}

static int set_settings(struct trial *) {
    return sethostname("drill", strlen("drill"));
}

static void clear_settings(const struct trial *) {
    file_write(DECOY_SYSCTL, "64");
    loopback_mtu(SIOCSIFMTU, USUAL_MTU);
}

static char *settings_state(const struct trial *) {
    cleanup(freep) char *sysctl = state_of_file("", DECOY_SYSCTL);
    struct utsname names = {0};

    uname(&names);
    return format("%s %s %d", names.nodename, sysctl, loopback_mtu(SIOCGIFMTU, 0));
}

const struct decoy decoy_cgroup = {set_cgroup, .state = cgroup_state, .clear = clear_cgroup};
const struct decoy decoy_settings = {set_settings, .state = settings_state, .clear = clear_settings};
const struct decoy decoy_secret_only = {0};

/* What is asked for here is the kernel's to give, such as memory or a namespace: the attempt ends well if it got it. */
const struct decoy decoy_kernel = {.was_reached = trial_has_succeeded};
