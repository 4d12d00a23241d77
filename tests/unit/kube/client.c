#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>

#include "base/clock.h"
#include "base/memory.h"
#include "kube/api/inbox.h"
#include "kube/scripted_api.h"

TestSuite(kube_client, .init = api_start, .fini = api_stop, .timeout = 120);

static struct {
    unsigned count;
    int status;
    char body[256], problem[512];
} replies;

static void on_reply(void *context, const struct kube_reply *reply) {
    (void)context;
    replies.count++;
    replies.status = reply->status;
    snprintf(replies.body, sizeof(replies.body), "%s", json_line(reply->body));
    snprintf(replies.problem, sizeof(replies.problem), "%s", reply->problem ?: "");
}

static struct kube_request *get(const char *path) {
    return kube_get(api.client, path, on_reply, NULL);
}

/* `problem` is a part of it, or NULL for none. */
static void expect_reply(int status, const char *problem) {
    api_await(replies.count);
    cr_assert_eq(take_value(replies.count, 0), 1);
    cr_assert_eq(replies.status, status, "%d: %s", replies.status, replies.problem);
    if (problem)
        assert_contains(replies.problem, problem);
    else
        cr_assert_str_empty(replies.problem);
}

static void expect_write(const char *start, const char *type, const char *body) {
    struct api_call *call = api_expect(start);

    assert_contains(call->text, type);
    cr_assert_str_eq(strstr(call->text, "\r\n\r\n") + 4, body);
    api_answer(call, "201 Created", "{'done':true}");
    expect_reply(201, NULL);
    cr_assert_str_eq(replies.body, "{\"done\":true}");
}

Test(kube_client, each_verb_has_its_method_type_and_body) {
    static const char text[] = "{\"metadata\":{\"uid\":\"u\",\"resourceVersion\":\"7\"}}";
    scoped_json *object = json_parse_object(text, strlen(text));

    kube_create(api.client, "/things", object, on_reply, NULL);
    expect_write("POST /things ", "Content-Type: application/json\r", text);
    kube_write(api.client, "PUT", "/things/a", object, on_reply, NULL);
    expect_write("PUT /things/a ", "Content-Type: application/json\r", text);
    kube_patch(api.client, "/things/a/status", object, on_reply, NULL);
    expect_write("PATCH /things/a/status ", "Content-Type: application/merge-patch+json\r", text);
    kube_delete(api.client, "/things/a", object, on_reply, NULL);
    expect_write("DELETE /things/a ", "Content-Type: application/json\r",
                 "{\"preconditions\":{\"uid\":\"u\",\"resourceVersion\":\"7\"}}");
    kube_delete(api.client, "/things/a", NULL, on_reply, NULL);
    expect_write("DELETE /things/a ", "Accept: application/json\r", "");
}

Test(kube_client, a_failure_that_may_have_had_an_effect_is_not_repeated) {
    get("/a");
    api_answer(api_expect("GET /a "), "409 Conflict", "{'message':'it was modified'}");
    expect_reply(KUBE_CONFLICT, "it was modified (HTTP 409)");
    get("/b");
    api_answer(api_expect("GET /b "), "503 Unavailable", "<html>");
    expect_reply(KUBE_UNAVAILABLE, "no reason");
    get("/c");
    api_hang_up(api_expect("GET /c "));
    expect_reply(KUBE_NO_ANSWER, "no answer from https://127.0.0.1");
    get("/d");
    api_answer(api_expect("GET /d "), "200 OK", "{'cut':");
    expect_reply(KUBE_NO_ANSWER, "not a JSON object");
}

Test(kube_client, a_busy_server_is_asked_again_no_sooner_than_it_says) {
    get("/a");
    struct api_call *call = api_expect("GET /a ");
    uint64_t refused_at = clock_boot();

    api_answer(call, "429 Too Many Requests\r\nRetry-After: 1", "{'message':'busy'}");
    call = api_expect("GET /a ");
    cr_assert_geq(clock_boot() - refused_at, SECOND);
    api_answer(call, "503 Unavailable\r\nRetry-After: 1", "later");
    api_answer(api_expect("GET /a "), "200 OK", "{}");
    expect_reply(200, NULL);
    cr_assert_str_eq(replies.body, "{}");
}

static struct api_call *expect_token(const char *token) {
    cleanup(freep) char *header = format("Authorization: Bearer %s\r", token);
    struct api_call *call = api_expect("GET /a ");

    assert_contains(call->text, header);
    return call;
}

Test(kube_client, a_token_is_followed_as_it_rotates) {
    get("/a");
    struct api_call *call = expect_token("first");

    api_write_token(" second\r\n");
    api_answer(call, "401 Unauthorized", "{}");
    api_answer(expect_token("second"), "401 Unauthorized", "{'message':'expired'}");
    expect_reply(KUBE_UNAUTHORIZED, "expired");

    api_write_token("");
    get("/a");
    api_answer(expect_token("second"), "200 OK", "{}");
    expect_reply(200, NULL);
}

Test(kube_client, repeats_come_to_an_end) {
    get("/a");
    for (int i = 0; i < 5; i++) {
        cleanup(freep) char *token = format("token%d", i);
        struct api_call *call = api_expect("GET /a ");

        api_write_token(token);
        api_answer(call, "401 Unauthorized", "{}");
    }
    expect_reply(KUBE_UNAUTHORIZED, "HTTP 401");
}

Test(kube_client, a_server_of_another_authority_never_sees_the_token) {
    api_trust_another();
    get("/a");
    expect_reply(KUBE_NO_ANSWER, "certificate");
    cr_assert_eq(api.requests, 0);
}

Test(kube_client, bad_access_is_refused_at_once, .init = cr_redirect_stderr) {
    struct kube_access plain = api.access, without_ca = api.access;
    struct kube_client *client = NULL;

    plain.server = "http://127.0.0.1:1";
    cr_assert_eq(kube_client_new(api.loop, &plain, &client), -EINVAL);
    without_ca.ca_file = "/no/such/file";
    cr_assert_eq(kube_client_new(api.loop, &without_ca, &client), -ENOENT);
    api_write_token("one\r\nX-Header: two");
    cr_assert_eq(kube_client_new(api.loop, &api.access, &client), -EINVAL);
    cr_assert_null(client);
}

Test(kube_client, silence_ends_a_request) {
    api.access.patience = 50 * MILLISECOND;
    api_reconnect();
    get("/a");
    expect_reply(KUBE_NO_ANSWER, "Timeout");
}

static void answer_with_size(size_t size) {
    get("/a");
    struct api_call *call = api_expect("GET /a ");

    api_begin(call, "200 OK");
    api_send_blanks(call, size - 2);
    api_send(call, "{}");
    api_end(call);
}

Test(kube_client, an_answer_has_a_largest_size) {
    answer_with_size(KUBE_MAX_ANSWER_MIB << 20);
    expect_reply(200, NULL);
    answer_with_size((KUBE_MAX_ANSWER_MIB << 20) + 1);
    expect_reply(KUBE_TOO_LARGE, "larger than 16 MiB");
}

Test(kube_client, a_cancelled_request_is_not_heard_of_again) {
    struct kube_request *running = get("/running");

    kube_cancel(get("/waiting"));
    struct api_call *call = api_expect("GET /running ");
    api_answer(call, "404 Not Found", "{}");
    kube_cancel(running);
    get("/last");
    api_answer(api_expect("GET /last "), "200 OK", "{}");
    expect_reply(200, NULL);
}

Test(kube_client, few_requests_run_and_a_bounded_number_wait) {
    struct api_call *call = NULL;

    for (int i = 0; i < KUBE_MAX_WAITING; i++)
        get(i < KUBE_MAX_RUNNING ? "/early" : i == KUBE_MAX_RUNNING ? "/next" : "/late");
    get("/refused");
    cr_assert_eq(replies.count, 0);
    expect_reply(KUBE_NO_ANSWER, "too many requests are waiting");

    for (int i = 0; i < KUBE_MAX_RUNNING; i++)
        call = api_expect("GET /early ");
    api_answer(call, "200 OK", "{}");
    api_expect("GET /next ");
    cr_assert_eq(api.requests, KUBE_MAX_RUNNING + 1);
}

Test(kube_client, past_a_burst_requests_are_paced) {
    const unsigned total = KUBE_BURST + KUBE_REQUESTS_PER_SECOND + 1;
    uint64_t started = clock_boot();

    for (unsigned i = 0; i < total; i++)
        get("/a");
    for (unsigned i = 0; i < total; i++)
        api_answer(api_expect("GET /a "), "200 OK", "{}");
    cr_assert_geq(clock_boot() - started, SECOND);
}

Test(kube_backoff, doubles_to_a_limit_and_is_spread) {
    static const struct {
        unsigned failures;
        uint64_t longest;
    } cases[] = {{1, SECOND / 2}, {2, SECOND}, {6, 16 * SECOND}, {7, 30 * SECOND}, {UINT32_MAX, 30 * SECOND}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        unsigned short_waits = 0;

        for (int draw = 0; draw < 200; draw++) {
            uint64_t wait = kube_backoff(cases[i].failures);

            cr_assert(wait > cases[i].longest / 2 && wait <= cases[i].longest);
            short_waits += wait < cases[i].longest / 4 * 3;
        }
        cr_assert(short_waits > 0 && short_waits < 200);
    }
}
