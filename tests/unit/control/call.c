#include "control/call.h"

#include <criterion/criterion.h>

#include "base/clock.h"
#include "control/checks.h"
#include "control/rows.h"

static struct call call;

static void end(void) {
    call_release(&call);
}

TestSuite(call, .fini = end);

static void expect_failed(bool passed, enum exit_code code, const char *words) {
    cr_assert_not(passed);
    cr_expect_eq(call.code, code);
    cr_expect(strstr(call.error, words), "%s", call.error);
}

Test(call, items_outlast_a_failure_and_the_last_failure_counts) {
    call.items = json_object_new_array();
    call_say(&call, "%d done", 1);
    call_fail(&call, EXIT_USAGE, "first");
    expect_failed(call_fail(&call, EXIT_NO, "second"), EXIT_NO, "second");
    cr_expect_str_eq(json_line(call.items), "[{\"message\":\"1 done\"}]");
}

Test(call, a_daemon_writes_items_as_lines) {
    cleanup(buffer_release) struct buffer lines = {0};

    call.lines = &lines;
    call_say(&call, "a");
    cr_expect_str_eq(lines.bytes, "{\"item\":{\"message\":\"a\"}}\n");
}

Test(call, good_and_absent_values_pass) {
    uint64_t duration = 0;

    cr_expect(check_tier(&call, NULL) && check_tier(&call, "live"));
    cr_expect(check_reason(&call, NULL) && check_reason(&call, "why") && check_lift_reason(&call, "why"));
    cr_expect(check_time_limit(&call, NULL, &duration) && duration == 0);
    cr_expect(check_time_limit(&call, "30d", &duration) && duration == 30 * DAY);
    cr_expect(check_found_once(&call, "a", "here", NULL));
    cr_expect_null(call.error);
}

Test(call, bad_values_fail_with_advice) {
    uint64_t duration;

    expect_failed(check_tier(&call, "wild"), EXIT_USAGE, "'wild' is not a tier");
    expect_failed(check_reason(&call, " \n"), EXIT_USAGE, "--reason is empty");
    expect_failed(check_lift_reason(&call, NULL), EXIT_USAGE, "needs --reason");
    expect_failed(check_time_limit(&call, "999ms", &duration), EXIT_USAGE, "not '999ms'");
    expect_failed(check_time_limit(&call, "31d", &duration), EXIT_USAGE, "not '31d'");
    expect_failed(check_found_once(&call, "a", NULL, NULL), EXIT_NO, "no agent or hold is named 'a'");
    expect_failed(check_found_once(&call, "a", "x", "y"), EXIT_USAGE, "say x/a or y/a");
}

Test(call, a_lockdown_is_of_one_workspace_or_of_all) {
    scoped_json *one = json_tokener_parse("{}"), *all = json_tokener_parse("{\"all\": true}");

    cr_expect(check_lockdown_scope(&call, one, "a") && check_lockdown_scope(&call, all, NULL));
    expect_failed(check_lockdown_scope(&call, one, NULL), EXIT_USAGE, "either");
    expect_failed(check_lockdown_scope(&call, all, "a"), EXIT_USAGE, "either");
}

static void expect_row(json_object *row, const char *expected) {
    cr_expect_str_eq(json_line(row), expected);
    json_object_put(row);
}

Test(rows, have_every_key_in_order) {
    expect_row(status_row("hold", "n", "s", "w", "practice", "live", NULL),
               "{\"kind\":\"hold\",\"name\":\"n\",\"workspace\":\"s\",\"workload\":\"w\",\"tier\":\"practice\","
               "\"granted\":\"live\",\"held\":null}");
    expect_row(lockdown_row("*", true, "b", "r", "t"),
               "{\"workspace\":\"*\",\"frozen\":true,\"by\":\"b\",\"reason\":\"r\",\"time\":\"t\"}");
    expect_row(credential_row(&(struct listed_credential){.name = "n", .state = "usable"}),
               "{\"name\":\"n\",\"state\":\"usable\",\"upstream\":null,\"workspaces\":null,\"expires\":null,"
               "\"revoked\":null,\"by\":null,\"reason\":null}");
}

Test(rows, a_revocation_counts_before_an_expiry) {
    scoped_json *expired = credential_row(&(struct listed_credential){.expires = SECOND, .state = "usable"});
    scoped_json *revoked = credential_row(&(struct listed_credential){.expires = SECOND, .is_revoked = true});

    cr_expect_str_eq(json_text(expired, "state"), "expired");
    cr_expect_str_eq(json_text(revoked, "state"), "revoked");
}
