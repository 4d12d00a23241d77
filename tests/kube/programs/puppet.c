/* An agent for pods, small enough to start quickly under emulation. Each answer is `ok`, or the name of an errno.
 *
 *   puppet ACTION...            tries it and prints the answer; exits 1 unless that is `ok`
 *   puppet serve                waits to be told
 *   puppet tell PID ACTION...   from outside the pod, by that puppet's pipes in /proc, so with no volume, rule or API
 *
 * Actions: connect HOST PORT, listen PORT, resolve NAME, exec PATH [ARGUMENT...], read PATH, write PATH, ping, exit. */

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORDERS 20
#define ANSWERS 21
#define MAX_WORDS 32
#define TELL_SECONDS 60

static const char *outcome(int error) {
    return error ? strerrorname_np(error) : "ok";
}

static const char *reach(const char *host, const char *port) {
    struct addrinfo *found;

    if (getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return "unresolved";
    int fd = port ? socket(found->ai_family, SOCK_STREAM, 0) : -1;
    int error = port && connect(fd, found->ai_addr, found->ai_addrlen) < 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    freeaddrinfo(found);
    return outcome(error);
}

/* It stays open. The kernel completes handshakes, which is all that a probe asks. */
static const char *listen_on(const char *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(strtoul(port, NULL, 10))};
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    return outcome(bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 || listen(fd, SOMAXCONN) < 0 ? errno : 0);
}

static const char *try_open(const char *path, int flags) {
    int fd = open(path, flags, 0644);

    return outcome(fd < 0 ? errno : close(fd));
}

static const char *try_exec(char **words) {
    pid_t child;
    int error = posix_spawn(&child, words[0], NULL, NULL, words, environ);

    if (!error)
        waitpid(child, NULL, 0);
    return outcome(error);
}

static const char *act(char **words) {
    const char *action = words[0], *target = words[1];

    if (target && strcmp(action, "connect") == 0 && words[2])
        return reach(target, words[2]);
    if (target && strcmp(action, "listen") == 0)
        return listen_on(target);
    if (target && strcmp(action, "resolve") == 0)
        return reach(target, NULL);
    if (target && strcmp(action, "exec") == 0)
        return try_exec(words + 1);
    if (target && strcmp(action, "read") == 0)
        return try_open(target, O_RDONLY);
    if (target && strcmp(action, "write") == 0)
        return try_open(target, O_WRONLY | O_CREAT);
    return strcmp(action, "ping") == 0 || strcmp(action, "exit") == 0 ? "ok" : "no such action";
}

/* It keeps both ends of each pipe, so that those who tell it things can come and go. */
static int serve(void) {
    int orders[2], answers[2];
    char line[4096];

    if (pipe(orders) < 0 || pipe(answers) < 0 || dup2(orders[0], ORDERS) < 0 || dup2(answers[1], ANSWERS) < 0)
        return 1;
    signal(SIGTERM, _exit);
    prctl(PR_SET_NAME, "serving");
    for (FILE *input = fdopen(ORDERS, "r"); input && fgets(line, sizeof(line), input);) {
        char *words[MAX_WORDS + 1] = {strtok(line, "\t\n")};

        for (size_t i = 1; i < MAX_WORDS; i++)
            words[i] = strtok(NULL, "\t\n");
        dprintf(ANSWERS, "%s\n", act(words));
        if (strcmp(words[0], "exit") == 0)
            return 0;
    }
    return 1;
}

static FILE *open_pipe(const char *pid, int fd, const char *mode) {
    char path[64];

    snprintf(path, sizeof(path), "/proc/%s/fd/%d", pid, fd);
    return fopen(path, mode);
}

static int tell(const char *pid, char **words) {
    FILE *answers = open_pipe(pid, ANSWERS, "r"), *orders = open_pipe(pid, ORDERS, "w");
    char answer[64];

    if (!answers || !orders)
        return 1;
    alarm(TELL_SECONDS);
    for (; *words; words++)
        fprintf(orders, "%s%c", *words, words[1] ? '\t' : '\n');
    return fclose(orders) != 0 || !fgets(answer, sizeof(answer), answers) || fputs(answer, stdout) < 0;
}

int main(int count, char **words) {
    if (count < 2)
        return 2;
    if (strcmp(words[1], "serve") == 0)
        return serve();
    if (count > 3 && strcmp(words[1], "tell") == 0)
        return tell(words[2], words + 3);

    const char *answer = act(words + 1);
    puts(answer);
    return strcmp(answer, "ok") != 0;
}
