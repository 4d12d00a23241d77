#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>

#include "base/clock.h"
#include "base/memory.h"
#include "kube/api/inbox.h"
#include "kube/api/watch.h"
#include "kube/scripted_api.h"

#define LIST "GET /api/v1/pods?limit=250 "
#define WATCH_FROM(version) "GET /api/v1/pods?watch=true&allowWatchBookmarks=true&resourceVersion=" #version "&"
#define POD(name, uid, version)                                                                                        \
    "{'metadata':{'namespace':'n','name':'" #name "','uid':'" #uid "','resourceVersion':'" #version "'}}"
#define PAGE(version, continuation, items)                                                                             \
    "{'metadata':{'resourceVersion':'" #version "','continue':'" continuation "'},'items':[" items "]}"
#define EVENT(type, object) "{'type':'" #type "','object':" object "}\n"
#define ERROR_EVENT(code) EVENT(ERROR, "{'kind':'Status','metadata':{},'message':'trouble','code':" #code "}")

static struct kube_watch *watch;
static char reports[512];

static void report(const char *sign, json_object *object) {
    size_t size = strlen(reports);

    cr_assert_str_eq(kube_metadata(object, "namespace"), "n");
    snprintf(reports + size, sizeof(reports) - size, "%s%s.%s ", sign, kube_metadata(object, "name"),
             kube_metadata(object, "uid"));
}

static void on_changed(void *context, json_object *object) {
    (void)context;
    report("+", object);
}

static void on_deleted(void *context, json_object *object) {
    (void)context;
    report("-", object);
}

static void on_listed(void *context) {
    (void)context;
    cr_assert_null(kube_watch_problem(watch));
    memcpy(strchr(reports, '\0'), "listed ", sizeof("listed "));
}

static void follow(struct kube_selection selection) {
    selection.resource = KUBE_PODS;
    watch = kube_watch_new(api.client, &selection, (struct kube_observer){on_changed, on_deleted, on_listed, NULL});
}

static void expect_reports(const char *expected) {
    api_await(strlen(reports) >= strlen(expected));
    cr_assert_str_eq(reports, expected);
    *reports = '\0';
}

static struct api_call *open_stream(const char *request) {
    struct api_call *call = api_expect(request);

    api_begin(call, "200 OK");
    return call;
}

/* Returns the stream that follows a list of a and b at version 10. */
static struct api_call *follow_two_pods(void) {
    follow((struct kube_selection){0});
    api_answer(api_expect(LIST), "200 OK", PAGE(10, "", POD(a, 1, 3) "," POD(b, 2, 4)));
    expect_reports("+a.1 +b.2 listed ");
    return open_stream(WATCH_FROM(10));
}

static void set_up(void) {
    cr_redirect_stderr();
    program_invocation_short_name = "agentmon";
    api_start();
}

static void tear_down(void) {
    kube_watch_free(watch);
    api_stop();
}

TestSuite(kube_watch, .init = set_up, .fini = tear_down, .timeout = 120);

Test(kube_watch, selectors_go_with_every_page_and_the_watch) {
#define PATH "GET /api/v1/namespaces/n/pods?"
#define SELECTORS "&labelSelector=x%2Fy%20in%20%28a%29&fieldSelector=spec.nodeName%3Dn1"
    follow((struct kube_selection){.namespace = "n", .labels = "x/y in (a)", .fields = "spec.nodeName=n1"});
    api_answer(api_expect(PATH "limit=250" SELECTORS " "), "200 OK", PAGE(10, "a+b", POD(a, 1, 3)));
    api_answer(api_expect(PATH "limit=250" SELECTORS "&continue=a%2Bb "), "200 OK", PAGE(10, "c", ""));
    struct api_call *last = api_expect(PATH "limit=250" SELECTORS "&continue=c ");
    cr_assert_not_null(kube_watch_problem(watch));
    api_answer(last, "200 OK", PAGE(10, "", POD(b, 2, 4)));
    expect_reports("+a.1 +b.2 listed ");
    api_expect(PATH "watch=true&allowWatchBookmarks=true&resourceVersion=10" SELECTORS "&timeoutSeconds=");
}

Test(kube_watch, events_are_reported_however_they_are_cut) {
    struct api_call *stream = follow_two_pods();

    api_send(stream, EVENT(MODIFIED, POD(a, 1, 11)) EVENT(DELETED, POD(stranger, 9, 12)) "{'type':'DEL");
    expect_reports("+a.1 ");
    api_send(stream, "ETED','object':" POD(b, 2, 13) "}\n" EVENT(ADDED, POD(c, 3, 14)));
    expect_reports("-b.2 +c.3 ");
}

Test(kube_watch, it_goes_on_from_the_last_bookmark_or_whole_event) {
    struct api_call *stream = follow_two_pods();

    api_send(stream, EVENT(BOOKMARK, "{'metadata':{'resourceVersion':'20'}}"));
    api_end(stream);
    stream = open_stream(WATCH_FROM(20));
    cr_assert_null(kube_watch_problem(watch));

    api_send(stream, EVENT(MODIFIED, POD(a, 1, 21)) "{'type':'DELETED','object':" POD(b, 2, 22));
    api_hang_up(stream);
    stream = api_expect(WATCH_FROM(21));
    expect_reports("+a.1 ");
    assert_contains(kube_watch_problem(watch), "cannot follow /api/v1/pods: no answer");
    api_begin(stream, "200 OK");
    api_await(!kube_watch_problem(watch));
}

Test(kube_watch, a_new_list_reports_only_what_was_missed) {
    struct api_call *stream = follow_two_pods();

    api_send(stream, EVENT(ADDED, POD(c, 3, 11)) EVENT(ADDED, POD(d, 4, 12)) ERROR_EVENT(410));
    expect_reports("+c.3 +d.4 ");
    api_answer(api_expect(LIST), "200 OK", PAGE(30, "", POD(a, 1, 3) "," POD(c, 5, 25) "," POD(d, 4, 26)));
    expect_reports("-c.3 +c.5 +d.4 -b.2 listed ");

    api_answer(api_expect(WATCH_FROM(30)), "410 Gone", "{}");
    api_answer(api_expect(LIST), "200 OK", "{'metadata':{'resourceVersion':'40'},'items':null}");
    expect_reports("-a.1 -d.4 -c.5 listed ");
}

Test(kube_watch, a_list_that_expires_halfway_deletes_nothing_and_starts_over) {
    api_send(follow_two_pods(), ERROR_EVENT(504));
    api_answer(api_expect(LIST), "200 OK", PAGE(20, "more", POD(a, 1, 3)));
    api_answer(api_expect("GET /api/v1/pods?limit=250&continue=more "), "410 Gone", "{}");
    api_answer(api_expect(LIST), "200 OK", PAGE(30, "", POD(b, 2, 4)));
    expect_reports("-a.1 listed ");
}

Test(kube_watch, other_errors_cost_no_list_and_are_logged_once) {
    api_send(follow_two_pods(), ERROR_EVENT(500));
    api_answer(api_expect(WATCH_FROM(10)), "403 Forbidden", "{'message':'not you'}");
    struct api_call *stream = api_expect(WATCH_FROM(10));
    assert_contains(kube_watch_problem(watch), "not you");
    api_begin(stream, "200 OK");
    api_await(!kube_watch_problem(watch));
    fflush(stderr);
    cr_assert_stderr_eq_str("agentmon: cannot follow /api/v1/pods: trouble; trying again\n"
                            "agentmon: following /api/v1/pods again\n");
}

Test(kube_watch, an_expiry_after_an_outage_is_no_failure_unless_it_comes_again) {
    api_send(follow_two_pods(), ERROR_EVENT(500));
    api_send(open_stream(WATCH_FROM(10)), ERROR_EVENT(410));
    api_answer(api_expect(LIST), "200 OK", PAGE(20, "", ""));
    api_answer(api_expect(WATCH_FROM(20)), "410 Gone", "{'message':'again'}");
    api_expect(LIST);
    fflush(stderr);
    cr_assert_stderr_eq_str("agentmon: cannot follow /api/v1/pods: trouble; trying again\n"
                            "agentmon: following /api/v1/pods again\n"
                            "agentmon: cannot follow /api/v1/pods: again (HTTP 410); trying again\n");
}

Test(kube_watch, what_cannot_be_read_is_not_taken_for_an_empty_list) {
    api_send(follow_two_pods(), EVENT(DELETED, "{'metadata':{'name':'a'}}"));
    api_answer(api_expect(LIST), "200 OK", "{'metadata':{'resourceVersion':'20'}}");
    api_answer(api_expect(LIST), "200 OK", PAGE(20, "", POD(a, 1, 3) "," POD(b, 2, 4)));
    expect_reports("listed ");
}

Test(kube_watch, a_server_that_ends_each_watch_at_once_is_not_hammered) {
    struct api_call *stream = follow_two_pods();
    uint64_t ended_at = clock_boot();

    api_end(stream);
    api_expect(WATCH_FROM(10));
    cr_assert_geq(clock_boot() - ended_at, 200 * MILLISECOND);
}

Test(kube_watch, a_silent_stream_is_replaced) {
    api.access.patience = SECOND;
    api_reconnect();
    follow_two_pods();
    api_expect(WATCH_FROM(10));
    cr_assert_null(kube_watch_problem(watch));
}

Test(kube_watch, pages_shrink_until_they_fit) {
    follow((struct kube_selection){0});
    struct api_call *call = api_expect(LIST);

    api_begin(call, "200 OK");
    api_send_blanks(call, (KUBE_MAX_ANSWER_MIB << 20) + 1);
    api_answer(api_expect("GET /api/v1/pods?limit=50 "), "200 OK", PAGE(10, "", POD(a, 1, 3)));
    expect_reports("+a.1 listed ");
}

Test(kube_watch, the_size_limit_is_for_an_event_and_not_for_the_stream) {
    struct api_call *stream = follow_two_pods();

    api_send_blanks(stream, KUBE_MAX_ANSWER_MIB << 19);
    api_send(stream, EVENT(MODIFIED, POD(a, 1, 11)));
    api_send_blanks(stream, KUBE_MAX_ANSWER_MIB << 19);
    api_send(stream, EVENT(MODIFIED, POD(b, 2, 12)));
    expect_reports("+a.1 +b.2 ");
    api_send_blanks(stream, (KUBE_MAX_ANSWER_MIB << 20) + 1);
    api_expect(LIST);
}

Test(kube_watch, one_odd_object_does_not_spoil_a_list) {
    static char opening[10000], closing[10000];

    memset(opening, '[', sizeof(opening) - 1);
    memset(closing, ']', sizeof(closing) - 1);
    cleanup(freep) char *page =
        format(PAGE(10, "", "{'spec':%s100000000000000000000%s,%s"), opening, closing, &POD(a, 1, 3)[1]);
    follow((struct kube_selection){0});
    api_answer(api_expect(LIST), "200 OK", page);
    expect_reports("+a.1 listed ");
}
