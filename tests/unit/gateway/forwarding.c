#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "gateway/stage.h"

#define OK "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"
#define STREAM "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"

TestSuite(gateway, .init = gateway_stage_open, .fini = gateway_stage_close, .timeout = 120);

static void send_chunk(int fd, const char *text) {
    say(fd, "%zx\r\n%s\r\n", strlen(text), text);
}

/* Returns the upstream's end of a stream whose head has reached the client. */
static int open_stream(int client, json_object **ret_question) {
    allow_with_key(*ret_question = post(client, "/model/stream", "", "{}"));

    int upstream = pick_up();
    read_message(upstream);
    say(upstream, STREAM);
    assert_has(read_message(client), "text/event-stream");
    return upstream;
}

Test(gateway, what_was_judged_is_what_is_sent) {
    int client = join(1);
    json_object *question = post(client, "//model/x/../v1/%6dessages/a%20b?beta=true",
                                 "Authorization: Bearer mine\r\nX_Api_Key: mine\r\nX-Key: mine\r\nCookie: a=b\r\n"
                                 "Connection: keep-alive, X-Hop\r\nX-Hop: 1\r\nAccept-Encoding: br\r\nX-Empty:\r\n"
                                 "traceparent: 00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01\r\n",
                                 "{\"tools\":[{\"name\":\"search\"}],\"text\":\"as it was given.\"}");

    assert_has(json_line(question),
               "\"listener\":1,\"tools\":[\"search\"],\"route\":\"model\","
               "\"method\":\"POST\",\"path\":\"/v1/messages/a b\",\"query\":\"beta=true\",\"size\":55,");
    cr_assert_str_eq(json_text(question, "trace"), "0af7651916cd43dd8448eb211c80319c");
    cr_assert(!has_input(stage.upstream));
    allow_with_key(question);

    int upstream = pick_up();
    cleanup(freep) char *expected =
        format("POST /base/v1/messages/a%%20b?beta=true HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nx-key: Key " SECRET "\r\n"
               "X-Empty:\r\ntraceparent: 00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01\r\n"
               "Accept-Encoding: identity\r\nContent-Length: 55\r\n\r\n"
               "{\"tools\":[{\"name\":\"search\"}],\"text\":\"as it was given.\"}",
               stage.upstream_port);
    cr_assert_str_eq(read_message(upstream), expected);
    say(upstream, OK);
    assert_has(read_message(client), "\r\n\r\nhi");

    json_object *result = hear("result");
    assert_has(json_line(result), "\"status\":200,\"received\":2");
    cr_assert_null(json_text(result, "error"));
}

Test(gateway, a_refusal_is_a_403_that_a_model_can_read) {
    int client = join(1);

    deny(post(client, "/model/x", "", ""));

    const char *reply = read_message(client);
    assert_has(reply, "HTTP/1.1 403");
    assert_has(reply, "{\"type\":\"error\",\"error\":{\"type\":\"permission_error\",\"code\":\"unlisted-request\","
                      "\"message\":\"agentmon: Not \\\"this\\\".\",\"allowedAt\":\"live\"}}");
    cr_assert(!has_input(stage.upstream));
    cr_assert_str_eq(json_text(post(client, "/other", "", "x"), "route"), "other");
}

Test(gateway, a_stranger_is_not_heard) {
    int client = dial_listener(1);

    say(client, "GET /model/x HTTP/1.1\r\n\r\n");
    answer(hear("peer"), "admit", "\"ok\":false");
    cr_assert_neq(read_end(client), EAGAIN);
    cr_assert_str_eq(json_text(post(join(1), "/model/y", "", ""), "path"), "/y");
}

Test(gateway, connections_are_reused_and_redirects_are_not_followed) {
    static const char *const turns[][3] = {
        {"GET", "HTTP/1.1 103 Early\r\nLink: x\r\n\r\n" OK, "HTTP/1.1 200"},
        {"DELETE", "HTTP/1.1 204 No Content\r\nSet-Cookie: a=b\r\n\r\n", "HTTP/1.1 204"},
        {"GET", "HTTP/1.1 307 Moved\r\nLocation: /base/b\r\nContent-Length: 0\r\n\r\n", "Location: /model/b"},
        {"HEAD", "HTTP/1.1 200 OK\r\nContent-Length: 77\r\n\r\n", "Content-Length: 77"},
        {"PUT", OK, "HTTP/1.1 200"},
    };
    int client = join(1), upstream = -1;

    for (size_t i = 0; i < COUNT_OF(turns); i++) {
        say(client, "%s /model HTTP/1.1\r\n\r\n", turns[i][0]);
        allow(hear("request"));
        upstream = upstream < 0 ? pick_up() : upstream;
        cr_assert(text_after(text_after(read_message(upstream), turns[i][0]) ?: "", " /base HTTP/1.1"));
        say(upstream, "%s", turns[i][1]);

        const char *reply = text_equal(turns[i][0], "HEAD") ? read_until(client, "\r\n\r\n") : read_message(client);
        assert_has(reply, turns[i][2]);
        cr_assert(!strstr(reply, "Cookie") && !strstr(reply, "Link"));
        cr_assert_null(json_text(hear("result"), "error"));
    }
}

Test(gateway, a_connection_is_reused_after_a_reply_that_had_to_pause) {
    int client = join(1), upstream = -1;

    for (int size = 20000; size < 100000; size += 7001) {
        allow(post(client, "/model/x", "", ""));
        upstream = upstream < 0 ? pick_up() : upstream;
        read_message(upstream);
        say(upstream, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%*s", size, size, "");
        read_message(client);
        cr_assert_eq(json_number(hear("result"), "received"), size);
        cr_assert(!has_input(upstream), "closed after %d bytes", size);
    }
}

Test(gateway, proxy_variables_are_ignored) {
    cleanup(freep) char *proxy = format("http://127.0.0.1:%d", stage.upstream_port);

    setenv("http_proxy", proxy, 1);
    unsetenv("no_proxy");
    unsetenv("NO_PROXY");
    allow(post(join(1), "/model/x", "", ""));
    assert_has(read_message(pick_up()), "POST /base/x ");
}

Test(gateway, each_event_arrives_before_the_next_is_sent_and_no_echo_does) {
    json_object *question;
    int client = join(1), upstream = open_stream(client, &question);

    send_chunk(upstream, "data: k3y\n\n");
    read_until(client, "data: k3y\n\n\r\n");
    send_chunk(upstream, "data: k3y/of");
    read_until(client, "data: \r\n");
    send_chunk(upstream, "+the=upstream\n\n");
    read_until(client, STARS "\n\n\r\n");
    send_chunk(upstream, "k3y");
    send_chunk(upstream, "");
    read_until(client, "k3y\r\n0\r\n\r\n");
    cr_assert(json_flag(hear("result"), "scrubbed"));
}

Test(gateway, a_client_that_does_not_read_holds_the_upstream_back) {
    static char block[1 << 16];
    const size_t size = 64 << 20;
    size_t sent = 0, received = 0;
    int client = join(1);

    allow_with_key(post(client, "/model/large", "", ""));

    int upstream = pick_up();
    read_message(upstream);
    say(upstream, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n", size);
    read_until(client, "\r\n\r\n");
    for (bool reads = false; received < size;) {
        struct pollfd ends[] = {{upstream, sent < size ? POLLOUT : 0, 0}, {client, reads ? POLLIN : 0, 0}};

        if (poll(ends, 2, 200) == 0 && !reads) {
            cr_assert_lt(sent, size / 2); /* the kernel's buffers hold some MiB */
            reads = true;
        }
        if (ends[0].revents)
            sent += send(upstream, block, size - sent < sizeof(block) ? size - sent : sizeof(block), MSG_DONTWAIT);
        if (ends[1].revents) {
            ssize_t count = recv(client, block, sizeof(block), 0);

            cr_assert_gt(count, 0);
            received += count;
        }
    }
    cr_assert_eq(json_number(hear("result"), "received"), (int64_t)size);
}

Test(gateway, a_cut_ends_a_stream_at_both_ends) {
    json_object *question, *other_question;
    int client = join(1), upstream = open_stream(client, &question);
    int other = join(1), other_upstream = open_stream(other, &other_question);

    answer(question, "cut", "\"reason\":\"revoked\",\"message\":\"No more.\"");
    cr_assert_eq(read_end(client), ECONNRESET);
    cr_assert_eq(read_end(upstream), 0);
    cr_assert_str_eq(json_text(hear("result"), "error"), "cut");
    send_chunk(other_upstream, "data: still\n\n");
    read_until(other, "still");
}

Test(gateway, a_cut_does_not_wait_for_a_client_that_does_not_read) {
    static char block[1 << 16];
    json_object *question;
    int client = join(1), upstream = open_stream(client, &question);

    say(upstream, "fffffff\r\n");
    while (poll(&(struct pollfd){upstream, POLLOUT, 0}, 1, 200) > 0)
        send(upstream, block, sizeof(block), MSG_DONTWAIT);
    answer(question, "cut", "");
    cr_assert_str_eq(json_text(hear("result"), "error"), "cut");
    cr_assert_eq(read_end(client), ECONNRESET);
}

Test(gateway, a_cut_before_the_reply_is_a_refusal) {
    int client = join(1);
    json_object *question = post(client, "/model/x", "", "");

    allow(question);

    int upstream = pick_up();
    answer(question, "cut", "\"reason\":\"revoked\",\"message\":\"No more.\"");
    assert_has(read_message(client), "\"code\":\"revoked\"");
    cr_assert_neq(read_end(upstream), EAGAIN);
    cr_assert_str_eq(json_text(hear("result"), "error"), "cut");
}

Test(gateway, either_end_may_leave_a_stream) {
    json_object *question;
    int client = join(1), upstream = open_stream(client, &question);

    close(client);
    cr_assert_eq(read_end(upstream), 0);
    cr_assert_str_eq(json_text(hear("result"), "error"), "client-left");

    upstream = open_stream(client = join(1), &question);
    send_chunk(upstream, "data: last\n\n");
    close(upstream);
    read_until(client, "last\n\n\r\n");
    cr_assert_leq(recv(client, (char[8]){0}, 8, 0), 0, "a broken stream must not end like a whole one");
    cr_assert_str_eq(json_text(hear("result"), "error"), "upstream-failed");
}

Test(gateway, closing_a_listener_or_the_channel_ends_its_streams) {
    json_object *question;

    add_listener(2, ROUTES);
    int upstream = open_stream(join(1), &question), other = open_stream(join(2), &question);
    tell("{\"type\":\"close\",\"listener\":1}");
    cr_assert_eq(read_end(upstream), 0);
    hear("result");
    cr_assert(!has_input(other));
    shutdown(stage.channel, SHUT_RDWR);
    cr_assert_eq(read_end(other), 0);
}

Test(gateway, a_401_waits_for_the_daemon) {
    int client = join(1);

    allow_with_key(post(client, "/model/x", "", ""));

    int upstream = pick_up();
    read_message(upstream);
    say(upstream, "HTTP/1.1 401 No\r\nX-Bad: " SECRET "\r\nContent-Length: 23\r\n\r\nbad " SECRET);

    json_object *report = hear("answered");
    cr_assert_eq(json_number(report, "status"), 401);
    deny(post(join(1), "/model/meanwhile", "", ""));
    cr_assert(!has_input(client));
    answer(report, "proceed", "");

    const char *reply = read_message(client);
    assert_has(reply, "X-Bad: " STARS "\r\n");
    assert_has(reply, "\r\n\r\nbad " STARS);
}

Test(gateway, a_held_request_is_shown_as_it_is_then_sent) {
    int client = join(1);
    json_object *question = post(client, "/model/x?a=b", "X-A: 1\r\nAuthorization: x\r\n", "as it was given.");
    char shown[256] = "";

    answer(question, "hold", "");
    hear("held");
    cr_assert_gt(read(stage.attachment, shown, sizeof(shown) - 1), 0);
    cr_assert_str_eq(
        shown, "POST /x?a=b\r\nX-A: 1\r\nAccept-Encoding: identity\r\nContent-Length: 16\r\n\r\nas it was given.");
    cr_assert(fcntl(stage.attachment, F_GET_SEALS) & F_SEAL_WRITE);
    cr_assert(!has_input(stage.upstream));
    allow(question);
    cr_assert_str_eq(strstr(read_message(pick_up()), "X-A"), strstr(shown, "X-A"));
}

Test(gateway, a_held_request_ends_when_it_is_denied_or_its_client_leaves) {
    int client = join(1);
    json_object *question = post(client, "/model/x", "", "");

    answer(question, "hold", "");
    hear("held");
    deny(question);
    assert_has(read_message(client), "403");
    hear("result");

    answer(question = post(client, "/model/x", "", ""), "hold", "");
    hear("held");
    close(client);
    cr_assert_str_eq(json_text(hear("result"), "error"), "client-left");
    allow(question);
    post(join(1), "/model/x", "", "");
    cr_assert(!has_input(stage.upstream));
}

Test(gateway, an_upstream_that_fails_is_a_502) {
    int client = join(1);

    allow(post(client, "/model/x", "", ""));
    close(pick_up());

    const char *reply = read_message(client);
    assert_has(reply, "HTTP/1.1 502");
    assert_has(reply, "The upstream of route model failed");
    cr_assert_str_eq(json_text(hear("result"), "error"), "upstream-failed");
}

/* libcurl resolves both names by itself, to loopback. */
Test(gateway, only_localhost_may_lead_to_loopback) {
    cleanup(freep) char *name = format("\"upstream\":\"http://api.localhost:%d\"", stage.upstream_port);
    cleanup(freep) char *local = format("\"upstream\":\"http://localhost:%d\",\"simulated\":true", stage.upstream_port);
    int client = join(1);

    answer(post(client, "/model/x", "", ""), "allow", name);
    answer(hear("answered"), "proceed", "");
    assert_has(read_message(client), "\"code\":\"forbidden-address\"");
    cr_assert_str_eq(json_text(hear("result"), "error"), "forbidden-address");
    cr_assert(!has_input(stage.upstream));
    answer(post(client, "/model/x", "", ""), "allow", local);
    assert_has(read_message(pick_up()), "POST /x ");
}

Test(gateway, routes_can_be_replaced) {
    int client = join(1);

    tell("{\"type\":\"listen\",\"listener\":1,\"routes\":[{\"name\":\"new\",\"maxBody\":99,"
         "\"redact\":[{\"name\":\"ticket\",\"pattern\":\"T-\\\\d+\"}]}]}");
    deny(post(client, "/new/x", "", ""));
    read_message(client);
    assert_has(json_line(post(client, "/new/x", "", "see T-12")), "\"secrets\":[\"ticket\"]");

    allow(post(client = join(1), "/model/x", "", "unsearched"));
    assert_has(read_message(client), "502");
}

Test(gateway, only_a_body_that_servers_expect_shares_a_connection) {
    int client = join(1);

    say(client, "DELETE /model/x HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}");
    allow(hear("request"));
    assert_has(read_message(pick_up()), "Connection: close\r\nContent-Length: 2\r\n\r\n{}");
    allow(post(join(1), "/model/x", "", "{}"));
    cr_assert_null(strstr(read_message(pick_up()), "Connection"));

    say(join(1), "GET /model/x HTTP/1.1\r\nContent-Length: 0\r\n\r\n");
    cr_assert_null(json_text(hear("request"), "fault"));
}

Test(gateway, an_mcp_session_keeps_its_id) {
#define JWT "eyJhbGciOiJub25lIn0.e30.c2ln"
    json_object *question = post(join(1), "/model", "mcp-session-id: " JWT "\r\n", "{}");

    cr_assert(json_flag(question, "mcp"));
    allow(question);
    assert_has(read_message(pick_up()), "mcp-session-id: " JWT "\r\n");
    cr_assert_str_eq(json_text(post(join(1), "/model", "X-Other: " JWT "\r\n", "{}"), "fault"), "holds-secret");
    cr_assert_not(json_flag(post(join(1), "/model", "", "{}"), "mcp"));
}

Test(gateway, a_secret_comes_back_to_the_agent_that_sent_it_and_to_no_other) {
    static const char *const bodies[] = {"{\"model\":\"" AWS_KEY "\"}", "{\"model\":\"" JWT "\"}"};
    cleanup(freep) char *first = NULL;

    add_listener(2, ROUTES);
    for (int i = 0; i < 2; i++) {
        int client = join(1 + i);

        allow(post(client, "/model/v1/messages", "", bodies[i]));

        int upstream = pick_up();
        const char *sent = read_message(upstream);
        cr_assert(!strstr(sent, AWS_KEY) && !strstr(sent, JWT), "%s", sent);
        first = first ?: text_copy(strchr(sent, '{'));
        say(upstream, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n%s", strlen(first), first);
        assert_has(read_until(client, "\r\n0\r\n\r\n"), i == 0 ? bodies[0] : first);
        cr_assert_null(json_text(hear("result"), "error"));
    }
}

Test(gateway, a_key_in_the_header_that_the_credential_takes_is_dropped_and_not_refused) {
    add_listener(2, "[{\"name\":\"model\",\"maxBody\":9,\"credentialHeader\":\"x-key\"}]");
    cr_assert_null(json_text(post(join(2), "/model", "X-Key: " AWS_KEY "\r\n", ""), "fault"));
    cr_assert_not_null(json_text(post(join(1), "/model", "X-Key: " AWS_KEY "\r\n", ""), "fault"));
}
