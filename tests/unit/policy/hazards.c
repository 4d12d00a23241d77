#include "policy/support.h"

#define ALLOWED SPEC("live: {destinations: '%s'}")

/* Puts each of the entries, which have spaces between, into `pattern`. With NULL for `words`, expects no warning. */
static void expect_warning(const char *pattern, const char *words, const char *entries) {
    cleanup(freep) char *list = must(strdup(entries));

    for (char *rest = list; rest;) {
        cleanup(freep) char *text = format(pattern, strsep(&rest, " "));
        cleanup(policy_freep) struct policy *policy = parsed(text);

        cr_assert_eq(policy->warning_count, words ? 1 : 0, "%s", text);
        if (words)
            cr_expect_not_null(strstr(policy->warnings[0].text, words), "%s", policy->warnings[0].text);
    }
}

Test(policy_hazards, wildcards_over_public_suffixes) {
    expect_warning(ALLOWED, "public suffix", "*.com:443 *.CO.uk.:443 *.github.io:443 *.s3.amazonaws.com:443");
    expect_warning(ALLOWED, NULL, "*.example.com:443 github.io:443 *.internal:443 *.svc.cluster.local:80");
    expect_warning(SPEC("quiet: '%s'"), NULL, "*.com");
}

Test(policy_hazards, control_sockets) {
    expect_warning(
        ALLOWED, "container runtime or D-Bus",
        "unix:///var/run/docker.sock unix:/var/run unix:/ unix:/run/d* unix:${HOME}/.docker/run/docker.sock "
        "unix:/run/user/7/bus unix:/run/dbus unix:@/tmp/dbus-Ab3 unix:@* unix:/home/*/.docker/run/docker.sock");
    expect_warning(ALLOWED, NULL, "unix:/run/db.sock unix:/run/d unix:@db unix:/run/postgresql unix:/run/*/app.sock");
    expect_warning(SPEC("tripwires: '%s'"), NULL, "unix:/run/docker.sock");
}

Test(policy_hazards, proxies_and_resolvers) {
    expect_warning(ALLOWED, "proxy", "10.0.0.1:3128 proxy.corp:1080");
    expect_warning(ALLOWED, "not filtered", "udp://10.0.0.1:53 dns.corp:853 10.0.0.1:1-65535");
    expect_warning(ALLOWED, NULL, "10.0.0.1:3000-4000 udp://10.0.0.1:3128 10.0.0.1:54-852");
}

Test(policy_hazards, public_addresses_in_a_simulation) {
    static const char simulated[] = SPEC("environment: simulated, live: {destinations: '%s'}");

    expect_warning(simulated, "public address",
                   "192.0.2.1:1 10.0.0.0/7:1 0.0.0.0/1:1 0.0.0.0/0:1 [::/0]:1 [fe80::/9]:1");
    expect_warning(simulated, NULL, "10.0.0.0/8:1 127.0.0.1:1 [fc00::/7]:1 [::1]:1 example.com:1 unix:/a");
}

Test(policy_hazards, socket_marks_that_reach_programs) {
    expect_warning(SPEC("quiet: '%s'"), "also marks the programs",
                   "unix:/ unix:/* unix:/usr unix:/tmp/* unix:${WORKDIR}");
    expect_warning(SPEC("tripwires: '%s'"), "also marks the programs", "unix:/var/run");
    expect_warning(SPEC("quiet: '%s'"), NULL, "unix:/tmp/.X11-unix unix:${HOME}/.gnupg/S.* unix:@*");
}
