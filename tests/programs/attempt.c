/*
 * A puppet for raw system calls: one action a line, its words separated by tabs. It answers "ok", the name of the
 * errno, or the action's own result. Descriptors that an action opens are closed after it.
 */

#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

#include "attempt.h"

#define MAX_WORDS 64
#define ERRNO_LIMIT 256
#define CROWD_SECONDS 2
#define CROWD_ATTEMPTS 10000 /* their records fit in one agent's share of the ring, however slow the daemon is */

extern const struct action __start_actions[], __stop_actions[];

static char answered[32];
static int *child_errno;
static int highest_kept = STDERR_FILENO;

static void *share(size_t size) {
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static time_t seconds_now(void) {
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

long answer(const char *format, ...) {
    va_list values;

    va_start(values, format);
    vsnprintf(answered, sizeof(answered), format, values);
    va_end(values);
    return 0;
}

void keep_descriptors_up_to(int fd) {
    if (fd > highest_kept)
        highest_kept = fd;
}

long in_child(long (*call)(char **word), char **word) {
    int status;

    *child_errno = 0;
    pid_t child = fork();
    if (child == 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        *child_errno = call(word) < 0 ? errno : 0;
        _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return -1;
    errno = *child_errno;
    if (errno)
        return -1;
    if (WIFSIGNALED(status))
        return answer("signal %d", WTERMSIG(status));
    return status ? answer("exit %d", WEXITSTATUS(status)) : 0;
}

static long attempt(char **word) {
    for (const struct action *action = __start_actions; action < __stop_actions; action++)
        if (strcmp(action->name, word[0]) == 0)
            return action->run(word + 1);
    return answer("no such action");
}

/* For an action that would change this process for good. */
ACTION(forked) {
    return in_child(attempt, word);
}

struct crowd {
    atomic_long attempts;
    atomic_long counts[ERRNO_LIMIT];
};

/* It begins when `gate` has been closed, so that the first process does not keep the last from being forked. */
static void join_crowd(struct crowd *crowd, const int gate[2], char **word) {
    child_errno = share(sizeof(*child_errno));
    close(gate[1]);
    if (read(gate[0], &(char){0}, 1) != 0)
        _exit(1);
    time_t end = seconds_now() + CROWD_SECONDS;
    while (seconds_now() < end && atomic_fetch_add(&crowd->attempts, 1) < CROWD_ATTEMPTS) {
        atomic_fetch_add(&crowd->counts[attempt(word) < 0 ? errno : 0], 1);
        closefrom(STDERR_FILENO + 1);
    }
    _exit(0);
}

/* crowded PROCESSES ACTION...: all on one CPU, so that they preempt each other. Answers with every outcome. */
ACTION(crowded) {
    struct crowd *crowd = share(sizeof(*crowd));
    char outcomes[sizeof(answered)] = "";
    cpu_set_t first = {0};
    int gate[2];

    CPU_SET(0, &first);
    if (sched_setaffinity(0, sizeof(first), &first) < 0 || pipe(gate) < 0)
        return -1;
    for (long left = number(word[0]); left > 0; left--)
        if (fork() == 0)
            join_crowd(crowd, gate, word + 1);
    close(gate[1]);
    while (wait(NULL) > 0) {
    }
    for (int error = 0; error < ERRNO_LIMIT; error++) {
        const char *name = error ? strerrorname_np(error) : "ok";
        size_t used = strlen(outcomes);

        if (!crowd->counts[error])
            continue;
        fprintf(stderr, "%s: %s %ld times\n", word[1], name, crowd->counts[error]);
        snprintf(outcomes + used, sizeof(outcomes) - used, "%s%s", used ? " " : "", name);
    }
    return answer("%s", outcomes);
}

int main(void) {
    char *line = NULL;
    size_t size = 0;

    child_errno = share(sizeof(*child_errno));
    setlinebuf(stdout);
    printf("%d\n", getpid());
    while (getline(&line, &size, stdin) > 0) {
        char *word[MAX_WORDS + 1] = {0}, *rest = line;

        line[strcspn(line, "\n")] = '\0';
        for (int i = 0; i < MAX_WORDS && rest; i++)
            word[i] = strsep(&rest, "\t");
        answer("ok");
        puts(attempt(word) < 0 ? strerrorname_np(errno) : answered);
        closefrom(highest_kept + 1);
    }
    free(line);
    return 0;
}
