/* The server and its clients share one thread here, so a server that waited for a client would hang the test. */

#include "control/server.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <sys/un.h>

#include "base/memory.h"
#include "base/text.h"
#include "control/client.h"
#include "record/scratch.h"

static const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "control.sock"};
static sd_event *loop;
static struct server *server;

static json_object *numbered(int64_t number) {
    json_object *item = json_object_new_object();

    json_set_number(item, "n", number);
    return item;
}

static void handle(void *context, struct connection *connection, json_object *request) {
    (void)context;
    if (text_equal(json_text(request, "command") ?: "", "watch")) {
        connection_watch(connection, (struct topic){json_number(request, "serial"), json_flag(request, "allowed")});
        return;
    }
    for (int64_t i = 0; i < json_number(request, "items"); i++)
        call_item(connection_call(connection), numbered(i));
    call_done(connection_call(connection), numbered(connection_peer(connection)->pid));
}

static void begin(void) {
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);

    scratch_enter();
    cr_assert(bind(fd, (const struct sockaddr *)&address, sizeof(address)) == 0 && listen(fd, 16) == 0);
    cr_assert(sd_event_new(&loop) >= 0 && server_start(loop, fd, handle, NULL, &server) == 0);
}

static void end(void) {
    server_stop(server);
    sd_event_unref(loop);
    scratch_leave();
}

TestSuite(server, .init = begin, .fini = end, .timeout = 120);

static void serve(void) {
    while (sd_event_run(loop, 0) > 0) {
    }
}

static int dial(void) {
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);

    cr_assert_eq(connect(fd, (const struct sockaddr *)&address, sizeof(address)), 0);
    return fd;
}

/* Stops early if the server hangs up. */
static void say(int fd, const char *text, size_t size) {
    for (ssize_t sent; size && (sent = send(fd, text, size, MSG_NOSIGNAL)) > 0; text += sent, size -= sent)
        serve();
}

static void expect_last_words(int fd, const char *part) {
    char answer[256] = "";

    serve();
    cr_assert_gt(read(fd, answer, sizeof(answer) - 1), 0);
    cr_expect(strstr(answer, part), "%s", answer);
    cr_expect(read(fd, answer, 1) == 0 || errno == ECONNRESET, "the server did not hang up");
}

static struct client *ask(const char *text) {
    scoped_json *request = json_tokener_parse(text);
    struct client *client = NULL;

    cr_assert_eq(client_open(address.sun_path, request, &client), 0);
    serve();
    return client;
}

/* The number under `key` in the client's next line, which must be of that kind. */
static int64_t receive(struct client *client, const char *kind, const char *key) {
    scoped_json *line = NULL;

    while (client_receive(client, 0, &line) == -EAGAIN)
        cr_assert_gt(sd_event_run(loop, 0), 0, "no line came");
    if (!json_object_object_get(json_field(line, kind, json_type_object), key))
        cr_assert_fail("no %s.%s in %s", kind, key, json_line(line));
    return json_number(json_field(line, kind, json_type_object), key);
}

static struct client *watch(int serial, bool allowed) {
    cleanup(freep) char *request =
        format("{\"command\":\"watch\",\"serial\":%d,\"allowed\":%s}", serial, allowed ? "true" : "false");
    struct client *client = ask(request);

    receive(client, "item", "type");
    return client;
}

static void publish(struct topic topic, int number) {
    cleanup(freep) char *item = format("{\"n\":%d,\"padding\":\"%1000s\"}", number, "");

    server_publish(server, topic, item, strlen(item));
    server_push(server);
}

Test(server, an_answer_larger_than_the_socket_holds_arrives_whole) {
    cleanup(client_closep) struct client *client = ask("{\"items\":30000}");
    int in_order = 0;

    for (int i = 0; i < 30000; i++)
        in_order += receive(client, "item", "n") == i;
    cr_expect_eq(in_order, 30000);
    cr_expect_eq(receive(client, "done", "n"), getpid());
}

Test(server, a_request_may_come_in_pieces_and_end_in_crlf) {
    cleanup(closep) int fd = dial();

    say(fd, "{", 1);
    say(fd, "}\r\n", 3);
    expect_last_words(fd, "{\"done\":");
}

Test(server, garbage_gets_one_line) {
    static const char *const requests[] = {"\n", "GET / HTTP/1.1\r\n\r\n", "[]\n", "{} {}\n", "\xff\xfe\n", "{}", ""};

    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        cleanup(closep) int fd = dial();

        say(fd, requests[i], strlen(requests[i]));
        shutdown(fd, SHUT_WR);
        expect_last_words(fd, "{\"error\":\"a request is one JSON object on one line\",\"exit\":2}\n");
    }
}

Test(server, a_request_may_be_as_long_as_the_limit_and_no_longer) {
    for (size_t size = MAX_REQUEST_BYTES; size <= MAX_REQUEST_BYTES + 1; size++) {
        cleanup(freep) char *request = memset(must(malloc(size + 1)), ' ', size);
        cleanup(closep) int fd = dial();

        request[0] = '{';
        request[size - 1] = '}';
        request[size] = '\n';
        say(fd, request, size + 1);
        expect_last_words(fd, size == MAX_REQUEST_BYTES ? "{\"done\":" : "longer than 16777216 bytes");
    }
}

Test(server, clients_that_stall_or_vanish_delay_no_one) {
    struct client *deaf = ask("{\"items\":30000}");
    cleanup(closep) int mute = dial();

    say(mute, "{", 1);
    client_close(ask("{\"items\":30000}"));
    cleanup(client_closep) struct client *client = ask("{}");
    cr_expect_eq(receive(client, "done", "n"), getpid());
    client_close(deaf);
}

Test(server, a_watcher_gets_only_what_it_asked_for) {
    struct client *all = watch(0, true), *refusals = watch(0, false), *one = watch(7, false);

    publish((struct topic){.serial = 7, .allowed = true}, 1);
    publish((struct topic){.serial = 8}, 2);
    publish((struct topic){0}, 3);
    publish((struct topic){.serial = 7}, 4);
    for (int n = 1; n <= 4; n++)
        cr_expect_eq(receive(all, "item", "n"), n);
    cr_expect_eq(receive(refusals, "item", "n"), 2);
    cr_expect_eq(receive(one, "item", "n"), 4);

    client_close(all);
    client_close(one);
    serve();
    cr_expect(server_wants(server, (struct topic){0}));
    client_close(refusals);
    serve();
    cr_expect_not(server_wants(server, (struct topic){0}));
}

Test(server, an_item_is_wanted_only_if_a_watcher_would_get_it) {
    struct client *one = watch(7, false), *other = watch(8, true);

    cr_expect(server_wants(server, (struct topic){.serial = 7}));
    cr_expect_not(server_wants(server, (struct topic){.serial = 7, .allowed = true}));
    cr_expect(server_wants(server, (struct topic){.serial = 8, .allowed = true}));
    cr_expect_not(server_wants(server, (struct topic){.serial = 9}));
    struct client *refusals = watch(0, false);
    cr_expect(server_wants(server, (struct topic){.serial = 9}));
    cr_expect(server_wants(server, (struct topic){0}));
    cr_expect_not(server_wants(server, (struct topic){.serial = 9, .allowed = true}));
    client_close(one);
    client_close(other);
    client_close(refusals);
}

Test(server, a_slow_watcher_is_told_at_each_gap_what_it_skipped_and_delays_no_one) {
    cleanup(client_closep) struct client *slow = watch(0, true), *quick = watch(0, true);
    int64_t published = 0, accounted = 0, gaps = 0;

    /* The slow one reads a line for every four that are published, and at last the rest. */
    while (accounted < 10000) {
        scoped_json *line = NULL;

        for (int i = 0; i < 4 && published < 10000; i++, published++) {
            publish((struct topic){0}, published);
            cr_assert_eq(receive(quick, "item", "n"), published);
        }
        serve();
        cr_assert_eq(client_receive(slow, 0, &line), 0);
        json_object *item = json_field(line, "item", json_type_object);
        if (text_equal(json_text(item, "type") ?: "", "skipped")) {
            accounted += json_number(item, "count");
            gaps++;
        } else {
            cr_assert_eq(json_number(item, "n"), accounted);
            accounted++;
        }
    }
    cr_expect_eq(accounted, published);
    cr_expect_gt(gaps, 0);
}
