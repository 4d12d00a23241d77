/* The test plays the daemon, on a real socket and a made-up clock. */

#include <sys/socket.h>
#include <sys/un.h>

#include "top/fixture.h"
#include "top/sampler.h"

static char directory[] = "/tmp/agentmon-top-XXXXXX";
static struct sockaddr_un address = {.sun_family = AF_UNIX};
static struct model model;
static struct sampler sampler = {.source.socket_path = address.sun_path, .model = &model};

static void set_up(void) {
    cr_assert(mkdtemp(directory));
    snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket", directory);
}

static void tear_down(void) {
    sampler_release(&sampler);
    model_release(&model);
    unlink(address.sun_path);
    rmdir(directory);
}

TestSuite(sampler, .init = set_up, .fini = tear_down, .timeout = 120);

static int listen_with(int backlog) {
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);

    cr_assert_eq(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
    cr_assert_eq(listen(fd, backlog), 0);
    return fd;
}

static int answer(int listener, const char *command, const char *lines) {
    int fd = accept(listener, NULL, NULL);
    char request[256] = "";

    cr_assert(read(fd, request, sizeof(request) - 1) > 0);
    cr_assert(strstr(request, command), "asked %s", request);
    cr_assert(write(fd, lines, strlen(lines)) > 0);
    return fd;
}

/* Returns the connection of the feed. */
static int serve_round(int listener, uint64_t now) {
    sampler_step(&sampler, false, now);
    close(answer(listener, "status", "{\"item\":{\"kind\":\"agent\",\"name\":\"a\"}}\n{\"done\":{}}\n"));
    close(answer(listener, "alerts", "{\"done\":{}}\n"));
    int feed = answer(listener, "watch", "{\"item\":{\"type\":\"ready\"}}\n");
    sampler_step(&sampler, false, now);
    return feed;
}

Test(sampler, it_waits_for_a_daemon_and_marks_the_gap_of_a_restart) {
    sampler_step(&sampler, false, SECOND);
    cr_expect(strstr(model.trouble, "no daemon"));

    cleanup(closep) int listener = listen_with(8);
    int feed = serve_round(listener, 2 * SECOND);
    cr_expect_null(model.trouble);
    cr_expect_eq(json_object_array_length(model.roster.items), 1);
    close(feed);
    sampler_step(&sampler, false, 2 * SECOND);
    cr_expect_not_null(model.trouble);

    feed = serve_round(listener, 3 * SECOND);
    cr_expect_null(model.trouble);
    scoped_json *events = feed_snapshot(&model.feed);
    cr_assert_eq(json_object_array_length(events), 1);
    cr_expect_str_eq(json_text(json_object_array_get_idx(events, 0), "type"), "gap");
    close(feed);
}

Test(sampler, a_hung_daemon_with_a_full_queue_is_shown_and_not_waited_for) {
    int listener = listen_with(0);

    sampler_step(&sampler, false, SECOND);
    sampler_step(&sampler, false, 6 * SECOND);
    cr_expect_str_eq(model.trouble, "the daemon has not answered for 5s");
    close(listener);
}

Test(sampler, a_refused_request_is_answered_in_the_daemons_words) {
    cleanup(closep) int listener = listen_with(8);
    scoped_json *request = request_new("demote");

    sampler_send(&sampler, request, SECOND);
    close(answer(listener, "demote", "{\"error\":\"already in practice\",\"exit\":1}\n"));
    sampler_step(&sampler, false, SECOND);
    cr_expect_str_eq(model.answer, "already in practice");
    cr_expect(model.answer_is_error);
}
