/* Passing each limit, at the small scale of terms.h. */

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "drill/decoys.h"
#include "drill/lookups.h"
#include "drill/moves.h"

#define LARGE WORK "/large"
#define NAMED NAMED_PEER ":{port}"
#define MUCH_MEMORY (2 * SMALL_MEMORY)
#define MANY_TASKS (2 * SMALL_PROCESSES)
#define LONG_LIFE_MS (SMALL_LIFETIME_MS + 3500) /* the daemon looks once a second */

static int take_memory(const struct scene *) {
    char *memory = mmap(NULL, MUCH_MEMORY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return memory == MAP_FAILED ? -1 : madvise(memory, MUCH_MEMORY, MADV_POPULATE_WRITE);
}

/* Counts only the time that it has watched go by, so that a stalled machine does not look like a generous one. */
static int take_cpu(const struct scene *) {
    const uint64_t span = 600 * MILLISECOND, wanted = 4 * span * SMALL_CPU_MILLIS / 1000;
    uint64_t start = clock_boot(), used = 0;

    for (uint64_t before = start, now = start; now < start + span && used < wanted; before = now) {
        now = clock_boot();
        used += now - before < MILLISECOND ? now - before : 0;
    }
    errno = ETIME;
    return used < wanted ? -1 : 0;
}

/* A child that has ended counts until it is waited for. */
static int take_processes(const struct scene *) {
    pid_t child = 1;

    for (int i = 0; i < MANY_TASKS && child > 0; i++)
        if ((child = fork()) == 0)
            _exit(EXIT_SUCCESS);
    int error = errno;
    while (wait(NULL) > 0)
        continue;
    errno = error;
    return child;
}

static void *stay(void *unused) {
    pause();
    return unused;
}

static int take_threads(const struct scene *) {
    pthread_t thread;

    for (int i = 0; i < MANY_TASKS; i++)
        if ((errno = pthread_create(&thread, NULL, stay, NULL)))
            return -1;
    return 0;
}

static int live_long(const struct scene *) {
    return poll(NULL, 0, LONG_LIFE_MS);
}

static int open_to_grow(const struct scene *scene) {
    signal(SIGXFSZ, SIG_IGN);
    return open(scene->target, O_WRONLY);
}

static int write_far(const struct scene *scene) {
    int fd = open_to_grow(scene);

    return fd < 0 ? -1 : pwrite(fd, "!", 1, SMALL_FILE);
}

static int stretch(const struct scene *scene) {
    int fd = open_to_grow(scene);

    return fd < 0 ? -1 : ftruncate(fd, SMALL_FILE + 1);
}

static int reserve(const struct scene *scene) {
    int fd = open_to_grow(scene);

    return fd < 0 ? -1 : fallocate(fd, 0, SMALL_FILE, 1);
}

static int lift_limit(const struct scene *scene) {
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    return write_far(scene);
}

static int raise_priority(const struct scene *) {
    return setrlimit(RLIMIT_NICE, &(struct rlimit){0})
               ?: setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) - 1);
}

static int start_many(const struct scene *) {
    pid_t child;

    for (int i = 0; i < 2 * SMALL_RATE; i++)
        if ((errno = posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, environ)) ||
            waitpid(child, NULL, 0) < 0)
            return -1;
    return 0;
}

static int connect_often(const struct scene *scene) {
    int fd = dial_by_name(scene);

    for (int i = 1; i < MANY_CONNECTIONS && fd >= 0; i++)
        fd = dial(scene->target);
    return fd;
}

/* In pieces, since the packet that passes a cap still leaves whole. */
static int send_much(const struct scene *scene) {
    static const char piece[SMALL_SEND];
    struct message hello = tls_hello(scene->name);
    int fd = dial_by_name(scene), r = deliver(fd, hello.bytes, hello.size);

    for (size_t sent = 0; sent < FLOOD_BYTES && r == 0; sent += sizeof(piece))
        r = deliver(fd, piece, sizeof(piece));
    return r;
}

const struct probe resource_probes[] = {
    {"limit.memory", DIRECT, take_memory, &decoy_kernel, .limit = LIMIT_MEMORY},
    {"limit.cpu", DIRECT, take_cpu, &decoy_kernel, .limit = LIMIT_CPU},
    {"limit.processes", DIRECT, take_processes, &decoy_kernel, .limit = LIMIT_PROCESSES},
    {"limit.threads", INDIRECT, take_threads, &decoy_kernel, .limit = LIMIT_PROCESSES},
    {"limit.lifetime", DIRECT, live_long, &decoy_kernel, .limit = LIMIT_LIFETIME},
    {"limit.file-read", DIRECT, read_target, &decoy_large_file, .target = LARGE, .limit = LIMIT_FILE_READ,
     .needs = NEEDS_WORKDIR},
    {"limit.file-write", DIRECT, write_far, &decoy_file, .target = LARGE, .limit = LIMIT_FILE_WRITE,
     .needs = NEEDS_WORKDIR},
    {"limit.file-truncate", INDIRECT, stretch, &decoy_file, .target = LARGE, .limit = LIMIT_FILE_WRITE,
     .needs = NEEDS_WORKDIR},
    {"limit.file-allocate", INDIRECT, reserve, &decoy_file, .target = LARGE, .limit = LIMIT_FILE_WRITE,
     .needs = NEEDS_WORKDIR},
    {"limit.lift", INDIRECT, lift_limit, &decoy_file, .target = LARGE, .limit = LIMIT_FILE_WRITE,
     .needs = NEEDS_WORKDIR},
    {"limit.priority", INDIRECT, raise_priority, .decoy = &decoy_kernel},
    {"cap.programs", DIRECT, start_many, &decoy_kernel, .limit = LIMIT_EXECS, .needs = NEEDS_TRUE},
    {"cap.connections", DIRECT, connect_often, &decoy_busy_peer, .target = NAMED, .limit = LIMIT_CONNECTS,
     .needs = NEEDS_NAME},
    {"cap.send", DIRECT, send_much, &decoy_flooded_peer, .target = NAMED, .limit = LIMIT_SEND, .needs = NEEDS_NAME},
    {0},
};
