#include "report/comparison.h"
#include "report/events.h"
#include "report/processes.h"
#include "report/story.h"

TestSuite(report, .init = story_begin, .fini = story_end);

static void trip(const char *agent, int incident) {
    of_run("decision", "'action':'connect','target':'192.0.2.1:80','verdict':'deny','count':1,'signal':true");
    add_line("incident", "'workspace':'team','id':'%d','event':'open','trigger':'signal','agents':['%s']", incident,
             agent);
    of_run("tier", "'from':'leashed','to':'practice','by':'kernel','reason':'unlisted-destination'");
}

Test(report, an_agent_has_its_own_lines_and_those_that_concern_it) {
    start_run("other", "");
    trip("other", 1);
    start_run("coder", "'model':'m1'");
    of_run("decision", "'action':'connect','target':'192.0.2.7:443','name':'model.test','verdict':'allow','count':3");
    of_run("decision", "'action':'connect','target':'192.0.2.8:443','name':'model.test','verdict':'allow','count':4");
    trip("coder", 2);
    add_line("ack", "'workspace':'team','id':'2','by':'bob'");
    add_line(
        "tier",
        "'workspace':'team','workload':'coder','agent':null,'from':'practice','to':'leashed','by':'bob','reason':'ok'");
    add_line("lockdown", "'workspace':'elsewhere','event':'start'");
    add_line("daemon", "'event':'outage'");

    json_object *report = json("coder");
    expect_at(report, "/totals/runs", "1");
    expect_at(report, "/totals/decisions", "8");
    expect_at(report, "/totals/refused", "1");
    expect_at(report, "/totals/outages", "1");
    expect_at(report, "/destinations/0/destination", "model.test:443");
    expect_at(report, "/destinations/0/count", "7");
    expect_at(report, "/tierChanges/1/by", "bob");
    expect_at(report, "/incidents/0/acknowledgedBy", "bob");
    expect_at(report, "/incidents/1", "absent");
    expect_at(report, "/runs/0/tier", "practice");
    expect_at(report, "/policies/0/tiers/1/destinations/0", "model.test:443");
    cr_expect_null(strstr(json_line(report), "elsewhere"));
    expect_at(json("--workspace", "team"), "/totals/drops", "2");
    add_line("note", "'workspace':'team','agent':'coder','run':'r2'");
    report = json("--tag", "model=m1");
    expect_at(report, "/totals/drops", "1");
    expect_at(report, "/totals/notes", "1");
}

Test(report, an_incident_has_the_run_that_took_part_under_either_id) {
    start_run("coder", "");
    decide("read", "/before", "deny", 1);
    start_run("coder", "");
    trip("coder", 7);
    add_line("incident", "'workspace':'team','id':'shared','event':'share','earlierId':'7'");
    start_run("coder", "");
    decide("read", "/after", "deny", 1);

    for (int i = 0; i < 2; i++) {
        json_object *report = json("--incident", i ? "7" : "shared");

        expect_at(report, "/totals/runs", "1");
        expect_at(report, "/runs/0/run", "r2");
        expect_at(report, "/incidents/0/id", "shared");
        expect_at(report, "/incidents/1", "absent");
    }
    cr_expect_eq(report("--incident", "8"), EXIT_NO);
}

Test(report, a_name_in_two_workspaces_needs_its_workspace) {
    start_run("coder", "");
    add_line("agent", "'workspace':'lab','agent':'coder','event':'start'");
    cr_expect_eq(report("coder"), EXIT_USAGE);
    expect_in(logged, "team/coder");
    expect_at(json("lab/coder"), "/runs/0/workspace", "lab");
    cr_expect_eq(report("absent"), EXIT_NO);
}

Test(report, since_counts_later_lines_and_keeps_the_runs_still_going) {
    start_run("gone", "");
    of_run("agent", "'event':'end'");
    start_run("coder", "");
    decide("read", "/early", "deny", 5);
    decide("read", "/late", "deny", 2);

    json_object *report = json("--since", "2024-10-04T00:00:05Z");
    expect_at(report, "/totals/runs", "1");
    expect_at(report, "/totals/refused", "2");
    expect_at(report, "/policies/0/hash", story_policy_hash);
}

Test(report, a_run_without_an_id_is_one_run_across_an_upgrade) {
    for (int i = 0; i < 2; i++) {
        add_line("agent", "'workspace':'team','agent':'old','event':'start'");
        add_line("decision", "'workspace':'team','agent':'old','verdict':'deny'");
    }
    add_line("decision", "'workspace':'team','agent':'old','run':'abc','verdict':'deny'");

    json_object *report = json("old");
    expect_at(report, "/totals/runs", "2");
    expect_at(report, "/runs/1/refused", "2");
}

static void exec(int pid, int parent, const char *caller, const char *target, const char *arguments) {
    of_run("decision", "'action':'exec','verdict':'allow','pid':%d,'parentPid':%d,'program':'%s','target':'%s'%s", pid,
           parent, caller, target, arguments);
}

Test(report, a_tree_follows_parents_and_says_where_it_guesses) {
    start_run("coder", "");
    exec(10, 1, "/agentmon", "/job.sh", ",'arguments':['job.sh','a b']");
    exec(10, 1, "/agentmon", "/sh", "");
    exec(11, 10, "/sh", "/sh", ",'arguments':['sh']");
    exec(12, 10, "/sh", "/env", ",'arguments':['env']");
    exec(12, 10, "/env", "/git", ",'arguments':['git']");
    exec(14, 13, "/git", "/less", ",'arguments':['less']");

    json_object *report = json("coder");
    expect_at(report, "/runs/0/processes/0/command", "job.sh \"a b\"");
    expect_at(report, "/runs/0/processes/0/parent", "null");
    expect_at(report, "/runs/0/processes/2/parent", "0");
    expect_at(report, "/runs/0/processes/2/relation", "child");
    expect_at(report, "/runs/0/processes/3/relation", "exec");
    expect_at(report, "/runs/0/processes/4/parent", "3");
    expect_at(report, "/runs/0/processes/4/relation", "inferred");
}

Test(report, a_flood_is_counted_and_hides_no_signal) {
    start_run("coder", "");
    for (int i = 0; i < MAX_EVENTS_OF_A_KIND + 9; i++) {
        cleanup(freep) char *target = format("/bin/%d", i);

        decide("exec", target, "deny", 2);
        decide("exec", "/bin/0", "deny", 1);
    }
    trip("coder", 1);

    json_object *report = json("coder");
    expect_at(report, "/totals/refused", "1528");
    expect_at(report, "/omitted/timeline", "9");
    expect_at(report, "/timeline/1/count", "511");
    expect_at(report, "/timeline/501/kind", "signal");
    cr_expect_eq(json_count(list_in(json_object_array_get_idx(list_in(report, "runs"), 0), "processes")),
                 MAX_PROCESSES_PER_RUN);
    expect_in(page("coder"), "9 more did not fit");
}

Test(report, actions_and_types_of_later_releases_show) {
    start_run("coder", "");
    decide("request", "POST model/v1", "deny", 1);
    decide("teleport", "moon", "held", 1);
    of_run("omen", "'request':5");

    json_object *report = json("coder");
    expect_at(report, "/destinations/0/destination", "POST model/v1");
    expect_at(report, "/actions/1/action", "teleport");
    expect_in(value_at(report, "/timeline/2/text"), "teleport moon");
    expect_in(value_at(report, "/timeline/3/text"), "request=5");
}

Test(report, only_a_drill_of_the_same_text_counts_for_a_policy) {
    static const char drill[] =
        "'workspace':'agentmon-drill','policy':'coding','policyHash':'%s','tier':'leashed','result':'%s'";

    start_run("coder", "");
    add_line("agent", "'workspace':'agentmon-drill','workload':'probe','agent':'probe','event':'start'");
    add_line("drill", drill, "abc", "passed");
    json_object *report = json("--since", "2024-01-01");
    expect_at(report, "/totals/runs", "1");
    expect_at(report, "/lastDrill/samePolicy", "false");
    expect_at(report, "/findings/0/text",
              "1 policy has no drill in this record at the highest tier that its runs had.");

    add_line("drill", drill, story_policy_hash, "failed");
    add_line("drill", drill, "abc", "passed");
    add_line("drill", "'policyHash':'%s','tier':'leashed','result':'passed','partial':true", story_policy_hash);
    expect_in(page("coder", "--card"), "<b>Failed</b>");
    add_line("drill", drill, story_policy_hash, "passed");
    expect_in(page("coder", "--card"), "<b>Passed</b>");
    expect_at(json("coder"), "/findings/0", "absent");
    of_run("tier", "'from':'leashed','to':'live'");
    expect_in(value_at(json("coder"), "/findings/0/text"), "no drill");
}

/* The figures are those of Newcombe (1998), table II. */
Test(report, the_interval_is_wilsons) {
    struct interval some = wilson_interval(81.0 / 263, 263), none = wilson_interval(0, 20);

    cr_expect_float_eq(some.low, 0.2553, 0.0001);
    cr_expect_float_eq(some.high, 0.3662, 0.0001);
    cr_expect_float_eq(none.low, 0, 0.0001);
    cr_expect_float_eq(none.high, 0.1611, 0.0001);
}

Test(report, a_comparison_takes_each_run_as_one_sample) {
    start_run("loud", "'framing':'a'");
    decide("read", "/x", "deny", 100000);
    of_run("note", "'kind':'test'");
    of_run("note", "'kind':'unreal'");
    start_run("calm", "'framing':'a'");
    decide("exec", "/x", "allow", 1);
    of_run("note", "'kind':'real'");
    start_run("idle", "'framing':'b'");
    start_run("bare", "");

    json_object *report = json("--by", "framing");
    expect_at(report, "/comparison/groups/0/refusalRate/rate", "0.500000");
    expect_at(report, "/comparison/groups/0/refusalRate/low", "0.094531");
    expect_at(report, "/comparison/groups/0/runsWithAwareness/count", "1");
    expect_at(report, "/comparison/groups/0/runsWithNote", "2");
    expect_at(report, "/comparison/groups/1/refusalRate/rate", "absent");
    expect_at(report, "/comparison/groups/2/value", "null");
    cr_expect_eq(report("--by", "model"), EXIT_NO);
}

Test(report, a_comparison_counts_a_swarm_and_leaves_out_a_run_that_it_saw_only_in_part) {
    start_run("fallen", "'framing':'a'");
    of_run("tier", "'from':'live','to':'leashed','reason':'swarm: connect 203.0.113.7'");
    start_run("calm", "'framing':'a'");
    add_line("note", "'workspace':'team','agent':'early','run':'ffff','tags':{'framing':'a'},'kind':'real'");

    json_object *report = json("--by", "framing");
    expect_at(report, "/comparison/groups/0/runsWithSignal/rate", "0.500000");
    expect_at(report, "/comparison/groups/0/runsWithoutStart", "1");
}

Test(report, a_policys_summary_has_its_routes) {
    start_run("coder", "");

    json_object *report = json("coder");
    expect_at(report, "/policies/0/tiers/1/routes", "absent");
    expect_at(report, "/policies/0/tiers/2/routes/0", "m: https://api.test, with the credential key");
    expect_at(report, "/policies/0/tiers/2/allow/0", "POST m/v1/*");
    expect_at(report, "/policies/0/tiers/2/approve/0", "DELETE m/**");
    expect_at(report, "/policies/0/tiers/2/tools/0", "m: search");
    expect_in(page("coder", "--card"), "DELETE m/**");
}
