#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "gateway/stage.h"
#include "gateway/worker.h"

#define POST "POST /model/x HTTP/1.1\r\n"
#define CHUNKED POST "Transfer-Encoding: chunked\r\n\r\n"

TestSuite(bad_input, .init = gateway_stage_open, .fini = gateway_stage_close, .timeout = 120);

static char *repeat(const char *text, size_t count) {
    struct buffer all = {0};

    while (count--)
        buffer_add_text(&all, text);
    return all.bytes;
}

Test(bad_input, is_reported_as_a_fault_and_never_sent) {
    static const char *const cases[][2] = {
        {POST "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", "malformed-request"},
        {POST "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", "malformed-request"},
        {POST "Transfer-Encoding: gzip, chunked\r\n\r\n", "malformed-request"},
        {POST "Content-Length : 1\r\n\r\n", "malformed-request"},
        {POST "X-A: 1\rX-B: 2\r\n\r\n", "malformed-request"},
        {POST "X-HTTP-Method-Override: DELETE\r\n\r\n", "malformed-request"},
        {POST "Content-Type: a\r\nContent-Type: b\r\n\r\n", "malformed-request"},
        {POST "Content-Length: 14\r\n\r\n_method=DELETE", "malformed-request"},
        {"POST /model/x%0d%0aX-B:2 HTTP/1.1\r\n\r\n", "malformed-request"},
        {"POST /model/x y HTTP/1.1\r\n\r\n", "malformed-request"},
        {"GET http://127.0.0.1/model/x HTTP/1.1\r\n\r\n", "malformed-request"},
        {"GET /model/x HTTP/1.1\r\nContent-Length: 1\r\n\r\nx", "malformed-request"},
        {"HEAD /model/x HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n", "malformed-request"},
        {"TRACE /model/x HTTP/1.1\r\n\r\n", "malformed-request"},
        {"delete /model/x HTTP/1.1\r\n\r\n", "malformed-request"},
        {POST "Content-Encoding: identity\r\nContent-Encoding: gzip\r\nContent-Length: 1\r\n\r\nx", "compressed-body"},
        {"POST /small HTTP/1.1\r\nContent-Length: 17\r\n\r\n12345678901234567", "body-too-large"},
        {"POST /small HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n9\r\n123456789\r\n8\r\n12345678\r\n0\r\n\r\n",
         "body-too-large"},
        {"POST /small HTTP/1.1\r\nContent-Length: 17\r\nExpect: 100-continue\r\n\r\n", "body-too-large"},
        {POST "Content-Length: 18446744073709551614\r\n\r\n", "body-too-large"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(closep) int client = join(1);

        say(client, "%s", cases[i][0]);

        json_object *question = hear("request");
        cr_assert_str_eq(json_text(question, "fault") ?: "none", cases[i][1], "%s: %s", cases[i][0],
                         json_line(question));
        deny(question);
        assert_has(read_until(client, "\r\n\r\n"), "HTTP/1.1 403");
        cr_assert_neq(read_end(client), EAGAIN);
    }
    cr_assert(!has_input(stage.upstream));
    cr_assert_null(json_text(post(join(1), "/small", "", "1234567890123456"), "fault"));
}

Test(bad_input, that_is_not_http_ends_the_connection_unasked) {
    cleanup(freep) char *long_line = repeat("x", 40000), *crumbs = repeat("a=b; ", 3000);
    const char *const cases[][3] = {
        {CHUNKED "zz\r\n", "", ""},
        {CHUNKED "1\r\nab\r\n0\r\n\r\n", "", ""},
        {CHUNKED "-1\r\n", "", ""},
        {CHUNKED "fffffffffffffffff\r\n", "", ""},
        {POST "Content-Length: -1\r\n\r\n", "", ""},
        {POST "Content-Length: 1, 1\r\n\r\n", "", ""},
        {POST "no colon\r\n\r\n", "", ""},
        {"PRI * HTTP/2.0\r\n\r\n", "", ""},
        {"GET \r\n\r\n", "", ""},
        {POST "X: ", long_line, "\r\n\r\n"},
        {POST "Cookie: ", crumbs, "\r\n\r\n"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(closep) int client = join(1);

        say(client, "%s%s%s", cases[i][0], cases[i][1], cases[i][2]);
        cr_assert_neq(read_end(client), EAGAIN, "%s", cases[i][0]);
    }
    cr_assert_str_eq(json_text(post(join(1), "/model/sound", "", ""), "path"), "/sound");
}

Test(bad_input, chunks_are_joined_and_a_request_behind_them_is_judged_by_itself) {
    int client = join(1);

    say(client, CHUNKED "2;x=y\r\nab\r\n1\r\nc\r\n0\r\nX-Trailer: 1\r\n\r\nDELETE /model/y HTTP/1.1\r\n\r\n");
    allow(hear("request"));

    int upstream = pick_up();
    const char *sent = read_message(upstream);
    cr_assert_str_eq(strstr(sent, "Accept-Encoding"), "Accept-Encoding: identity\r\nContent-Length: 3\r\n\r\nabc");
    say(upstream, "HTTP/1.1 204 No Content\r\n\r\n");
    hear("result");
    cr_assert_str_eq(json_text(hear("request"), "method"), "DELETE");
    cr_assert(!has_input(upstream));
}

Test(bad_input, a_large_body_and_a_long_query_arrive_whole) {
    cleanup(freep) char *body = repeat("some words. ", 200000), *query = repeat("a&", 3000);
    cleanup(freep) char *target = format("/model/x?%s", query);

    allow(post(join(1), target, "", body));

    const char *sent = read_message(pick_up());
    cr_assert(strstr(sent, query) && text_equal(strstr(sent, "some"), body));
}

Test(bad_input, a_slow_client_uses_up_only_its_own_agents_memory) {
    int slow = join(1), second = join(1);

    add_listener(2, ROUTES);
    say(slow, POST "Expect: 100-continue\r\nContent-Length: %zu\r\n\r\n", (size_t)MAX_BODY_BYTES);
    read_until(slow, "100 Continue\r\n\r\n");
    cr_assert_str_eq(json_text(post(second, "/model/x", "", "x"), "fault"), "too-many-requests");
    cr_assert_null(json_text(post(join(2), "/model/x", "", "x"), "fault"));
    shutdown(slow, SHUT_WR);
    read_end(slow);
    cr_assert_null(json_text(post(join(1), "/model/x", "", "x"), "fault"));
}

Test(bad_input, a_flood_puts_only_a_few_questions_ahead_of_another_agent) {
    int clients[3 * MAX_QUESTIONS];
    json_object *question = NULL;

    add_listener(2, ROUTES);
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = join(1);
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        say(clients[i], POST "\r\n");
    for (int i = 0; i < MAX_QUESTIONS; i++)
        question = hear("request");
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        dial_listener(1);
    for (int i = 0; i < MAX_QUESTIONS; i++)
        hear("peer");
    cr_assert_eq(json_number(post(join(2), "/model/x", "", ""), "listener"), 2);
    deny(question);
    cr_assert_eq(json_number(hear("request"), "listener"), 1);
}

Test(bad_input, a_pattern_that_runs_away_refuses_and_delays_no_other_agent) {
    cleanup(freep) char *body = repeat("ab", 1 << 16);

    add_listener(2, "[{\"name\":\"model\",\"maxBody\":9999999,\"redact\":[{\"name\":\"x\",\"pattern\":\"(?=\\\\w*\\\\d)"
                    "\\\\w\"}]}]");

    int slow = join(2), other = join(1);
    say(slow, POST "Content-Length: %zu\r\n\r\n%s", strlen(body), body);
    cr_assert_eq(json_number(post(other, "/model/x", "", ""), "listener"), 1);
    cr_assert_str_eq(json_text(hear("request"), "fault"), "unredactable");
}

/* With a chunk's header that fills its buffer, libmicrohttpd asks to be run again without end. */
Test(bad_input, a_connection_that_keeps_the_server_busy_does_not_stop_the_others) {
    cleanup(freep) char *extension = repeat("x", 40000);
    int busy = join(1);

    say(busy, CHUNKED "2;%s", extension);
    for (int i = 0; i < 20; i++) {
        cleanup(closep) int client = join(1);

        deny(post(client, "/model/x", "", ""));
        assert_has(read_message(client), "HTTP/1.1 403");
    }
}

Test(bad_input, idle_connections_leave_descriptors_for_another_agent) {
    enum {
        DESCRIPTORS = 256
    };

    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS}), 0);
    add_listener(2, ROUTES);
    for (int i = 0; i < DESCRIPTORS / 4; i++)
        join(1);
    dial_listener(1);
    for (int i = 0; i < SURE_CLIENTS; i++) {
        json_object *question = post(join(2), "/model/x", "", "");

        cr_assert_eq(json_number(question, "listener"), 2);
        deny(question);
    }
}
