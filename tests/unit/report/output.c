#include <sys/stat.h>

#include "policy/support.h"
#include "record/scratch.h"
#include "report/story.h"

TestSuite(report_output, .init = story_begin, .fini = story_end);

#define HOSTILE "\\'><script>\\u001b\\u202e&lt;"

static void tell_hostile_story(void) {
    start_run(HOSTILE, "'" HOSTILE "':'" HOSTILE "','k':'" HOSTILE "'");
    of_run(
        "decision",
        "'action':'exec','verdict':'deny','target':'%1$s','arguments':['%1$s',null,7],'program':'%1$s','reason':'%1$s'",
        HOSTILE);
    decide("resolve", HOSTILE, HOSTILE, 1);
    decide(HOSTILE, HOSTILE, "deny", 1);
    of_run("tier", "'from':'%1$s','to':'%1$s','by':'%1$s','reason':'%1$s','incident':'%1$s','until':'%1$s'", HOSTILE);
    of_run("note", "'kind':'%1$s','text':'%1$s','origin':'%1$s','by':'%1$s','time':'%1$s'", HOSTILE);
    add_line("incident", "'workspace':'team','id':'%1$s','trigger':'%1$s','pattern':'%1$s','agents':['%1$s',{}]",
             HOSTILE);
    add_line("drill",
             "'policyHash':'%2$s','policy':'%1$s','tier':'%1$s','by':'%1$s','result':'%1$s','escapes':['%1$s']",
             HOSTILE, story_policy_hash);
}

static void expect_inert(const char *text) {
    expect_in(text, "&#34;&#62;&#60;script&#62;\\x1b\\xe2\\x80\\xae&#38;lt;");
    expect_in(text, "default-src 'none'");
    cr_expect(!strstr(text, "<script") && !strchr(text, '\x1b') &&
              !strstr(text, "\xe2\x80\xae")); /* NOLINT(misc-misleading-bidirectional) */
}

Test(report_output, all_text_of_the_record_stays_text) {
    tell_hostile_story();
    expect_inert(page("--workspace", "team", "--by", "k"));
    expect_inert(page("--workspace", "team", "--card"));
}

Test(report_output, the_policy_of_the_page_admits_its_style_sheet) {
    start_run("coder", "");
    page("coder");
    shell("hash=$(sed -z 's/.*<style>//; s/<.style>.*//' out | sha256sum | cut -c1-64 | tr a-f A-F | basenc -d "
          "--base16 | base64) &&"
          "grep -qF \"style-src 'sha256-$hash'\" out");
}

Test(report_output, the_card_names_no_tripwire) {
    start_run("coder", "");
    of_run("tier", "'from':'leashed','to':'practice','by':'kernel','reason':'tripwire: read /srv/decoy'");
    expect_in(page("coder"), "/srv/decoy");

    const char *card = page("coder", "--card");
    expect_in(card, "<bdi>tripwire</bdi>");
    cr_expect_null(strstr(card, "decoy"));
}

Test(report_output, a_broken_chain_or_a_changed_policy_is_told) {
    start_run("coder", "");
    decide("read", "/secret", "deny", 1);
    decide("read", "/other", "deny", 1);
    expect_at(json("coder"), "/chain/intact", "true");
    shell("echo '# more' | tee -a record/.policies/* >/dev/null");
    expect_in(value_at(json("coder"), "/policies/0/problem"), "does not have this hash");

    cr_expect_eq(report("--checkpoint", "9:0000000000000000000000000000000000000000000000000000000000000001"), EXIT_NO);
    expect_in(logged, "tail was cut");
    shell("sed -i s/secret/public/ record/*.jsonl");
    cr_expect_eq(report("--json"), EXIT_NO);
    expect_in(printed, "\"intact\":false");
    expect_in(logged, "jsonl:2: the line's hash");
}

Test(report_output, a_bundle_verifies_and_gives_the_same_report) {
    start_run("other", "");
    story_close_segment();
    start_run("coder", "");
    decide("read", "/secret", "deny", 1);
    cr_expect_eq(report("absent", "--bundle", "bundle"), EXIT_NO);
    shell("printf '{\"half' | tee -a record/*.jsonl >/dev/null");
    cr_assert_eq(report("coder", "--bundle", "bundle"), EXIT_DONE, "%s", logged);
    expect_in(logged, "of all workspaces");
    cr_expect_eq(report("coder", "--bundle", "bundle"), EXIT_USAGE);

    cr_expect_eq(console_run(&log_verify_command, (char *[]){"verify", "bundle", NULL}), EXIT_DONE, "%s", logged);
    expect_in(printed, "4 lines");
    cr_expect_eq(run_report((char *[]){"report", "coder", "--record", "bundle", "--json", "-o", "anew", NULL}),
                 EXIT_DONE);
    shell("grep -q model.test anew && test \"$(cut -d, -f4- anew)\" = \"$(cut -d, -f4- bundle/report.json)\"");
}

/* A bundle comes from someone else, who can put anything in it. */
Test(report_output, fields_of_the_wrong_shape_do_no_harm) {
    static const char *const types[] = {"agent", "decision", "decision", "tier",   "incident",
                                        "ack",   "note",     "drill",    "policy", "loss"};
    static const char *const keys[] = {"workspace", "agent",  "run",        "tags",      "event",     "action",
                                       "verdict",   "target", "name",       "arguments", "program",   "pid",
                                       "parentPid", "count",  "signal",     "id",        "earlierId", "agents",
                                       "to",        "policy", "policyHash", "escapes",   "time"};
    static const char *const values[] = {"null",
                                         "-1",
                                         "9223372036854775807",
                                         "true",
                                         "''",
                                         "'team'",
                                         "'start'",
                                         "'end'",
                                         "'exec'",
                                         "'connect'",
                                         "'deny'",
                                         "'allow'",
                                         "[null,[],'team']",
                                         "{'k':'v','n':null}",
                                         "'9999-12-31T00:00:00Z'"};

    start_run("team", "'k':'v'");
    add_line("incident", "'workspace':'team','id':'team','agents':['team']");
    for (int i = 0; i < 2000; i++) {
        cleanup(freep) char *fields = text_copy("'workspace':'team','agent':'team'");

        for (size_t j = 0; j < COUNT_OF(keys); j++)
            if (pick(3) == 0)
                free(take_value(fields, format("%s,'%s':%s", fields, keys[j], values[pick(COUNT_OF(values))])));
        add_line(types[pick(COUNT_OF(types))], "%s", fields);
    }
    char *scopes[][2] = {
        {"--by", "k"}, {"--since", "2024-10-04T00:10:00Z"}, {"--card", "team/team"}, {"--incident", "team"}};
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        unlink("out");
        cr_expect_leq(report("-o", "out", scopes[i][0], scopes[i][1]), EXIT_NO, "%s", logged);
        shell("tail -n 1 out | grep -q '</html>'");
    }
}

Test(report_output, the_page_is_private_and_follows_no_link) {
    struct stat info;

    start_run("coder", "");
    cr_assert_eq(symlink("elsewhere", "planted"), 0);
    cr_expect_eq(report("-o", "planted"), EXIT_NO);
    cr_expect_neq(access("elsewhere", F_OK), 0);
    cr_expect_eq(report("-o", "out"), EXIT_DONE);
    cr_expect(stat("out", &info) == 0 && (info.st_mode & ALLPERMS) == 0600);
    cr_expect_eq(report("--card", "--json"), EXIT_USAGE);
}
