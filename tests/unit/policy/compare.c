#include "policy/compare.h"

#include "policy/support.h"

/* `words` are those of the cause, or NULL if the change must not loosen. */
static void expect_change(const char *from, const char *to, const char *words) {
    cleanup(freep) char *old_text = format(SPEC("%s"), from), *new_text = format(SPEC("%s"), to);
    cleanup(policy_freep) struct policy *old = parsed(old_text), *new = parsed(new_text);
    struct problem why = {0};

    cr_expect_eq(policy_loosens(old, new, &why), words != NULL, "%s -> %s: %s", from, to, why.text);
    cr_expect_not_null(strstr(why.text, words ?: ""), "%s", why.text);
}

static void expect_one_way(const char *tight, const char *loose, const char *words) {
    expect_change(tight, loose, words);
    expect_change(loose, tight, NULL);
    expect_change(loose, loose, NULL);
}

Test(policy_compare, a_new_exception_or_a_lost_read_only_path_loosens) {
    expect_one_way("never: '/a/**/k*'", "never: ['/a/**/k*', '!/a/pub']", "'!/a/pub' is new in never");
    expect_one_way("readOnly: '/a/*/b'", "", "gone from readOnly");
    expect_change("readOnly: '/a/*/b'", "readOnly: '/a/*/c'", "gone from readOnly");
    expect_change("readOnly: '/a/**/b'", "readOnly: '/a//**/**/b/**'", NULL);
    expect_change("live: {read: '/a\\*'}", "live: {read: '/a*'}", "is new in live.read");
    expect_change("never: [/a, '!/a/b'], readOnly: /a", "never: [/a, '!/a/b'], readOnly: [/a, '!/a/b']",
                  "new in readOnly");
    expect_change("never: /a, tripwires: [/b, '!/a/c']", "tripwires: [/a, /b, '!/a/c']", "gone from never");
}

Test(policy_compare, adding_or_lowering_a_rule_loosens) {
    expect_one_way("", "leashed: {programs: /a}", "'/a' is new in leashed.programs");
    expect_one_way("live: {read: /a/}", "leashed: {read: //a}", "leashed.read");
    expect_one_way("live: {read: /a}", "live: {programs: /a}", "live.programs");
    expect_one_way("live: {use: shell}", "live: {use: c-build}", "/usr/bin/make");
    expect_one_way("live: {listen: 81}", "live: {listen: 80-90}", "80-90");
    expect_one_way("", "quiet: a.test", "new in quiet");
    expect_change("live: {destinations: 'unix:/a'}", "live: {destinations: 'unix:/b'}", "unix:/b");
}

Test(policy_compare, a_destination_within_an_earlier_one_does_not) {
    expect_one_way("live: {destinations: ['a.b.test:443', '*.c.b.test:443']}", "live: {destinations: '*.b.test:443'}",
                   "*.b");
    expect_one_way("live: {destinations: '10.1.0.0/16:81'}", "live: {destinations: '10.0.0.0/15:80-81'}", "/15");
    expect_change("live: {destinations: '*.b.test:443'}", "live: {destinations: 'b.test:443'}", "b.test");
    expect_change("live: {destinations: '*.b.test:443'}", "leashed: {destinations: 'a.b.test:443'}", "leashed");
    expect_change("live: {destinations: '10.0.0.0/15:80'}", "live: {destinations: '10.2.0.1:80'}", "10.2");
    expect_change("live: {destinations: '10.0.0.1:80'}", "live: {destinations: 'udp://10.0.0.1:80'}", "udp");
}

Test(policy_compare, links_make_some_narrower_paths_looser) {
    expect_change("live: {read: /a}", "live: {read: /a/link}", "/a/link");
    expect_change("never: /a/link", "never: /a", "gone from never");
    expect_change("live: {write: /a}", "live: {read: /a}", "gone from write");
    expect_change("live: {write: /a}", "live: {write: /a}, never: /a", NULL);
    expect_one_way("live: {write: /a}", "practice: {write: /a}", "practice.write");
}

Test(policy_compare, dropping_a_refusal_or_raising_a_limit_loosens) {
    expect_one_way("never: /a", "", "gone from never");
    expect_one_way("tripwires: /a", "never: /a", "gone from tripwires");
    expect_one_way("environment: simulated", "", "environment");
    expect_one_way("leashed: {limits: {execsPerMinute: 5}}", "", "execsPerMinute");
    expect_one_way("", "live: {limits: {sendPerMinute: 2Gi}}", "sendPerMinute");
    expect_one_way("resources: {memory: 1Gi}", "resources: {memory: 2Gi}", "memory");
    expect_one_way("resources: {lifetime: 1h}", "", "lifetime");
    expect_one_way("", "signals: {storm: {within: 1s}}", "within");
    expect_one_way("", "signals: {settle: 1h}", "settle");
    expect_one_way("signals: {swarm: demote}", "signals: {swarm: alert}", "signals.swarm");
    expect_one_way("signals: {hold: workload}", "signals: {hold: agent}", "signals.hold");
}

Test(policy_compare, of_several_looser_settings_the_weightiest_is_named) {
    expect_change("environment: simulated", "leashed: {limits: {maxDestinations: 2}}", "environment is looser");
    expect_change("resources: {cpu: 1}", "live: {limits: {sendPerMinute: 2Gi}}", "limits.sendPerMinute is looser");
    expect_change("resources: {cpu: 1}", "signals: {storm: {targets: 21}}", "resources.cpu is looser");
    expect_change("", "signals: {hold: agent, storm: {targets: 21}}", "signals.storm.targets is looser");
}
