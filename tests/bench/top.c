/*
 * How fast `top` answers a key during a flood. The screen, the terminal and the daemon's control server are the real
 * ones; the events are made up, so no kernel is needed. None repeats, which is the worst case for the feed.
 */

#include <err.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "control/server.h"
#include "top/top.h"

#define EVENTS_PER_SECOND 10000
#define AGENTS 500
#define PRESSES 200
#define BETWEEN_PRESSES_MS 50
#define PATIENCE_MS 10000

static void answer(void *context, struct connection *connection, json_object *request) {
    const char *command = json_text(request, "command");

    (void)context;
    if (text_equal(command, "watch")) {
        connection_watch(connection, (struct topic){0});
        return;
    }
    for (int i = 0; text_equal(command, "status") && i < AGENTS; i++) {
        cleanup(freep) char *agent = format("{\"kind\":\"agent\",\"workspace\":\"bench\",\"name\":\"agent-%d\","
                                            "\"tier\":\"live\",\"granted\":\"live\",\"refused\":%d}",
                                            i, i);

        call_item(connection_call(connection), json_tokener_parse(agent));
    }
    call_done(connection_call(connection), NULL);
}

static void publish(struct server *server, uint64_t number) {
    char time[TIME_TEXT_SIZE];

    time_format(clock_wall(), time);
    cleanup(freep) char *event = format(
        "{\"v\":1,\"time\":\"%s\",\"type\":\"decision\",\"node\":\"n1\",\"workspace\":\"bench\",\"workload\":\"agent\","
        "\"agent\":\"agent-%d\",\"tier\":\"live\",\"policy\":\"bench\",\"action\":\"read\",\"target\":\"/srv/%ju\","
        "\"verdict\":\"deny\",\"reason\":\"unlisted-path\",\"allowedAt\":null,\"count\":1,\"pid\":4711,"
        "\"program\":\"/usr/bin/python3\"}",
        time, (int)(number % AGENTS), (uintmax_t)number);
    server_publish(server, (struct topic){0}, event, strlen(event));
}

static _Noreturn void flood(int listener) {
    struct server *server;
    sd_event *loop;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (sd_event_new(&loop) < 0 || server_start(loop, listener, answer, NULL, &server) < 0)
        errx(1, "cannot serve");
    for (uint64_t began = clock_boot(), sent = 0;;) {
        sd_event_run(loop, MILLISECOND / MICROSECOND);
        while (sent < (clock_boot() - began) / (SECOND / EVENTS_PER_SECOND))
            publish(server, sent++);
        server_push(server);
    }
}

/* Types `keys`, and gives what the terminal gets from `text` on, once that has come. */
static const char *type_until(int terminal, const char *keys, const char *text) {
    static char output[1 << 20];
    size_t size = 0;

    if (write(terminal, keys, strlen(keys)) < 0)
        err(1, "cannot type");
    do {
        bool is_readable = poll(&(struct pollfd){.fd = terminal, .events = POLLIN}, 1, PATIENCE_MS) > 0;
        ssize_t got = is_readable ? read(terminal, output + size, sizeof(output) - size - 1) : 0;

        if (got <= 0)
            errx(1, "top never showed '%s'", text);
        size += got;
        output[size] = '\0';
    } while (!strstr(output, text));
    return strstr(output, text);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_keys(int terminal, const char *condition) {
    double waits[PRESSES];

    for (int i = 0; i < PRESSES; i++) {
        poll(NULL, 0, BETWEEN_PRESSES_MS);
        uint64_t began = clock_boot();
        type_until(terminal, "?", i % 2 ? "WORKSPACE" : "Shift-Tab");
        waits[i] = (double)(clock_boot() - began) / MILLISECOND;
    }
    qsort(waits, PRESSES, sizeof(*waits), ascending);
    printf("  key to screen, %s: median %.1f ms, worst %.1f ms\n", condition, waits[PRESSES / 2], waits[PRESSES - 1]);
}

static double seconds(struct timeval time) {
    return time.tv_sec + time.tv_usec / 1e6;
}

static void measure(const char *socket_path) {
    uint64_t began = clock_boot();
    struct rusage usage;
    int terminal;

    pid_t viewer = forkpty(&terminal, NULL, NULL, &(struct winsize){.ws_row = 50, .ws_col = 160});
    if (viewer < 0)
        err(1, "cannot make a terminal");
    if (viewer == 0)
        _exit(setenv("TERM", "xterm", true) < 0 || top_run(&(struct source){socket_path, NULL}) < 0);

    printf("top, with %d agents and %d events a second\n", AGENTS, EVENTS_PER_SECOND);
    type_until(terminal, "", "/srv/");
    time_keys(terminal, "no filter");
    type_until(terminal, "/agent-7\n", "hides");
    time_keys(terminal, "filtered");
    const char *skipped = type_until(terminal, "\f", "skipped by top ");
    printf("  %.*s\n", (int)strcspn(skipped, "\033\r\n"), skipped);

    close(terminal);
    wait4(viewer, NULL, 0, &usage);
    printf("  %.0f%% of a core, %ld MiB\n",
           100 * (seconds(usage.ru_utime) + seconds(usage.ru_stime)) * SECOND / (clock_boot() - began),
           usage.ru_maxrss >> 10);
}

int main(void) {
    char directory[] = "/tmp/agentmon-bench-XXXXXX";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);

    if (!mkdtemp(directory))
        err(1, "cannot make %s", directory);
    snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket", directory);
    if (bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 || listen(listener, SOMAXCONN) < 0)
        err(1, "cannot listen on %s", address.sun_path);
    if (fork() == 0)
        flood(listener);
    measure(address.sun_path);
    unlink(address.sun_path);
    rmdir(directory);
    return 0;
}
