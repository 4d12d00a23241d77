#include <criterion/criterion.h>
#include <utlist.h>

#include "base/memory.h"
#include "base/text.h"
#include "metrics/page.h"
#include "record/scratch.h"

#define PROMTOOL "\"$(tests/rig/fetch prometheus)/usr/bin/promtool\""

static const char summary_text[] =
    "{\"diskFull\": true, \"reserveBytes\": 4096, "
    "\"ringUsed\": 5, \"ringSize\": 80, \"recordError\": null, \"configError\": \"bad\", \"lockdowns\": "
    "[{\"workspace\": \"b\"}], \"sinks\": ["
    "{\"name\": \"chat\", \"kind\": \"slack\", \"waiting\": 2, \"error\": \"500\", \"failingSeconds\": 9},"
    "{\"name\": \"\\\"\\\\\\n\", \"kind\": \"json\", \"waiting\": 0, \"error\": null, \"failingSeconds\": 0}]}";

static struct tally tally;
static struct tiers tiers;
static char *page;

static void release(void) {
    tally_release(&tally);
    free(page);
}

TestSuite(metrics_page, .fini = release);

static void write_page(const char *summary_json, uint64_t now) {
    scoped_json *summary = must(json_parse_object(summary_json, strlen(summary_json)));
    size_t size;

    free(page);
    FILE *out = must(open_memstream(&page, &size));
    page_write_process(out, true);
    page_write_sample(out, &tally, &(struct metrics_sample){&tiers, summary, 3, 1, now});
    fclose(out);
}

static void expect_line(const char *line) {
    cleanup(freep) char *whole = format("\nagentmon_%s\n", line);

    cr_expect(strstr(page, whole), "%s", line);
}

Test(metrics_page, counts_what_is_in_force) {
    struct agent agents[] = {{.workspace = "a", .tier = TIER_LIVE},
                             {.workspace = "a", .tier = TIER_LIVE},
                             {.workspace = "a", .tier = TIER_LEASHED, .waiting = true}};
    struct incident open = {.workspace = "a"}, acknowledged = {.workspace = "a", .acknowledged = true};
    struct hold lifted = {.workspace = "a", .tier = TIER_NONE}, held = {.workspace = "a", .hh.next = &lifted};

    for (size_t i = 0; i < COUNT_OF(agents); i++)
        DL_APPEND(tiers.agents, &agents[i]);
    DL_APPEND(tiers.incidents, &open);
    DL_APPEND(tiers.incidents, &acknowledged);
    tiers.holds = &held;
    write_page("{\"lockdowns\": [{\"workspace\": \"*\"}]}", 0);
    expect_line("lockdowns{workspace=\"*\"} 1");
    write_page(summary_text, 0);
    expect_line("agents{workspace=\"a\",tier=\"live\"} 2");
    expect_line("agents{workspace=\"a\",tier=\"leashed\"} 0");
    expect_line("holds{workspace=\"a\"} 1");
    expect_line("open_incidents{workspace=\"a\"} 1");
    expect_line("lockdowns{workspace=\"*\"} 0");
    expect_line("lockdowns{workspace=\"a\"} 0");
    expect_line("lockdowns{workspace=\"b\"} 1");
}

Test(metrics_page, tells_of_the_node_and_its_sinks) {
    write_page(summary_text, 0);
    expect_line("sink_waiting{sink=\"chat\",kind=\"slack\"} 2");
    expect_line("sink_failing{sink=\"chat\",kind=\"slack\"} 1");
    expect_line("sink_failing_seconds{sink=\"chat\",kind=\"slack\"} 9");
    expect_line("sink_failing{sink=\"\\\"\\\\\\n\",kind=\"json\"} 0");
    expect_line("ring_used_bytes 5");
    expect_line("record_failing 0");
    expect_line("record_disk_full 1");
    expect_line("record_reserve_bytes 4096");
    expect_line("config_refused 1");
    expect_line("config_reloads_total{result=\"applied\"} 3");
}

Test(metrics_page, counts_decisions_in_the_words_of_the_record) {
    struct workspace_tally *row = tally_of(&tally, "a", 0);

    tally_decision(row, &(struct event){.action = ACTION_CONNECT, .reason = REASON_LEARN});
    tally_decision(row, &(struct event){.action = ACTION_EXEC, .reason = REASON_UNLISTED});
    tally_decision(row, &(struct event){.action = ACTION_MAP, .reason = REASON_UNLISTED});
    tally_decision(row, &(struct event){.action = UINT8_MAX});
    write_page("{}", 0);
    expect_line("decisions_total{workspace=\"a\",action=\"connect\",verdict=\"allow\"} 1");
    expect_line("decisions_total{workspace=\"a\",action=\"connect\",verdict=\"deny\"} 0");
    expect_line("decisions_total{workspace=\"a\",action=\"exec\",verdict=\"deny\"} 2");
}

Test(metrics_page, workspaces_past_the_cap_share_a_row_until_idle_ones_make_room) {
    struct agent steady = {.workspace = "w0"};

    DL_APPEND(tiers.agents, &steady);
    for (int i = 0; i < MAX_TALLIED_WORKSPACES + 50; i++) {
        cleanup(freep) char *name = format("w%d", i);

        tally_of(&tally, name, 0)->unrecorded++;
    }
    write_page("{}", TALLY_KEPT - 1);
    expect_line("unrecorded_total{workspace=\"w99\"} 1");
    expect_line("unrecorded_total{workspace=\"(other)\"} 50");
    cr_expect_null(strstr(page, "w100"));

    write_page("{}", TALLY_KEPT);
    expect_line("unrecorded_total{workspace=\"w0\"} 1");
    cr_expect_null(strstr(page, "w99"));
    cr_expect_str_eq(tally_of(&tally, "late", TALLY_KEPT)->name, "late");
}

static void shell_on_page(const char *script) {
    write_page(summary_text, 0);
    setenv("PAGE", page, true);
    shell(script);
}

Test(metrics_page, promtool_accepts_it) {
    shell_on_page("printf %s \"$PAGE\" | " PROMTOOL " check metrics");
}

Test(metrics_page, the_manual_lists_exactly_its_metrics) {
    shell_on_page("names() { grep -o 'agentmon_[a-z_]*' | sort -u; }; [ \"$(printf %s \"$PAGE\" | names)\" = \"$(names "
                  "<docs/metrics.md)\" ]");
}

Test(metrics_page, has_every_metric_that_the_examples_name) {
    shell_on_page("names=$(grep -oh 'agentmon_[a-z_]*' deploy/monitoring/*) && for name in $names; do "
                  "printf %s \"$PAGE\" | grep -q \"^$name[{ ]\" || { echo no $name; exit 1; }; done");
}

Test(metrics_examples, the_rules_fire_on_trouble_alone) {
    shell(PROMTOOL " check rules deploy/monitoring/rules.yaml >/dev/null && " PROMTOOL
                   " test rules tests/unit/metrics/rules.yaml >/dev/null");
}

Test(metrics_examples, the_queries_of_the_dashboard_are_promql) {
    shell("rules=$(jq '{groups: [{name: \"d\", rules: [.panels[] | {record: \"p\\(.id)\", expr: .targets[].expr | "
          "gsub(\"[$]__rate_interval\"; \"1m\")}]}]}' deploy/monitoring/dashboard.json) && "
          "printf %s \"$rules\" | " PROMTOOL " check rules /dev/stdin | grep -q 'SUCCESS: [1-9]'");
}
