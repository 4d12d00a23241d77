/* Real transfers to loopback peers, on a clock that the tests move. */

#include "alert/dispatcher.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <sys/socket.h>

#include "alert/peer.h"
#include "base/memory.h"
#include "record/scratch.h"
#include "store/outbox.h"

static struct peer peers[2];
static struct webhook_settings webhooks[2];
static struct alert_settings settings = {.webhooks = webhooks};
static struct dispatcher dispatcher;
static uint64_t now = HOUR;

static struct chain checkpoint(void *context) {
    (void)context;
    return (struct chain){812, "9f2c"};
}

static void configure(size_t count) {
    settings.webhook_count = count;
    dispatcher.origin = (struct origin){"n1", checkpoint, NULL};
    dispatcher_configure(&dispatcher, &settings);
}

static void enter(void) {
    cr_redirect_stderr();
    scratch_enter();
    for (size_t i = 0; i < COUNT_OF(peers); i++) {
        peers[i] = peer_open();
        webhooks[i].url = peers[i].url;
    }
    configure(1);
}

static void leave(void) {
    dispatcher_release(&dispatcher);
    scratch_leave();
}

TestSuite(dispatcher, .init = enter, .fini = leave);

static void post(int number, size_t agent_count) {
    static const struct notified_agent agents[] = {{"ann", "live", "leashed"}, {"bob", NULL, NULL}};
    cleanup(freep) char *id = format("id-%d", number);

    outbox_post(&dispatcher.outbox,
                &(struct notification){id, "n1", "team", "swarm", "exec /bin/nc", NULL, DAY, agents, agent_count}, now);
}

/* Whether a transfer is under way after so long. */
static bool sends_after(uint64_t time) {
    now += time;
    return dispatcher_run(&dispatcher, now);
}

/* Lets the peer of a sender answer, and takes in the result. */
static const char *answer(size_t peer, size_t sender, const char *status) {
    cr_assert(dispatcher.senders[sender].transfer);
    const char *request = peer_answer(&peers[peer], status);

    while (!dispatcher.senders[sender].transfer->ended)
        usleep(1000);
    sends_after(0);
    return request;
}

static void expect_sent(const char *part) {
    const char *request = answer(0, 0, "200 OK");

    cr_expect(strstr(request, part), "'%s' is not in: %s", part, request);
}

static struct sink_state state(void) {
    cleanup(freep) struct sink_state *states = dispatcher_states(&dispatcher, now);

    return states[0];
}

static void restart(void) {
    cleanup(store_closep) struct store *store = NULL;

    cr_assert_eq(store_open("state.db", &store), 0);
    store_put_outbox(store, &dispatcher.outbox);
    cr_assert_null(store_commit(store));
    dispatcher_release(&dispatcher);
    dispatcher = (struct dispatcher){0};
    configure(settings.webhook_count);
    cr_assert_eq(store_load_outbox(store, &dispatcher.outbox), 0);
}

Test(dispatcher, gathers_while_agents_join_and_then_sends_once) {
    post(1, 1);
    cr_assert_not(sends_after(GATHER_QUIET - 1));
    post(1, 2);
    cr_assert_not(sends_after(GATHER_QUIET - 1));
    post(1, 2);
    cr_assert(sends_after(1));
    cr_expect_not(outbox_find(&dispatcher.outbox, "id-1")->delivered);
    expect_sent("\"agents\":[\"ann\",\"bob\"]");
    cr_expect(outbox_find(&dispatcher.outbox, "id-1")->delivered);
    post(1, 1);
    cr_expect_not(sends_after(DAY));
}

Test(dispatcher, does_not_gather_for_ever) {
    for (unsigned second = 0; second < GATHER_MOST / SECOND; second++) {
        post(1, 1 + second % 2);
        cr_assert_eq(sends_after(SECOND), second + 1 == GATHER_MOST / SECOND);
    }
    expect_sent("id-1");
}

Test(dispatcher, backs_off_up_to_a_limit_and_says_why) {
    static const unsigned waits[] = {1, 2, 4, 8, 16, 30, 30};

    post(1, 1);
    sends_after(GATHER_QUIET);
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        answer(0, 0, "503 Busy");
        cr_assert_not(sends_after(waits[i] * SECOND - 1));
        cr_assert(sends_after(1));
    }
    cr_expect_str_eq(state().error, "the server answered 503");
    cr_expect(state().waiting == 1 && state().failing_for == 91 * SECOND && state().failures == 7);
    expect_sent("id-1");
    cr_expect(!state().error && state().waiting == 0 && state().sent == 1);
}

Test(dispatcher, honours_retry_after_even_across_a_reload) {
    post(1, 1);
    sends_after(GATHER_QUIET);
    answer(0, 0, "429 Slow\r\nRetry-After: 120");
    configure(1);
    cr_assert_not(sends_after(119 * SECOND));
    cr_assert(sends_after(SECOND));
    answer(0, 0, "429 Slow\r\nRetry-After: Fri, 01 Jan 2100 00:00:00 GMT");
    cr_assert_not(sends_after(HOUR - 1));
    cr_assert(sends_after(1));
    expect_sent("id-1");
}

Test(dispatcher, takes_a_redirect_for_a_failure) {
    cleanup(freep) char *status = format("307 Elsewhere\r\nLocation: %s", peers[1].url);

    post(1, 1);
    sends_after(GATHER_QUIET);
    answer(0, 0, status);
    cr_expect_str_eq(state().error, "the server answered 307");
}

Test(dispatcher, a_silent_sink_delays_no_other_and_can_be_removed) {
    configure(2);
    for (int i = 1; i <= 2; i++) {
        post(i, 1);
        sends_after(GATHER_QUIET);
        expect_sent(i == 1 ? "id-1" : "id-2");
    }
    cr_expect_not(outbox_find(&dispatcher.outbox, "id-1")->delivered);
    configure(1);
    cr_expect_not(sends_after(0));
    cr_expect(outbox_find(&dispatcher.outbox, "id-1")->delivered);
}

Test(dispatcher, a_new_sink_gets_what_waits_and_nothing_older) {
    post(1, 1);
    sends_after(GATHER_QUIET);
    expect_sent("id-1");
    post(2, 1);
    sends_after(GATHER_QUIET);
    answer(0, 0, "404 Typo");
    webhooks[0].url = peers[1].url;
    configure(1);
    sends_after(0);
    cr_expect(strstr(answer(1, 0, "200 OK"), "id-2"));
    cr_expect_not(sends_after(DAY));
}

Test(dispatcher, a_few_incidents_are_separate_and_a_flood_is_a_digest) {
    for (int i = 0; i < 5; i++)
        post(i, 1);
    sends_after(GATHER_QUIET);
    for (int i = 0; i < 5; i++)
        expect_sent("\"type\":\"incident\"");
    for (int i = 5; i < 305; i++)
        post(i, 1);
    sends_after(GATHER_QUIET);
    expect_sent("\"type\":\"digest\",\"summary\":\"250 alerts on n1\"");
    expect_sent("\"summary\":\"50 alerts on n1\"");
    cr_expect_not(sends_after(DAY));
}

Test(dispatcher, a_steady_stream_is_paced_and_nothing_is_lost) {
    for (int i = 0; i < 200; i++) {
        if (i < 180)
            post(i, 1);
        for (sends_after(SECOND); dispatcher.senders[0].transfer;)
            answer(0, 0, "200 OK");
    }
    cr_expect_eq(state().waiting, 0);
    cr_expect_leq(state().sent, 30);
}

Test(dispatcher, a_restart_keeps_what_waits_and_repeats_nothing) {
    configure(2);
    post(1, 2);
    sends_after(GATHER_QUIET);
    expect_sent("id-1");
    answer(1, 1, "500 Down");
    outbox_resolve(&dispatcher.outbox, "id-1");
    restart();
    sends_after(0);
    cr_expect_null(dispatcher.senders[0].transfer);
    cr_expect(strstr(answer(1, 1, "200 OK"), "\"id\":\"id-1\""));
    restart();
    cr_expect_null(dispatcher.outbox.entries);
}

Test(dispatcher, alertmanager_hears_again_each_minute_until_the_end) {
    webhooks[0].format = WEBHOOK_ALERTMANAGER;
    configure(1);
    post(1, 1);
    sends_after(GATHER_QUIET);
    expect_sent("POST /api/v2/alerts ");
    cr_assert_not(sends_after(MINUTE - 1));
    cr_assert(sends_after(1));
    expect_sent("\"incident\":\"id-1\"");

    outbox_resolve(&dispatcher.outbox, "id-1");
    restart();
    sends_after(0);
    const char *end = strstr(answer(0, 0, "200 OK"), "\"endsAt\":\"");
    char present[TIME_TEXT_SIZE];
    time_format(clock_wall() - MINUTE, present); /* by a clock that is behind the node's */
    cr_expect_leq(strncmp(end + strlen("\"endsAt\":\""), present, strlen(present)), 0);
    cr_expect_not(sends_after(DAY));
    outbox_mark_stored(&dispatcher.outbox);
    cr_expect_null(dispatcher.outbox.entries);
}

Test(dispatcher, an_acknowledgement_during_a_transfer_is_not_lost) {
    webhooks[0].format = WEBHOOK_ALERTMANAGER;
    configure(1);
    post(1, 1);
    sends_after(GATHER_QUIET);
    outbox_resolve(&dispatcher.outbox, "id-1");
    expect_sent("id-1");
    expect_sent("id-1");
    cr_expect_not(sends_after(DAY));
}

Test(dispatcher, gives_up_only_the_oldest_of_too_many_that_are_acknowledged) {
    for (int i = 0; i < 10002; i++)
        post(i, 1);
    for_each_entry (&dispatcher.outbox, entry)
        if (entry != dispatcher.outbox.entries)
            outbox_resolve(&dispatcher.outbox, entry->id);
    sends_after(0);
    expect_logged("gave up on sending alert id-1:");
    cr_expect_eq(state().waiting, 10001);
}

Test(dispatcher, a_new_mail_does_not_wait_out_the_failure_of_another) {
    cleanup(freep) char *server = format("smtp%s", peers[0].url + strlen("http"));
    char *to = "ann@example.org";

    settings.email = (struct email_settings){.server = server, .from = "a@example.org", .to = {&to, 1}};
    configure(0);
    shutdown(peers[0].fd, SHUT_RDWR);
    post(1, 1);
    now += SECOND / 2;
    post(2, 1);
    for (sends_after(GATHER_QUIET - SECOND / 2); sends_after(0);)
        usleep(1000);
    cr_expect_eq(state().failures, 1);
    cr_expect(sends_after(SECOND / 2));
}

Test(dispatcher, two_failing_mails_of_one_workspace_back_off) {
    cleanup(freep) char *server = format("smtp%s", peers[0].url + strlen("http"));
    char *to = "ann@example.org";

    settings.email = (struct email_settings){.server = server, .from = "a@example.org", .to = {&to, 1}};
    configure(0);
    shutdown(peers[0].fd, SHUT_RDWR);
    post(1, 1);
    post(2, 1);
    for (sends_after(GATHER_QUIET); sends_after(0) && state().failures < 2;)
        usleep(1000);
    cr_expect_eq(state().failures, 1);
    cr_expect(sends_after(SECOND));
}

Test(dispatcher, retry_after_binds_only_the_url_that_asked) {
    webhooks[0].name = "chat";
    configure(1);
    post(1, 1);
    sends_after(GATHER_QUIET);
    answer(0, 0, "429 Slow\r\nRetry-After: 120");
    webhooks[0].url = peers[1].url;
    configure(1);
    cr_assert(sends_after(0));
    cr_expect(strstr(answer(1, 0, "200 OK"), "id-1"));
}
