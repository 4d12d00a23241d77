#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <poll.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "metrics/http.h"
#include "node/health.h"

#define GET "GET /page?a=b HTTP/1.1\r\nHost: a\r\n\r\n"

static struct http *http;
static struct endpoint address;
static sd_event *loop;
static int holder;

static unsigned write_page(void *context, const char *path, FILE *body) {
    fprintf(body, "%s %s", path, gettid() == *(pid_t *)context ? "here" : "aside");
    return 200;
}

/* Until it listens, the socket only keeps other tests from being given the port. */
static int reserve_port(struct endpoint *ret) {
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    cr_assert_eq(bind(fd, (struct sockaddr *)&own, sizeof(own)), 0);
    getsockname(fd, (struct sockaddr *)&own, &(socklen_t){sizeof(own)});
    *ret = (struct endpoint){.address = {0, 0, IPV4_MAPPED_WORD, own.sin_addr.s_addr}, .port = ntohs(own.sin_port)};
    return fd;
}

static void set_up(void) {
    static pid_t own_thread;

    own_thread = gettid();
    holder = reserve_port(&address);
    http = http_new(write_page, &own_thread);
    cr_assert_geq(sd_event_new(&loop), 0);
}

static void tear_down(void) {
    http_free(http);
    sd_event_unref(loop);
}

TestSuite(metrics_http, .init = set_up, .fini = tear_down, .timeout = 120);

static void serve(void) {
    http_listen(http, &address);
    cr_assert_geq(http_serve_on(http, loop), 0);
}

static int call(const struct endpoint *to, const char *request) {
    struct sockaddr_in peer = {.sin_family = AF_INET, .sin_port = htons(to->port), .sin_addr = {to->address[3]}};
    cleanup(closep) int fd = socket(AF_INET, SOCK_STREAM, 0);

    if (connect(fd, (struct sockaddr *)&peer, sizeof(peer)) < 0)
        return -errno;
    cr_assert_eq(send(fd, request, strlen(request), MSG_NOSIGNAL), (ssize_t)strlen(request));
    return take_fd(fd);
}

static bool has_news(int fd) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

/* All that comes until the server closes. */
static const char *answer_to(int taken) {
    static char answer[1024];
    cleanup(closep) int fd = taken;
    ssize_t size = 0, more;

    cr_assert_geq(fd, 0);
    do {
        while (!has_news(fd))
            sd_event_run(loop, 1000);
        more = read(fd, answer + size, sizeof(answer) - 1 - size);
        size += more > 0 ? more : 0;
    } while (more > 0);
    answer[size] = '\0';
    return answer;
}

Test(metrics_http, answers_before_there_is_a_loop_and_hands_its_clients_over) {
    http_listen(http, &address);
    cr_assert_geq(http_serve_aside(http), 0);
    int slow = call(&address, "GET /slow HTTP/1.0\r\n");
    cr_expect(strstr(answer_to(call(&address, GET)), "\r\n\r\n/page aside"));

    cr_assert_geq(http_serve_on(http, loop), 0);
    cr_assert_eq(write(slow, "\r\n", 2), 2);
    cr_expect(strstr(answer_to(slow), "/slow here"));
}

Test(metrics_http, only_reads) {
    serve();
    cr_expect(text_after(answer_to(call(&address, "HEAD / HTTP/1.0\r\n\r\n")), "HTTP/1.1 200"));
    cr_expect(text_after(answer_to(call(&address, "POST / HTTP/1.0\r\nContent-Length: 9999\r\n\r\n")), "HTTP/1.1 405"));
    cr_expect_null(strstr(answer_to(call(&address, "nonsense\r\n\r\n")), "here"));
}

Test(metrics_http, idle_clients_keep_nobody_out) {
    int idle[3 * HTTP_MAX_CLIENTS];

    serve();
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        idle[i] = call(&address, "GET /");
    cr_expect(strstr(answer_to(call(&address, GET)), "/page here"));
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        cr_expect(has_news(idle[i]) == (i <= COUNT_OF(idle) - HTTP_MAX_CLIENTS), "client %zu", i);
}

Test(metrics_http, a_port_in_use_is_taken_once_it_is_free, .init = cr_redirect_stderr) {
    cr_assert_eq(listen(holder, 1), 0);
    serve();
    cr_assert(strstr(http_error(http), "in use"));
    shutdown(holder, SHUT_RDWR);
    while (http_error(http))
        sd_event_run(loop, UINT64_MAX);
    cr_expect(strstr(answer_to(call(&address, GET)), "/page here"));
}

Test(metrics_http, moves_and_stops) {
    struct endpoint another;

    reserve_port(&another);
    serve();
    cr_expect(strstr(answer_to(call(&address, GET)), "/page here"));
    http_listen(http, &another);
    cr_expect_eq(call(&address, GET), -ECONNREFUSED);
    cr_expect(strstr(answer_to(call(&another, GET)), "/page here"));
    http_listen(http, &(struct endpoint){0});
    cr_expect_eq(call(&another, GET), -ECONNREFUSED);
    cr_expect_null(http_error(http));
}

Test(metrics_health, gives_a_line_for_each_check_that_fails) {
    cleanup(health_release) struct health health = HEALTH_INITIAL;
    char text[64] = "";
    FILE *out = must(fmemopen(text, sizeof(text), "w"));

    health_set(&health, "start", "loading");
    health_set(&health, "record", "disk\nfull");
    health_set(&health, "start", NULL);
    cr_expect_not(health_report(&health, out));
    fclose(out);
    cr_expect_str_eq(text, "record: disk\\x0afull\n");
    health_set(&health, "record", NULL);
    cr_expect(health_report(&health, NULL));
}
