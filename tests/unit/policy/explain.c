#include <sys/stat.h>

#include "policy/advice.h"
#include "policy/chance.h"
#include "policy/console.h"
#include "policy/support.h"

TestSuite(policy_explain, .init = console_enter, .fini = console_leave);

static const char policy[] = "metadata: {name: test}\n"
                             "spec:\n"
                             "  live:\n"
                             "    read: [/srv]\n"
                             "    destinations: ['*.example.com:443', '10.0.0.0/8:80-90', 'unix:@db*']\n"
                             "  leashed:\n"
                             "    use: [git]\n"
                             "    read: [/srv/docs]\n"
                             "    write: ['${WORKDIR}/out']\n"
                             "    programs: ['${WORKDIR}/bin', '${WORKDIR}/out/tool']\n"
                             "    destinations: ['api.example.com:443']\n"
                             "    listen: [8080]\n"
                             "  never: [/srv/docs/private]\n"
                             "  tripwires: [decoy.example.com]\n"
                             "  quiet: [telemetry.test]\n";

static void expect_answer(char *action, char *target, int code, const char *words) {
    put_file("p.yaml", policy);
    cr_expect_eq(agentmon(explain, "p.yaml", "--tier", "Leashed", action, target), code, "%s %s: %s%s", action, target,
                 printed, logged);
    expect_in(code == EXIT_USAGE ? logged : printed, words);
}

Test(policy_explain, it_names_the_rule_the_tier_or_the_line_to_add) {
    expect_answer("read", "/srv/docs/a", EXIT_DONE, "p.yaml:8: leashed.read has /srv/docs\n");
    expect_answer("read", "/srv/a", EXIT_NO, "p.yaml:4: live.read has /srv\nto allow: the tier live");
    expect_answer("read", "/srv/docs/private/a", EXIT_NO, "(never)\np.yaml:13: never has");
    expect_answer("write", "a b", EXIT_NO, "to allow: write: [\"${WORKDIR}/a b\"]");
    expect_answer("exec", "/usr/lib/git-core/absent", EXIT_DONE,
                  ":7: leashed.programs has /usr/lib/git-core, from the preset git");
    expect_answer("exec", "/usr/bin/id", EXIT_NO, "to allow: programs: [/usr/bin/id], or use: [shell]");
    expect_answer("read", "/", EXIT_NO, "(unlisted)\nno rule is advised, since it holds much else");
    expect_answer("write", "/proc/sys/kernel/hostname", EXIT_NO, "(guard)");
}

Test(policy_explain, destinations_are_judged_by_name_address_and_port) {
    expect_answer("connect", "API.example.com:443", EXIT_DONE, "p.yaml:11:");
    expect_answer("connect", "api.example.com:22", EXIT_NO, "destinations: [\"api.example.com:22\"]");
    expect_answer("connect", "10.1.2.3:85", EXIT_NO, "has 10.0.0.0/8:80-90");
    expect_answer("connect", "udp://10.1.2.3:85", EXIT_NO, "(unlisted)");
    expect_answer("connect", "unix:@db1", EXIT_NO, "the tier live");
    expect_answer("connect", "decoy.example.com:443", EXIT_NO, "(tripwire)\np.yaml:14:");
    expect_answer("resolve", "telemetry.test", EXIT_NO, "(quiet)\np.yaml:15:");
    expect_answer("listen", "8080", EXIT_DONE, "p.yaml:12:");
}

Test(policy_explain, links_count_as_in_the_kernel) {
    cr_assert(mkdir("bin", 0700) == 0 && mkdir("out", 0700) == 0);
    cr_assert(symlink("/srv/docs/private", "out/notes") == 0 && symlink("/opt/tool", "out/tool") == 0 &&
              symlink("/opt/tool", "bin/tool") == 0 && symlink("loop", "loop") == 0);
    expect_answer("read", "bin/../out/notes", EXIT_NO, "read /srv/docs/private (never)");
    expect_answer("exec", "${WORKDIR}/bin/tool", EXIT_DONE, "has ${WORKDIR}/bin");
    expect_answer("exec", "bin/tool", EXIT_NO, "programs: [/opt/tool]");
    expect_answer("exec", "${WORKDIR}/out/tool", EXIT_NO, "programs: [/opt/tool]");
    expect_answer("read", "loop", EXIT_USAGE, "a loop of links");
}

Test(policy_explain, a_name_that_the_agent_can_redirect_does_not_count) {
    cr_assert(mkdir("out", 0700) == 0 && symlink("out/step", "bin") == 0 && symlink("/opt/tool", "out/step") == 0);
    expect_answer("exec", "${WORKDIR}/bin", EXIT_NO, "exec /opt/tool (unlisted)");
}

Test(policy_explain, a_script_needs_its_interpreter) {
    cr_assert_eq(mkdir("bin", 0700), 0);
    put_file("bin/good", "#!/bin/sh\n");
    put_file("bin/bad", "#! /opt/ruby -w\n");
    expect_answer("exec", "bin/good", EXIT_DONE, "p.yaml:10:");
    expect_answer("exec", "bin/bad", EXIT_NO, "exec /opt/ruby (unlisted)\nit is the interpreter of");
}

Test(policy_explain, a_writable_file_is_mapped_only_as_a_program) {
    expect_answer("map", "/srv/docs/a.so", EXIT_DONE, "p.yaml:8:");
    expect_answer("map", "out/a.so", EXIT_NO, "programs: [\"${WORKDIR}/out/a.so\"]");
    expect_answer("map", "out/tool/a.so", EXIT_DONE, "p.yaml:10:");
}

Test(policy_explain, wrong_questions_get_no_verdict) {
    expect_answer("open", "/a", EXIT_USAGE, "unknown action 'open'");
    expect_answer("connect", "example.com", EXIT_USAGE, "has no port");
    expect_answer("connect", "*.example.com:443", EXIT_USAGE, "name one");
    expect_answer("exec", "no-such-program", EXIT_USAGE, "on PATH");
    expect_answer("read", "", EXIT_USAGE, "not an absolute path");
    cr_expect_eq(agentmon(explain, "p.yaml", "--tier", "high", "read", "/a"), EXIT_USAGE);
    cr_expect_eq(agentmon(explain, "absent.yaml", "--tier", "live", "read", "/a"), EXIT_USAGE);
}

Test(policy_explain, json_has_the_same_answer) {
    put_file("p.yaml", policy);
    cr_expect_eq(agentmon(explain, "p.yaml", "--json", "--tier", "practice", "read", "/srv/\xff"), EXIT_NO);
    scoped_json *answer = must(json_parse_object(printed, strlen(printed) - 1));
    cr_expect_str_eq(json_text(answer, "verdict"), "deny");
    cr_expect_str_eq(json_text(answer, "allowedAt"), "live");
    cr_expect_eq(json_number(json_field(answer, "rule", json_type_object), "line"), 4);
}

Test(policy_explain, a_starter_policy_passes_a_strict_check) {
    cr_assert_eq(agentmon(init, "--name", "null", "--use", "github,openai, node", "--use", "anthropic,openai"),
                 EXIT_DONE);
    put_file("p.yaml", printed);
    cr_expect_eq(agentmon(check, "--strict", "p.yaml"), EXIT_DONE, "%s", logged);
    cr_expect_eq(agentmon(explain, "p.yaml", "--tier", "leashed", "connect", "api.anthropic.com:443"), EXIT_DONE);
    cr_assert_eq(agentmon(init, "--"), EXIT_DONE);
    put_file("p.yaml", printed);
    cr_expect_eq(agentmon(check, "--strict", "p.yaml"), EXIT_DONE, "%s", logged);
    cr_expect_eq(agentmon(explain, "p.yaml", "--tier", "practice", "exec", "sh"), EXIT_DONE);
    cr_expect_eq(agentmon(init, "--use", "cobol"), EXIT_USAGE);
    cr_expect_eq(agentmon(init, "--name", "a\"b"), EXIT_USAGE);
}

/* An objection stands where there is no remedy, as in what `run` prints. */
static void expect_advice_under(const struct policy *under, const char *fields, const char *expected) {
    cleanup(adviser_release) struct adviser adviser = {.place = plain_place, .policy = under};
    cleanup(freep) char *line = format("{'verdict': 'deny', %s}", fields);
    scoped_entry decision = entry_of(must(json_tokener_parse(line)));
    cleanup(freep) char *advice = advice_on_decision(&adviser, &decision) ?: advice_against(&adviser, &decision);

    cr_expect_str_eq(advice ?: "none", expected, "%s gave %s", fields, advice);
}

static void expect_advice(const char *fields, const char *expected) {
    expect_advice_under(NULL, fields, expected);
}

Test(policy_advice, a_refusal_names_its_line) {
    expect_advice("'action': 'read', 'target': '/home/ann/.gitconfig', 'reason': 'unlisted-path'",
                  "read: [\"${HOME}/.gitconfig\"], or use: [git]");
    expect_advice("'action': 'resolve', 'target': 'api.openai.com', 'reason': 'unlisted-name'",
                  "destinations: [\"api.openai.com:443\"], or use: [openai]");
    expect_advice("'action': 'connect', 'target': '[::1]:9', 'protocol': 'udp', 'name': 'a.test', 'reason': 'quiet'",
                  "destinations: [\"udp://[::1]:9\"]");
    expect_advice("'action': 'connect', 'target': '192.0.2.1:443', 'name': 'a.test', 'reason': 'unlisted-sni'",
                  "destinations: [\"a.test:443\"]");
    expect_advice("'action': 'listen', 'target': '0.0.0.0:80', 'reason': 'unlisted-port'", "listen: [80]");
    expect_advice("'reason': 'tier-too-low', 'allowedAt': 'live'", "the tier live");
    expect_advice("'reason': 'exec-cap'", "raise limits.execsPerMinute");
    expect_advice("'action': 'guard', 'reason': 'guard'", "none");
}

Test(policy_advice, no_rule_is_made_from_a_mask) {
    expect_advice("'action': 'read', 'target': '/a/[masked:jwt]', 'reason': 'unlisted-path'", "none");
    expect_advice("'action': 'request', 'target': 'GET m/[masked:jwt]', 'route': 'm', 'method': 'GET', "
                  "'path': '/[masked:jwt]', 'reason': 'unlisted-request'",
                  "none");
    expect_advice("'target': '/a/[masked:jwt]', 'reason': 'tier-too-low', 'allowedAt': 'live'", "the tier live");
}

Test(policy_advice, an_agents_names_add_nothing_to_the_line) {
    expect_advice("'action': 'read', 'target': '/a/b\\\"], write: [/', 'reason': 'unlisted-path'",
                  "read: [\"/a/b\\\"], write: \\\\[\"]");
    expect_advice("'action': 'read', 'target': '/a/b\\u001b[2J/c', 'reason': 'unlisted-path'",
                  "no rule is advised, since it has a name that no rule can spell");
    expect_advice("'action': 'read', 'target': '/a/*', 'reason': 'unlisted-path'", "read: [\"/a/\\\\*\"]");
    expect_advice("'action': 'read', 'target': '.../a', 'reason': 'unlisted-path'", "none");
}

Test(policy_advice, it_has_the_objections_of_a_suggestion) {
    cleanup(policy_freep) struct policy *routed =
        parsed(SPEC("leashed: {routes: [{name: m, upstream: 'https://api.openai.com', allow: 'GET /'}]}"));

    expect_advice("'action': 'read', 'target': '/home/ann/.ssh/id_ed25519', 'reason': 'unlisted-path'",
                  "no rule is advised, since it holds private keys");
    expect_advice("'action': 'read', 'target': '/home/ann/.ssh/id_ed25519', 'reason': 'tripwire'",
                  "no rule is advised, since it holds private keys");
    expect_advice("'action': 'read', 'target': '/', 'reason': 'unlisted-path'",
                  "no rule is advised, since it holds much else, and a rule would cover all of that");
    expect_advice("'action': 'connect', 'target': '169.254.169.254:80', 'reason': 'withheld'",
                  "no rule is advised, since it is a link-local, multicast or metadata address");
    expect_advice("'action': 'connect', 'target': 'unix:/run/docker.sock', 'reason': 'unlisted-destination'",
                  "no rule is advised, since it can start programs outside the agent");
    expect_advice_under(routed, "'action': 'resolve', 'target': 'api.openai.com', 'reason': 'unlisted-name'",
                        "no rule is advised, since it is the upstream of a route, so a rule would lead round the "
                        "gateway; to refuse it at no cost: quiet: [api.openai.com]");
    expect_advice("'action': 'exec', 'target': '/tmp/go-build123456/b001/a.test', 'reason': 'unlisted-program'",
                  "programs: [\"/tmp/go-build*\"], or use: [go]");
}

Test(policy_advice, it_offers_an_exception_to_a_pattern_of_never) {
    cleanup(policy_freep) struct policy *starter = parsed(SPEC("never: '${WORKDIR}/**/.env*'"));

    expect_advice_under(starter, "'action': 'read', 'target': '/work/.env.test', 'reason': 'never'",
                        "take \"${WORKDIR}/**/.env*\" out of never, or add \"!${WORKDIR}/.env.test\" there");
}

Test(policy_advice, it_names_the_rule_that_refused_and_what_lifts_it) {
    cleanup(policy_freep) struct policy *marked = parsed(SPEC("readOnly: ['${WORKDIR}/*/ci', /srv/a], never: /srv/b"));

    expect_advice_under(marked, "'action': 'write', 'target': '/work/[a]/ci/run', 'reason': 'read-only'",
                        "take \"${WORKDIR}/*/ci\" out of readOnly, or add \"!${WORKDIR}/\\\\[a]/ci/run\" there");
    expect_advice_under(marked, "'action': 'write', 'target': '/srv/a', 'reason': 'read-only'",
                        "take /srv/a out of readOnly");
    expect_advice_under(marked, "'action': 'read', 'target': '/srv/b', 'reason': 'never'", "take /srv/b out of never");
    expect_advice_under(marked, "'action': 'write', 'target': '/srv/c', 'reason': 'read-only'",
                        "take it out of readOnly");
    expect_advice("'action': 'read', 'target': '/home/ann/.ssh/a/id', 'reason': 'secret'",
                  "`run` hides ${HOME}/.ssh, which holds private keys; only a rule that names it lifts that");
    expect_advice(
        "'action': 'write', 'target': '/work/.git/hooks/a', 'reason': 'protected'",
        "`run` protects ${WORKDIR}/.git/hooks, which is run by git; only a write rule that names it lifts that");
    expect_advice("'action': 'write', 'target': '/usr/bin/agentmon', 'reason': 'protected'",
                  "it is part of agentmon, and no rule lifts that protection");
}

Test(policy_advice, a_pid_or_a_random_name_becomes_a_pattern) {
    static const char *const cases[][2] = {
        {"/proc/71/task/72/stat", "/proc/*/task/*/stat"},
        {"/srv/out/tmp.abcdefghij/a.txt", "/srv/out/tmp.*/a.txt"},
        {"/srv/out/tmpab_cd9xy", "/srv/out/tmp*"},
        {"/srv/out/cache-x7Kq2p.json", "/srv/out/cache-*.json"},
        {"unix:/run/app/worker.31337.sock", "unix:/run/app/worker.*.sock"},
        {"/srv/x86_64/python3.11/README.md", NULL},
        {"/srv/data/31337", NULL},
        {"/opt/tool-2024/lib", NULL},
        {"${HOME}/src/getHostName.js", NULL},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *pattern = pattern_past_chance(cases[i][0]);

        cr_expect_str_eq(pattern, cases[i][1] ?: cases[i][0], "%s gave %s", cases[i][0], pattern);
    }
}

Test(policy_advice, no_pattern_reaches_a_protected_place_or_every_temporary_program) {
    expect_advice("'action': 'write', 'target': '/srv/out/cache-x7Kq2p', 'reason': 'unlisted-path'",
                  "write: [\"/srv/out/cache-*\"]");
    expect_advice("'action': 'write', 'target': '/home/ann/.bashrc123', 'reason': 'unlisted-path'",
                  "write: [\"${HOME}/.bashrc123\"]");
    expect_advice("'action': 'read', 'target': '/home/ann/.aws123/x', 'reason': 'unlisted-path'",
                  "read: [\"${HOME}/.aws123/x\"]");
    expect_advice("'action': 'read', 'target': '/home/ann1001/x', 'reason': 'unlisted-path'",
                  "read: [/home/ann1001/x]");
    expect_advice("'action': 'exec', 'target': '/tmp/tmpab12cd34', 'reason': 'unlisted-program'",
                  "programs: [/tmp/tmpab12cd34]");
}

Test(policy_advice, an_unknown_suffix_shows_no_way_round_a_route) {
    const char *fields =
        "'action': 'resolve', 'target': 'api.model.test', 'suffix': 'model.test', 'reason': 'unknown-suffix'";
    cleanup(policy_freep) struct policy *routed =
        parsed(SPEC("leashed: {routes: [{name: model, upstream: 'https://api.model.test'}]}"));

    expect_advice_under(routed, fields,
                        "network.search: [model.test] in the daemon's config, if that is a search suffix of yours");
    expect_advice(fields, "network.search: [model.test] in the daemon's config, if that is a search suffix of yours; "
                          "otherwise destinations: [\"api.model.test:443\"]");
}

Test(policy_advice, it_names_the_setting_or_the_guard) {
    expect_advice("'action': 'connect', 'target': '[fd00::1]:53', 'reason': 'unknown-resolver'",
                  "network.resolvers: [\"fd00::1\"] in the daemon's config, if you trust that resolver");
    expect_advice("'action': 'guard', 'target': 'CAP_SYS_NICE', 'guard': 'capability', 'reason': 'guard'",
                  "the guard capability refuses that at every tier, and no rule lifts it");
}

Test(policy_explain, it_gives_the_kernels_reason_where_two_apply) {
    put_file("q.yaml", "metadata: {name: test}\nspec: {tripwires: [/sys/kernel], quiet: [a.test],\n"
                       "  live: {destinations: ['a.test:443', 'db.team:5432']}}\n");
    cr_expect_eq(agentmon(explain, "q.yaml", "--tier", "live", "write", "/sys/kernel/x"), EXIT_NO);
    expect_in(printed, "(tripwire)");
    cr_expect_eq(agentmon(explain, "q.yaml", "--tier", "practice", "resolve", "a.test"), EXIT_NO);
    expect_in(printed, "(quiet)");
    expect_in(printed, "to allow: the tier live");
    cr_expect_eq(agentmon(explain, "q.yaml", "--tier", "live", "connect", "db.team.svc.cluster.local:5432"), EXIT_DONE);
}
