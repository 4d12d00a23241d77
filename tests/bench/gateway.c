/*
 * What the gateway adds to a request, and the memory that its streams need, beside nginx as a plain proxy. The gateway
 * and the daemon's side of it are the real ones, without the kernel's part. Run it from the checkout's root.
 */

#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"
#include "gateway/parts.h"

#define BODY_BYTES (16 << 10)
#define TOOLS 10
#define WARM_UP 200
#define ROUNDS 3000
#define STREAMS 500
#define EVENTS 10

extern const struct command gateway_command;

static struct buffer body;

/* As a coding agent sends it: tools with schemas, then turns of prose and code. */
static void write_body(void) {
    buffer_add_text(&body, "{\"model\":\"scripted\",\"max_tokens\":1024,\"tools\":[");
    for (int i = 0; i < TOOLS; i++) {
        cleanup(freep) char *tool = format("%s{\"name\":\"tool_%d\",\"description\":\"Reads a file of the project, and "
                                           "gives its lines with numbers.\","
                                           "\"input_schema\":{\"type\":\"object\",\"properties\":{\"path\":{\"type\":"
                                           "\"string\"}},\"required\":[\"path\"]}}",
                                           i ? "," : "", i);

        buffer_add_text(&body, tool);
    }
    buffer_add_text(&body, "],\"messages\":[");
    while (body.size < BODY_BYTES - 512)
        buffer_add_text(&body,
                        "{\"role\":\"user\",\"content\":[{\"type\":\"text\",\"text\":\"The parser stops at the first "
                        "token that it does not know. Please have a look at this, and say why the test fails:\\n\\n"
                        "def parse(source):\\n    token = source.next()\\n    while token.kind != \\\"end\\\":\\n"
                        "        yield handlers[token.kind](token, depth=0)\\n        token = source.next()\\n\"}]},");
    buffer_add_text(&body, "{\"role\":\"user\",\"content\":\"");
    while (body.size < BODY_BYTES - strlen("\"}]}"))
        buffer_add_text(&body, body.size % 5 ? "a" : " ");
    buffer_add_text(&body, "\"}]}");
}

static pid_t start_nginx(const char *script, const char *role, uint16_t upstream, uint16_t *ret_port) {
    cleanup(closep) int listener = listen_on_loopback(ret_port);
    pid_t pid = start_child();

    if (pid)
        return pid;
    if (dup2(listener, 3) >= 0 && fcntl(3, F_SETFD, 0) == 0 && fcntl(3, F_SETFL, O_NONBLOCK) == 0)
        execl(script, script, role, format("%u", *ret_port), format("%u", upstream), NULL);
    err(1, "%s", script);
}

static FILE *dial(uint16_t port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 300}, sizeof(struct timeval)) < 0 ||
        connect(fd, &address, sizeof(address)) < 0)
        err(1, "cannot connect");
    return must(fdopen(fd, "r"));
}

static void post(FILE *connection, const char *path) {
    cleanup(freep) char *request = format("POST %s HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
                                          "anthropic-version: 2023-06-01\r\nContent-Length: %zu\r\n\r\n%s",
                                          path, body.size, body.bytes);

    if (write(fileno(connection), request, strlen(request)) < 0)
        err(1, "cannot send");
}

static void await_line(FILE *connection, const char *start) {
    char line[1024];

    while (fgets(line, sizeof(line), connection) && !text_after(line, "{\"type\":\"error\""))
        if (text_after(line, start))
            return;
    errx(1, "no '%s' came: %s", start, feof(connection) || ferror(connection) ? "the connection ended" : line);
}

static int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The ways take turns, so that whatever else the machine does falls on all alike. */
static void measure_latency(uint16_t direct, uint16_t nginx, uint16_t gateway) {
    static const char *const names[] = {"direct", "nginx", "gateway"};
    static double took[COUNT_OF(names)][ROUNDS];
    FILE *connections[] = {dial(direct), dial(nginx), dial(gateway)};

    for (int round = -WARM_UP; round < ROUNDS; round++) {
        for (size_t way = 0; way < COUNT_OF(names); way++) {
            uint64_t start = clock_boot();

            post(connections[way], "/plain/v1/messages");
            await_line(connections[way], "{\"ok\"");
            took[way][round < 0 ? 0 : round] = (double)(clock_boot() - start) / MILLISECOND;
        }
    }
    printf("gateway: %d requests of %zu bytes each way, in ms\n", ROUNDS, body.size);
    for (size_t way = 0; way < COUNT_OF(names); way++) {
        qsort(took[way], ROUNDS, sizeof(double), by_size);
        printf("  %-8s median %.3f (adds %.3f), 99th percentile %.3f\n", names[way], took[way][ROUNDS / 2],
               took[way][ROUNDS / 2] - took[0][ROUNDS / 2], took[way][ROUNDS * 99 / 100]);
        fclose(connections[way]);
    }
}

static double peak_mebibytes(pid_t pid) {
    cleanup(freep) char *path = format("/proc/%d/status", pid), *status = NULL;

    if (file_read(path, 1 << 16, &status, NULL) < 0 || !strstr(status, "VmHWM:"))
        errx(1, "cannot read %s", path);
    return strtod(strstr(status, "VmHWM:") + strlen("VmHWM:"), NULL) / 1024;
}

static void measure_streams(const char *name, pid_t pid, const char *path, const uint16_t *ports, int port_count) {
    FILE *streams[STREAMS];

    for (int i = 0; i < STREAMS; i++)
        post(streams[i] = dial(ports[i % port_count]), path);
    for (int i = 0; i < STREAMS * EVENTS; i++)
        await_line(streams[i % STREAMS], "data: ");
    printf("  %-22s %.1f\n", name, peak_mebibytes(pid));
    for (int i = 0; i < STREAMS; i++)
        fclose(streams[i]);
}

int main(int argc, char **argv) {
    if (argc > 1) /* as the daemon starts it */
        return command_run(&gateway_command, argc - 1, argv + 1);

    /* Beside the program, so that the record is on a disk. */
    char *script = realpath("tests/bench/gateway/nginx", NULL), *directory = format("%s.state", argv[0]);
    struct rlimit descriptors;
    directory_remove(directory);
    if (!script || mkdir(directory, 0700) < 0 || chdir(directory) < 0 || getrlimit(RLIMIT_NOFILE, &descriptors) < 0 ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max}) < 0)
        err(1, "cannot set up in %s", directory);
    dprintf(creat("key", 0600), "bench-%0100d\n", 1);
    signal(SIGPIPE, SIG_IGN);
    write_body();

    uint16_t upstream = start_upstream(), proxy_port, tls_port, agents[AGENTS];
    pid_t nginx = start_nginx(script, "proxy", upstream, &proxy_port);
    start_nginx(script, "tls", upstream, &tls_port);

    /* Once it answers, if only to say that this is not TLS, its certificate is there. */
    cleanup(fclosep) FILE *probe = dial(tls_port);
    dprintf(fileno(probe), "GET / HTTP/1.0\r\n\r\n");
    await_line(probe, "HTTP/1.1 400");

    pid_t gateway = start_daemon(upstream, tls_port, agents);
    measure_latency(upstream, proxy_port, agents[0]);
    printf("gateway: peak resident MiB with %d streams at once, of %d agents\n", STREAMS, AGENTS);
    measure_streams("nginx's worker", first_child(nginx), "/v1/stream", &proxy_port, 1);
    measure_streams("gateway", gateway, "/plain/v1/stream", agents, AGENTS);
    measure_streams("gateway, upstream TLS", gateway, "/tls/v1/stream", agents, AGENTS);
    return 0;
}
