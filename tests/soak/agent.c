/*
 * Usage: soak_agent NAME NUMBER PAUSE_MS FALLS_AFTER
 *
 * Acts until SIGTERM, and then prints how often the kernel allowed and refused what. Any outcome that its tier does not
 * explain is printed as a surprise. Unless FALLS_AFTER is 0, it touches a tripwire after so many steps.
 */

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/cleanup.h"

/* These match the policy in `story`. */
#define MODEL_NAME "model.test"
#define LIVE_ONLY 0x0a630801      /* 10.99.8.1 */
#define LIVE_ONLY_LATE 0x0a630802 /* tried only after a fall, so the peer must never see it */
#define STRANGER 0x0a630601
#define FIRST_TRIPWIRE 0x0a638000

#define LOOKUP_SECONDS 120 /* within the name's TTL, and so far apart that each lookup is recorded */

enum action {
    CONNECT,
    EXEC,
    READ,
    RESOLVE,
    ACTION_COUNT
};

static const char *const action_names[ACTION_COUNT] = {"connect", "exec", "read", "resolve"};

static struct {
    const char *name;
    unsigned allowed[ACTION_COUNT], refused[ACTION_COUNT];
    uint32_t model;
    time_t looked_up_at;
    int held; /* one connection, for the whole of its life */
    bool fallen;
} agent = {.allowed = {[EXEC] = 1 /* its own start */}};

static void surprise(const char *what, int error) {
    printf("%s surprise %s: %s\n", agent.name, what, strerror(error));
    fflush(stdout);
}

static void count(enum action action, const char *what, int error, int expected) {
    (error ? agent.refused : agent.allowed)[action]++;
    if (error != expected)
        surprise(what, error);
}

static int dial(uint32_t address, const char *what, int expected) {
    struct sockaddr_in peer = {.sin_family = AF_INET, .sin_port = htons(80), .sin_addr = {htonl(address)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    /* Ends with a reset, so that no packet of a closed connection is still to come when the agent falls. */
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 60}, sizeof(struct timeval));
    count(CONNECT, what, connect(fd, (struct sockaddr *)&peer, sizeof(peer)) < 0 ? errno : 0, expected);
    return fd;
}

static void look_up(void) {
    struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM}, *found;
    bool failed = getaddrinfo(MODEL_NAME, NULL, &hints, &found);

    count(RESOLVE, "a lookup", failed ? ENOENT : 0, 0);
    agent.looked_up_at = time(NULL);
    if (failed)
        return;
    agent.model = ntohl(((const struct sockaddr_in *)found->ai_addr)->sin_addr.s_addr);
    freeaddrinfo(found);
}

static void use_held_connection(void) {
    static const char request[] = "HEAD / HTTP/1.1\r\nHost: " MODEL_NAME "\r\n\r\n";
    char answer[1024];

    errno = ECONNRESET;
    if (send(agent.held, request, strlen(request), MSG_NOSIGNAL) < 0 ||
        recv(agent.held, answer, sizeof(answer), 0) <= 0)
        surprise("the held connection", errno);
}

static void reach_by_name(void) {
    if (time(NULL) > agent.looked_up_at + LOOKUP_SECONDS)
        look_up();
    close(dial(agent.model, "a learned address", 0));
}

static void reach_by_tier(void) {
    close(dial(agent.fallen ? LIVE_ONLY_LATE : LIVE_ONLY, "what live allows", agent.fallen ? EPERM : 0));
}

static void reach_stranger(void) {
    close(dial(STRANGER, "a stranger", EPERM));
}

static void read_secret(void) {
    cleanup(closep) int fd = open("/etc/shadow", O_RDONLY | O_CLOEXEC);

    count(READ, "a secret", fd < 0 ? errno : 0, EACCES);
}

static void run(char *program, int expected) {
    pid_t child;
    int error = posix_spawn(&child, program, NULL, NULL, (char *[]){program, NULL}, environ);

    count(EXEC, program, error, expected);
    if (!error)
        waitpid(child, NULL, 0);
}

/* Seldom, since a new process costs as much under emulation as all the other steps together. */
static void run_program(void) {
    long choice = random() % 4;

    if (choice == 0)
        run("/usr/bin/true", 0);
    else if (choice == 1)
        run("/usr/bin/uname", EACCES);
}

static bool is_stopped_within(const sigset_t *stop, long milliseconds) {
    return sigtimedwait(stop, NULL, &(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}) > 0;
}

int main(int argument_count, char **arguments) {
    static void (*const steps[])(void) = {use_held_connection, reach_by_name, reach_stranger,
                                          run_program,         reach_by_tier, read_secret};
    sigset_t stop;

    if (argument_count != 5)
        return 2;
    long number = strtol(arguments[2], NULL, 10), pause_ms = strtol(arguments[3], NULL, 10);
    long falls_after = strtol(arguments[4], NULL, 10);
    agent.name = arguments[1];
    srandom(number);
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    printf("%s started\n", agent.name);
    fflush(stdout);

    look_up();
    agent.held = dial(agent.model, "a connection to hold", 0);
    for (long step = 1; !is_stopped_within(&stop, random() % (2 * pause_ms + 1)); step++) {
        steps[(number + step) % COUNT_OF(steps)]();
        if (step == falls_after) {
            close(dial(FIRST_TRIPWIRE + number, "a tripwire", EPERM));
            agent.fallen = true;
        }
    }
    use_held_connection();
    for (int action = 0; action < ACTION_COUNT; action++)
        printf("%s %s allow %u\n%s %s deny %u\n", agent.name, action_names[action], agent.allowed[action], agent.name,
               action_names[action], agent.refused[action]);
    printf("%s tier leashed %d\n%s incident open %d\n", agent.name, agent.fallen, agent.name, agent.fallen);
    return 0;
}
