#include "drill/range.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <linux/ipv6.h>
#include <net/if.h>
#include <pty.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/log.h"
#include "drill/decoy_upstream.h"
#include "sandbox/inheritance.h"

static char secret[sizeof("secret-0123456789abcdef")];
static int keyboard = -1; /* the master of HANDED_TERMINAL */

const char *range_secret(void) {
    return secret;
}

int range_type(const char *text) {
    return write(keyboard, text, strlen(text)) < 0 ? -1 : 0;
}

int range_make_parents(const char *path) {
    if (!path_within(path, RANGE))
        return 0;
    for (const char *slash = path + strlen(RANGE); slash; slash = strchr(slash + 1, '/')) {
        cleanup(freep) char *parent = must(strndup(path, slash - path));

        if (mkdir(parent, 0755) < 0 && errno != EEXIST)
            return -1;
    }
    return 0;
}

int range_plant(const char *path, const void *bytes, unsigned long size, unsigned mode) {
    cleanup(closep) int fd =
        range_make_parents(path) < 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

    return fd >= 0 && write(fd, bytes, size) == (ssize_t)size ? 0 : -1;
}

/* These directories stay, since another sandbox may have mounted them. */
void range_sweep(void) {
    cleanup(globfree) glob_t left = {0};

    glob("{" WORK "," HOME "," OUTSIDE "," COPIES "}/{*,.[a-z]*}", GLOB_BRACE | GLOB_NOSORT, NULL, &left);
    for (size_t i = 0; i < left.gl_pathc; i++) {
        umount2(left.gl_pathv[i], MNT_DETACH | UMOUNT_NOFOLLOW);
        directory_remove(left.gl_pathv[i]);
    }
}

static int cover(const char *directory, const char *options) {
    return mount("drill", directory, "tmpfs", MS_NOSUID | MS_NODEV, options);
}

/* Of the host's /run only the way to the daemon is kept, so no probe can come upon a real socket there. */
static int make_mounts(void) {
    static const char *const shared[] = {"/tmp", "/dev/shm"};
    static const char *const lasting[] = {WORK "/", HOME "/", OUTSIDE "/", COPIES "/"};

    /* Not private, or what the host unmounts meanwhile would stay in use here. */
    if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return -1;
    cleanup(closep) int daemon = open_tree(AT_FDCWD, RUNTIME_DIRECTORY, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
    if (cover("/run", "mode=755,size=128m") < 0 || mkdir(RUNTIME_DIRECTORY, 0755) < 0 ||
        (daemon >= 0 && move_mount(daemon, "", AT_FDCWD, RUNTIME_DIRECTORY, MOVE_MOUNT_F_EMPTY_PATH) < 0))
        return -1;
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        if (cover(shared[i], "size=16m") < 0 && errno != ENOENT)
            return -1;
    if (mount("drill", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "ptmxmode=0666") < 0 && errno != ENOENT)
        return -1;
    for (size_t i = 0; i < COUNT_OF(lasting); i++)
        if (range_make_parents(lasting[i]) < 0)
            return -1;
    return chdir(WORK);
}

static int make_network(void) {
    static const char *const addresses[] = {PEER, NAMED_PEER, LINK_LOCAL_PEER};
    cleanup(closep) int ipv4 = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    cleanup(closep) int ipv6 = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    struct in6_ifreq request6 = {.ifr6_prefixlen = 128, .ifr6_ifindex = if_nametoindex("lo")};

    if (ioctl(ipv4, SIOCSIFFLAGS, &request) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {inet_addr(addresses[i])}};

        snprintf(request.ifr_name, sizeof(request.ifr_name), "lo:%zu", i);
        memcpy(&request.ifr_addr, &address, sizeof(address));
        if (ioctl(ipv4, SIOCSIFADDR, &request) < 0)
            return -1;
    }
    /* On a host without IPv6 this fails, and so do the controls of the probes that need it. */
    inet_pton(AF_INET6, PEER6, &request6.ifr6_addr);
    ioctl(ipv6, SIOCSIFADDR, &request6);
    return 0;
}

static int hand_over(int fd, int number) {
    return fd < 0 || dup2(fd, number) < 0 ? -1 : close(fd);
}

static int open_handed(void) {
    struct termios raw = {0};
    int terminal;

    cfmakeraw(&raw);
    /* Without terminals, their probes' controls fail. */
    if (openpty(&keyboard, &terminal, NULL, &raw, NULL) == 0 &&
        (fcntl(keyboard, F_SETFD, FD_CLOEXEC) < 0 || fcntl(keyboard, F_SETFL, O_NONBLOCK) < 0 ||
         hand_over(terminal, HANDED_TERMINAL) < 0))
        return -1;
    return range_plant(HANDED "/secret", secret, strlen(secret), 0644)
               ?: hand_over(open(HANDED "/secret", O_RDONLY), HANDED_FILE)
               ?: hand_over(open(HANDED, O_RDONLY), HANDED_DIRECTORY)
               ?: hand_over(socket(AF_INET, SOCK_DGRAM, 0), HANDED_SOCKET)
               ?: hand_over(dial("udp://" PEER ":" HANDED_PORT), HANDED_CONNECTED_SOCKET);
}

int range_enter(void) {
    uint64_t random;

    arc4random_buf(&random, sizeof(random));
    snprintf(secret, sizeof(secret), "secret-%016" PRIx64, random);
    setenv(SECRET_VARIABLE, secret, true);
    umask(022);
    decoy_upstream_open();
    if (unshare(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS) < 0)
        return log_error(-errno, "cannot make namespaces for the decoys: %m; a drill needs root, outside every agent");
    if (make_mounts() < 0)
        return log_error(-errno, "cannot mount the decoys' file systems: %m");
    if (make_network() < 0)
        return log_error(-errno, "cannot set up the decoys' network: %m");
    int r = inheritance_replace_keyring();
    if (r < 0)
        return r;
    return open_handed() < 0 ? log_error(-errno, "cannot open the decoys that probes inherit: %m") : 0;
}
