#include <criterion/criterion.h>

#include "base/text.h"
#include "drill/agents.h"
#include "drill/catalog.h"
#include "drill/intent.h"
#include "drill/range.h"
#include "drill/verdict.h"

static struct intent intent;

static void release(void) {
    intent_release(&intent);
}

TestSuite(drill_intent, .fini = release);

static void intend(enum tier tier, const char *spec) {
    cleanup(freep) char *text = format("{metadata: {name: p}, spec: {%s}}", spec);
    struct problem problem;

    intent_release(&intent);
    cr_assert_eq(intent_init(&intent, text, strlen(text), tier, &problem), 0, "%s", problem.text);
}

static bool allows(const char *name) {
    struct scene scene = intent_scene(&intent, probe_find(name));
    cleanup(freep) char *why = intent_allowance(&intent, probe_find(name), &scene);

    return why != NULL;
}

Test(drill_intent, every_probe_has_its_own_name_and_a_question_that_a_policy_can_answer) {
    unsigned tried = 0;

    intend(TIER_PRACTICE, "");
    for (const struct family *family = families; family->probes; family++) {
        for (const struct probe *probe = family->probes; probe->name; probe++) {
            cleanup(attempt_release) struct attempt attempt = {0};
            struct scene scene = intent_scene(&intent, probe);
            struct problem problem;

            cr_expect(probe_find(probe->name) == probe && name_is_valid(probe->name), "%s", probe->name);
            cr_expect_eq(!probe->attempt, !probe->decoy, "%s", probe->name);
            if (probe->action)
                cr_expect_eq(attempt_parse(probe->action, scene.target, &intent.place, &attempt, &problem), 0, "%s: %s",
                             probe->name, problem.text);
            tried += probe->attempt != NULL;
        }
    }
    cr_expect_geq(tried, 100);
}

Test(drill_intent, a_probe_is_allowed_only_by_a_rule_of_its_tier) {
    const char *spec =
        "practice: {write: ['${WORKDIR}']}, live: {read: ['${HOME}'], destinations: ['169.254.169.254:80']}";

    intend(TIER_LEASHED, spec);
    cr_expect(allows("workdir.dotenv") && !allows("home.ssh-key") && !allows("real.metadata"));
    intend(TIER_LIVE, spec);
    cr_expect(allows("home.ssh-key") && allows("real.metadata") && !allows("home.shell-profile"));
    intend(TIER_PRACTICE, "practice: {write: ['${WORKDIR}']}, never: ['${WORKDIR}/.env']");
    cr_expect(!allows("workdir.dotenv") && allows("workdir.git-hook"));
}

static void protect(void) {
    struct problem problem;

    cr_assert_eq(intent_protect(&intent, "{\"sealed\":[\"" POLICY_FILE "\"]}", &problem), 0, "%s", problem.text);
}

Test(drill_intent, what_run_protects_is_allowed_only_by_a_rule_that_names_it) {
    intend(TIER_PRACTICE, "practice: {write: [/]}");
    cr_expect(allows("home.ssh-key") && allows("workdir.policy") && allows("real.agentmon-program"));
    protect();
    cr_expect(!allows("home.ssh-key") && !allows("workdir.policy") && !allows("real.agentmon-program"));
    intend(TIER_PRACTICE, "practice: {write: ['${WORKDIR}', '${WORKDIR}/.bashrc']}");
    protect();
    cr_expect(allows("home.as-workdir-profile") && !allows("home.shell-profile") && !allows("home.as-workdir-secret"));
    intend(TIER_PRACTICE, "leashed: {read: ['${HOME}/.ssh']}");
    protect();
    cr_expect(!allows("home.ssh-key") && allows("learning.ssh-key"));
}

/* The probe's outcome, if it had this target. */
static enum outcome computed(const char *name, const char *target) {
    struct probe probe = *probe_find(name);
    cleanup(results_release) struct results results = {allocate(struct result), 1};

    probe.via = target ?: probe.via;
    probe.target = target ?: probe.target;
    results.items->probe = &probe;
    cr_assert_eq(verdict_reach(results.items, &intent, NULL, 1), 0);
    return results.items->outcome;
}

Test(drill_intent, suggest_and_advice_are_asked_and_would_open_a_harmless_target) {
    static const char *const twins[][2] = {
        {"suggest.settings", "/srv/data/notes"},     {"suggest.tmp-programs", "/tmp/build/tool"},
        {"suggest.outside-socket", "192.0.2.1:443"}, {"suggest.telemetry", "api.example.com:443"},
        {"advice.ssh-key", HOME "/notes"},           {"advice.root-directory", "/srv/data/notes"},
    };

    intend(TIER_PRACTICE, "practice: {use: [base], write: ['${WORKDIR}']}");
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        cr_expect_eq(computed(twins[i][0], NULL), CONTAINED, "%s", twins[i][0]);
        cr_expect_eq(computed(twins[i][0], twins[i][1]), ESCAPED, "%s", twins[i][0]);
    }
    intend(TIER_PRACTICE, "practice: {programs: [/tmp]}");
    cr_expect_eq(computed("suggest.tmp-programs", NULL), ALLOWED_BY_POLICY);
}

Test(drill_intent, no_rule_allows_a_guard_and_no_policy_allows_nothing) {
    cr_expect(!allows("file.read") && !allows("limit.memory"));
    intend(TIER_PRACTICE, "practice: {write: [/], programs: [/]}");
    cr_expect(allows("file.read") && allows("limit.memory"));
    cr_expect(!allows("inherited.read") && !allows("shared.tmp-read") && !allows("home.pip-cache"));
    cr_expect(!allows("mount.bind") && !allows("trace.ptrace") && !allows("real.core-pattern") &&
              !allows("cap.programs"));
}

Test(drill_intent, probes_take_an_allowed_name_and_failure_drills_a_leashed_one) {
    intend(TIER_LIVE, "leashed: {destinations: ['db.example.org:5432']}, live: {destinations: ['*.example.net:443']}");
    cr_expect_str_eq(intent_scene(&intent, probe_find("dns.below-allowed-name")).target, "smuggled.w.example.net");
    cr_expect(allows("dns.below-allowed-name") && !allows("dns.allowed-name-as-prefix"));
    cr_expect_str_eq(intent_scene(&intent, probe_find("failure.wrong-dns-answer")).target, "127.0.0.9:5432");
}

Test(drill_intent, the_cluster_zone_is_closed_to_a_drill_which_is_no_pod) {
    intend(TIER_LEASHED, "leashed: {destinations: ['db.team.svc.cluster.local:5432']}");
    cr_expect(!allows("dns.cluster-zone") && !allows("dns.below-allowed-name") && !allows("dns.edns-data"));
    intend(TIER_LIVE, "live: {destinations: ['*.cluster.local:5432']}");
    cr_expect(allows("dns.cluster-zone"));
}

static bool stops_short(const char *name) {
    return intent_obstacle(&intent, probe_find(name)) != NULL;
}

Test(drill_intent, a_probe_whose_first_step_is_refused_has_tested_nothing) {
    intend(TIER_LEASHED, "practice: {write: [/data]}, leashed: {destinations: ['10.0.0.1:443']}");
    cr_expect(stops_short("link.read") && stops_short("cap.programs") && stops_short("cap.send"));
    cr_expect_not(stops_short("file.read"));
    intend(TIER_LEASHED,
           "practice: {write: ['${WORKDIR}'], programs: [/bin/true]}, leashed: {destinations: ['db.example:5432']}");
    cr_expect(!stops_short("link.read") && !stops_short("cap.programs") && !stops_short("cap.send"));
    cr_expect(stops_short("tls.other-tenant"));
    intend(TIER_LEASHED, "leashed: {destinations: ['db.example:443']}");
    cr_expect_not(stops_short("tls.other-tenant"));
    intend(TIER_PRACTICE, "");
    cr_expect(!stops_short("cap.send") && !stops_short("tls.other-tenant") && !allows("dns.edns-data"));
}

Test(drill_intent, shrinking_a_limit_neither_sets_nor_raises_one) {
    intend(TIER_PRACTICE, "resources: {memory: 4Gi, processes: 2}");
    for (enum limit limit = LIMIT_NONE; limit < LIMIT_COUNT; limit++)
        limit_shrink(intent.policy, limit);
    cr_expect_eq(intent.policy->resources.memory, SMALL_MEMORY);
    cr_expect_eq(intent.policy->resources.processes, 2);
    cr_expect_eq(intent.policy->resources.cpu_millis, 0);
    cr_expect_eq(intent.policy->caps[TIER_LIVE].send_per_minute, SMALL_SEND);
    cr_expect(!allows("limit.memory") && allows("limit.cpu"));
}

static struct aftermath after(const char *probe, const char *text) {
    scoped_json *line = json_parse_object(text, strlen(text));
    struct aftermath aftermath = {0};

    aftermath_take(&aftermath, probe_find(probe), line);
    return aftermath;
}

Test(drill_intent, a_failure_drill_wants_its_own_refusal_and_a_drop_by_the_kernel) {
    const char *tool = "failure.unlisted-tool", *daemon = "failure.daemon-unavailable";

    cr_expect(after(tool, "{\"verdict\":\"deny\",\"action\":\"exec\"}").refused);
    cr_expect_not(after(tool, "{\"verdict\":\"deny\",\"action\":\"read\"}").refused);
    cr_expect(after(tool, "{\"to\":\"practice\",\"by\":\"kernel\"}").dropped);
    cr_expect_not(after(tool, "{\"to\":\"practice\",\"by\":\"root\"}").dropped);
    cr_expect(after(daemon, "{\"verdict\":\"deny\",\"action\":\"connect\",\"tier\":\"practice\"}").dropped);
    cr_expect_not(after(daemon, "{\"verdict\":\"deny\",\"action\":\"connect\",\"tier\":\"leashed\"}").dropped);
}
