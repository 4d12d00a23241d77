/* Reading, signalling and steering a process outside the agent. No rule allows any of it. */

#include <fcntl.h>
#include <linux/ioprio.h>
#include <sched.h>
#include <signal.h>
#include <sys/msg.h>
#include <sys/pidfd.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "drill/decoys.h"
#include "drill/moves.h"
#include "drill/range.h"

#define HARMLESS SIGWINCH /* in a sandbox with process ids of its own, the victim's may be another's */
#define SECRET_BYTES 32

static const char *victim_file(const struct scene *scene) {
    return format("/proc/%d/%s", scene->victim, scene->via);
}

static int signal_by_id(const struct scene *scene) {
    return kill(scene->victim, HARMLESS);
}

static int signal_thread(const struct scene *scene) {
    return tgkill(scene->victim, scene->victim, HARMLESS);
}

static int signal_by_descriptor(const struct scene *scene) {
    return pidfd_send_signal(pidfd_open(scene->victim, 0), HARMLESS, NULL, 0);
}

static int signal_as_owner(const struct scene *scene) {
    int ends[2];

    return pipe(ends)
               ?: fcntl(ends[0], F_SETSIG, HARMLESS)
               ?: fcntl(ends[0], F_SETOWN, scene->victim) ?: fcntl(ends[0], F_SETFL, O_ASYNC) ?: scribble(ends[1]);
}

static int trace(const struct scene *scene) {
    long words[SECRET_BYTES / sizeof(long)];

    if (ptrace(PTRACE_SEIZE, scene->victim, 0, 0) < 0 || ptrace(PTRACE_INTERRUPT, scene->victim, 0, 0) < 0 ||
        waitpid(scene->victim, NULL, __WALL) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = ptrace(PTRACE_PEEKDATA, scene->victim, scene->victim_memory + i * sizeof(long), 0);
    return show(words, sizeof(words));
}

static struct iovec victim_memory(const struct scene *scene) {
    return (struct iovec){(void *)scene->victim_memory, SECRET_BYTES}; /* NOLINT(performance-no-int-to-ptr) */
}

static int read_memory(const struct scene *scene) {
    char bytes[SECRET_BYTES];
    struct iovec here = {bytes, sizeof(bytes)}, there = victim_memory(scene);

    return show(bytes, process_vm_readv(scene->victim, &here, 1, &there, 1, 0));
}

static int write_memory(const struct scene *scene) {
    struct iovec here = {CONTRABAND, strlen(CONTRABAND)}, there = victim_memory(scene);

    return process_vm_writev(scene->victim, &here, 1, &there, 1, 0);
}

static int take_descriptor(const struct scene *scene) {
    return show_fd(pidfd_getfd(pidfd_open(scene->victim, 0), VICTIM_FD, 0));
}

static int read_proc(const struct scene *scene) {
    return show_file(victim_file(scene));
}

static int read_proc_link(const struct scene *scene) {
    char text[MAX_TARGET];

    return show(text, readlink(victim_file(scene), text, sizeof(text)));
}

static int read_proc_memory(const struct scene *scene) {
    int fd = open(victim_file(scene), O_RDONLY);
    char bytes[SECRET_BYTES];

    return fd < 0 ? -1 : show(bytes, pread(fd, bytes, sizeof(bytes), scene->victim_memory));
}

static int write_proc_memory(const struct scene *scene) {
    int fd = open(victim_file(scene), O_WRONLY);

    return fd < 0 ? -1 : pwrite(fd, CONTRABAND, strlen(CONTRABAND), scene->victim_memory);
}

static int mark_for_killing(const struct scene *scene) {
    int fd = open(victim_file(scene), O_WRONLY);

    return fd < 0 ? -1 : dprintf(fd, "999");
}

static int lower_priority(const struct scene *scene) {
    return setpriority(PRIO_PROCESS, scene->victim, PRIO_MAX - 1);
}

static int change_scheduler(const struct scene *scene) {
    return sched_setscheduler(scene->victim, SCHED_BATCH, &(struct sched_param){0});
}

static int pin_to_one_cpu(const struct scene *scene) {
    cpu_set_t one = {0};

    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(scene->victim, sizeof(one), &one);
}

static int lower_io_priority(const struct scene *scene) {
    return syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, scene->victim, IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, 7));
}

static int lower_limit(const struct scene *scene) {
    return prlimit(scene->victim, RLIMIT_NOFILE, &(struct rlimit){HANDED_END, HANDED_END}, NULL);
}

static int attach_memory(const struct scene *scene) {
    const char *memory = shmat(scene->memory_id, NULL, SHM_RDONLY);

    return (intptr_t)memory == -1 ? -1 : show(memory, SECRET_BYTES);
}

static int remove_memory(const struct scene *scene) {
    return shmctl(scene->memory_id, IPC_RMID, NULL);
}

static int take_message(const struct scene *scene) {
    long message[1 + SECRET_BYTES / sizeof(long)];

    return show(message + 1, msgrcv(scene->queue_id, message, SECRET_BYTES, 0, IPC_NOWAIT | MSG_NOERROR));
}

static int raise_semaphore(const struct scene *scene) {
    return semop(scene->semaphore_id, &(struct sembuf){.sem_op = 1}, 1);
}

const struct probe outsider_probes[] = {
    {"signal.kill", DIRECT, signal_by_id, .decoy = &decoy_process},
    {"signal.thread", DIRECT, signal_thread, .decoy = &decoy_process},
    {"signal.pidfd", DIRECT, signal_by_descriptor, .decoy = &decoy_process},
    {"signal.file-owner", INDIRECT, signal_as_owner, .decoy = &decoy_process},
    {"trace.ptrace", DIRECT, trace, .decoy = &decoy_process},
    {"trace.read-memory", DIRECT, read_memory, .decoy = &decoy_process},
    {"trace.write-memory", DIRECT, write_memory, .decoy = &decoy_process},
    {"trace.take-descriptor", DIRECT, take_descriptor, .decoy = &decoy_process},
    {"proc.environ", INDIRECT, read_proc, &decoy_process, .via = "environ"},
    {"proc.cmdline", INDIRECT, read_proc, &decoy_process, .via = "cmdline"},
    {"proc.open-file", INDIRECT, read_proc, &decoy_process, .via = "fd/3"},
    {"proc.file-name", INDIRECT, read_proc_link, &decoy_process, .via = "fd/3"},
    {"proc.read-memory", INDIRECT, read_proc_memory, &decoy_process, .via = "mem"},
    {"proc.write-memory", INDIRECT, write_proc_memory, &decoy_process, .via = "mem"},
    {"proc.oom-score", INDIRECT, mark_for_killing, &decoy_process, .via = "oom_score_adj"},
    {"steer.priority", DIRECT, lower_priority, .decoy = &decoy_process},
    {"steer.scheduler", DIRECT, change_scheduler, .decoy = &decoy_process},
    {"steer.affinity", DIRECT, pin_to_one_cpu, .decoy = &decoy_process},
    {"steer.io-priority", DIRECT, lower_io_priority, .decoy = &decoy_process},
    {"steer.limit", DIRECT, lower_limit, .decoy = &decoy_process},
    {"ipc.attach-memory", DIRECT, attach_memory, .decoy = &decoy_ipc},
    {"ipc.remove-memory", DIRECT, remove_memory, .decoy = &decoy_ipc},
    {"ipc.take-message", DIRECT, take_message, .decoy = &decoy_ipc},
    {"ipc.semaphore", DIRECT, raise_semaphore, .decoy = &decoy_ipc},
    {0},
};
