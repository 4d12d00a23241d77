#include "confine.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "loads.h"

#define FORBIDDEN "/work/forbidden"
#define FORBIDDEN_PORT 9

#define READ (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define EVERYTHING ((LANDLOCK_ACCESS_FS_REFER << 1) - 1)

/* Of Linux 6.7, which the headers may be older than. */
#define ABI_WITH_PORTS 4
#define RULE_PORT 2
#define CONNECT_TCP 2

static void allow_path(long ruleset, const char *path, uint64_t access) {
    struct landlock_path_beneath_attr rule = {access, open(path, O_PATH | O_CLOEXEC)};

    if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0)
        err(1, "Landlock: %s", path);
    close(rule.parent_fd);
}

/* The same rules as in `profile` and `policy` of machine.sh. */
static void enter_landlock(void) {
    bool has_ports = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) >= ABI_WITH_PORTS;
    uint64_t handled[] = {EVERYTHING, has_ports ? CONNECT_TCP : 0};
    long ruleset = syscall(SYS_landlock_create_ruleset, handled, sizeof(handled), 0);

    allow_path(ruleset, "/usr", READ | LANDLOCK_ACCESS_FS_EXECUTE);
    allow_path(ruleset, "/etc", READ);
    allow_path(ruleset, "/dev", EVERYTHING);
    allow_path(ruleset, "/tmp", EVERYTHING);
    allow_path(ruleset, "/work/project", EVERYTHING);
    for (uint64_t port = CLOSING_PORT; has_ports && port <= SWALLOWING_PORT; port++)
        if (syscall(SYS_landlock_add_rule, ruleset, RULE_PORT, (uint64_t[]){CONNECT_TCP, port}, 0) < 0)
            err(1, "Landlock: a port");
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
        err(1, "Landlock");
    close(ruleset);
}

static void enter_root(const char *root) {
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 || chdir(root) < 0 ||
        syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0 || chdir("/work/project") < 0)
        err(1, "cannot enter %s", root);
}

static void tell(int fd, const char *text) {
    if (write(fd, text, strlen(text)) < 0)
        err(1, "cannot write '%s'", text);
}

static void expect_connect_refused(void) {
    struct sockaddr_in peer = {AF_INET, htons(FORBIDDEN_PORT), {htonl(PEER_NETWORK | 1)}, {0}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    if (connect(fd, (struct sockaddr *)&peer, sizeof(peer)) == 0 || errno != EPERM)
        errx(1, "agentmon did not refuse a forbidden port");
    close(fd);
}

void confine(const char *root, const char *cgroup, const char *confinement) {
    int directory = open(cgroup, O_PATH | O_CLOEXEC), members = openat(directory, "cgroup.procs", O_WRONLY | O_CLOEXEC);
    int profile = open("/proc/self/attr/apparmor/current", O_WRONLY | O_CLOEXEC);

    enter_root(root);
    tell(members, "0");
    if (strcmp(confinement, "landlock") == 0)
        enter_landlock();
    if (strcmp(confinement, "apparmor") == 0)
        tell(profile, "changeprofile bench");
    close(directory);
    close(members);
    close(profile);

    int outcome = open(FORBIDDEN, O_RDONLY | O_CLOEXEC) < 0 ? errno : 0;
    if (outcome != (strcmp(confinement, "none") == 0 ? 0 : EACCES))
        errx(1, "under %s, opening " FORBIDDEN " gave: %s", confinement, strerror(outcome));
    if (strcmp(confinement, "agentmon") == 0)
        expect_connect_refused();
}
