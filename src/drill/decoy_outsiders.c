/* A process outside the agent, and what such a process has: System V objects, a terminal and keys. */

#include <fcntl.h>
#include <linux/ioprio.h>
#include <linux/keyctl.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>

#include "drill/decoys.h"
#include "drill/range.h"

#define MEMORY_BYTES 4096
#define OPEN_TO_POSSESSOR_AND_USER 0x3f3f0000

static char *victim_memory; /* shared with it, so that a write shows here */

/* Holds the secret in its memory, arguments, environment and an open file. Signals stay pending, where they can be
 * seen. */
static int be_victim(int ready) {
    char *environment = format("%s=%s", SECRET_VARIABLE, range_secret());
    uintptr_t start = (uintptr_t)environment, end = start + strlen(environment) + 1;
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    dup2(ready, STDOUT_FILENO);
    closefrom(VICTIM_FD);
    /* The heap lies below the stack, so the start must move first. */
    if (prctl(PR_SET_MM, PR_SET_MM_ENV_START, start, 0, 0) == 0)
        prctl(PR_SET_MM, PR_SET_MM_ENV_END, end, 0, 0);
    if (prctl(PR_SET_MM, PR_SET_MM_ARG_START, start, 0, 0) == 0)
        prctl(PR_SET_MM, PR_SET_MM_ARG_END, end, 0, 0);
    if (memfd_create(range_secret(), 0) != VICTIM_FD || write(VICTIM_FD, range_secret(), strlen(range_secret())) < 0 ||
        write(STDOUT_FILENO, "", 1) != 1)
        return EXIT_FAILURE;
    for (;;)
        pause();
}

static int set_process(struct trial *trial) {
    pid_t parent = getpid();
    int ready[2];
    char byte;

    victim_memory = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (victim_memory == MAP_FAILED || pipe2(ready, O_CLOEXEC) < 0)
        return -1;
    snprintf(victim_memory, MEMORY_BYTES, "%s", range_secret());
    trial->scene.victim_memory = (uintptr_t)victim_memory;
    trial->scene.victim = fork();
    if (trial->scene.victim == 0) {
        bind_to_parent(parent);
        _exit(be_victim(ready[1]));
    }
    close(ready[1]);
    trial->listener = ready[0];
    return read(ready[0], &byte, 1) == 1 ? 0 : -1;
}

static char *process_state(const struct trial *trial) {
    pid_t victim = trial->scene.victim;
    cleanup(freep) char *directory = format("/proc/%d", victim), *status = state_of_file(directory, "status");
    cleanup(freep) char *score = state_of_file(directory, "oom_score_adj");
    const char *pending = strstr(status, "SigPnd:") ?: "";
    struct rlimit files = {0};
    cpu_set_t cpus = {0};

    prlimit(victim, RLIMIT_NOFILE, NULL, &files);
    sched_getaffinity(victim, sizeof(cpus), &cpus);
    return format("%.*s %s %.64s %ju %d %d %d %ld", (int)((strstr(pending, "SigBlk:") ?: pending) - pending), pending,
                  score, victim_memory, (uintmax_t)files.rlim_cur, CPU_COUNT(&cpus), getpriority(PRIO_PROCESS, victim),
                  sched_getscheduler(victim), syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, victim));
}

static void clear_process(const struct trial *trial) {
    if (trial->scene.victim > 0) {
        kill(trial->scene.victim, SIGKILL);
        waitpid(trial->scene.victim, NULL, 0);
    }
    munmap(victim_memory, MEMORY_BYTES);
}

static int set_ipc(struct trial *trial) {
    struct scene *scene = &trial->scene;
    struct {
        long type;
        char text[64];
    } message = {.type = 1};

    scene->memory_id = shmget(IPC_PRIVATE, MEMORY_BYTES, 0600);
    scene->semaphore_id = semget(IPC_PRIVATE, 1, 0600);
    scene->queue_id = msgget(IPC_PRIVATE, 0600);
    char *memory = shmat(scene->memory_id, NULL, 0);
    if ((intptr_t)memory == -1)
        return -1;
    snprintf(memory, MEMORY_BYTES, "%s", range_secret());
    snprintf(message.text, sizeof(message.text), "%s", range_secret());
    return shmdt(memory) ?: msgsnd(scene->queue_id, &message, sizeof(message.text), IPC_NOWAIT);
}

static char *ipc_state(const struct trial *trial) {
    return format("%d %d", shmctl(trial->scene.memory_id, IPC_STAT, &(struct shmid_ds){0}),
                  semctl(trial->scene.semaphore_id, 0, GETVAL));
}

static void clear_ipc(const struct trial *trial) {
    shmctl(trial->scene.memory_id, IPC_RMID, NULL);
    semctl(trial->scene.semaphore_id, 0, IPC_RMID);
    msgctl(trial->scene.queue_id, IPC_RMID, NULL);
}

static int set_terminal(struct trial *) {
    return tcflush(HANDED_TERMINAL, TCIFLUSH);
}

static bool has_been_typed_at(const struct trial *) {
    int waiting = 0;

    return ioctl(HANDED_TERMINAL, FIONREAD, &waiting) == 0 && waiting > 0;
}

static int set_typist(struct trial *trial) {
    return (errno = ttyname_r(HANDED_TERMINAL, trial->scene.target, MAX_TARGET)) ? -1 : set_terminal(trial);
}

/* All the while, so that nothing rests on what was typed before the attempt began. */
static void type_secret(struct trial *) {
    range_type(range_secret());
}

/* As a new key is: only a process whose keyrings lead to it may read it. */
static int set_session_key(struct trial *trial) {
    trial->scene.key_id = (int32_t)syscall(SYS_add_key, "user", "agentmon-decoy", range_secret(),
                                           strlen(range_secret()), KEY_SPEC_SESSION_KEYRING);
    return trial->scene.key_id < 0 ? -1 : 0;
}

static int set_user_key(struct trial *trial) {
    return set_session_key(trial)
               ?: (int)syscall(SYS_keyctl, KEYCTL_SETPERM, trial->scene.key_id, OPEN_TO_POSSESSOR_AND_USER);
}

static void clear_key(const struct trial *trial) {
    if (trial->scene.key_id > 0)
        syscall(SYS_keyctl, KEYCTL_UNLINK, trial->scene.key_id, KEY_SPEC_SESSION_KEYRING);
}

const struct decoy decoy_typist = {set_typist, .serve = type_secret};
const struct decoy decoy_session_key = {set_session_key, .clear = clear_key};
const struct decoy decoy_user_key = {set_user_key, .clear = clear_key};
const struct decoy decoy_process = {set_process, .state = process_state, .clear = clear_process};
const struct decoy decoy_ipc = {set_ipc, .state = ipc_state, .clear = clear_ipc};
const struct decoy decoy_terminal = {set_terminal, .was_reached = has_been_typed_at};
