#include "policy/withheld.h"

#include "agentmon/withheld.h"
#include "base/text.h"
#include "policy/places.h"
#include "policy/support.h"

static const struct policy_place labelled = {.root_fd = -1};

static size_t enforce_for_learning(const struct policy *policy, const struct policy_place *place) {
    cleanup(learning_policy_release) struct learning_policy learning = learning_policy_of(policy, place);
    struct ruleset ruleset;
    struct problem problem;

    cr_assert_eq(policy_compile(&learning.policy, place, &ruleset, &problem), 0, "%s", problem.text);
    enforce_ruleset(ruleset);
    return ruleset.count;
}

static bool is_withheld(const char *action, const char *target, const struct policy *policy,
                        const struct policy_place *place) {
    cleanup(attempt_release) struct attempt attempt = {0};
    struct problem problem;

    cr_assert_eq(attempt_parse(action, target, place, &attempt, &problem), 0, "%s", problem.text);
    return withholding_of(&attempt, policy, place).why;
}

static void expect_agreement(const char *path, const struct policy_place *place) {
    __u32 grant = path_grant(path);

    cr_expect_eq(!!(grant & GRANT_WITHHELD), is_withheld("read", path, NULL, place), "read %s", path);
    cr_expect_eq(!!(grant & (GRANT_WITHHELD | GRANT_WITHHELD_CHANGES)), is_withheld("write", path, NULL, place),
                 "write %s", path);
}

static void expect_agreement_around(const char *pattern, const struct policy_place *place) {
    static const char *const bases[] = {"/home/ann", "/home/bob", "/root", "/work", "/srv/a", "/tmp", "/root/.cache/a"};

    for (size_t i = 0; i < (*pattern == '/' ? 1 : COUNT_OF(bases)); i++) {
        cleanup(freep) char *path =
            *pattern == '/' ? text_copy(pattern) : format("%s/%s", bases[i], text_after(pattern, "~/") ?: pattern);

        for (char *star = path; (star = strchr(star, '*'));)
            *star = 'x';
        cleanup(freep) char *below = format("%s/a", path), *beside = format("%s-a", path);
        expect_agreement(path, place);
        expect_agreement(below, place);
        expect_agreement(beside, place);
    }
}

Test(policy_withheld, the_marks_for_learning_and_a_suggestion_agree_on_every_known_place) {
    const struct policy_place *places[] = {&plain_place, &labelled,
                                           &(struct policy_place){"/home/ann", "/home/ann", .root_fd = -1}};
    cleanup(policy_freep) struct policy *policy = parsed(SPEC(""));

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        size_t nodes = enforce_for_learning(policy, places[i]);

        cr_expect_lt(nodes, 12000, "the marks take %zu of the kernel's entries", nodes);
        for (const struct known_place *row = known_places; row < known_places + known_place_count; row++)
            for (const char *const *pattern = row->patterns; *pattern; pattern++)
                expect_agreement_around(*pattern, places[i]);
    }
}

Test(policy_withheld, a_secret_is_withheld_from_reading_and_a_start_up_file_from_changes) {
    cr_expect(is_withheld("read", "/home/bob/.ssh/id", NULL, &plain_place));
    cr_expect(is_withheld("write", "/home/ann/.bashrc", NULL, &plain_place));
    cr_expect_not(is_withheld("read", "/home/ann/.bashrc", NULL, &plain_place));
    cr_expect(is_withheld("write", "/srv/a/.git/hooks/a", NULL, &plain_place));
    cr_expect_not(is_withheld("write", "/work/new/.git/hooks/a", NULL, &plain_place));
    cr_expect(is_withheld("read", "/root/.codex/auth.json", NULL, &labelled));
}

Test(policy_withheld, upstreams_and_telemetry_are_marked_and_stay_as_listed) {
    cleanup(policy_freep) struct policy *policy =
        parsed(SPEC("live: {destinations: ['*.test:22', '*.sentry.io:443'], routes: ["
                    "{name: a, upstream: 'https://a.test', allow: 'GET /'}, "
                    "{name: b, upstream: 'http://localhost:81', allow: 'GET /'}, "
                    "{name: c, upstream: 'http://192.0.2.1', allow: 'GET /'}]}"));
    static const struct {
        const char *host;
        unsigned port;
        bool is_name, is_withheld;
    } cases[] = {
        {"a.test", 443, true, true},          {"a.test", 80, true, true},
        {"b.test", 443, true, false},         {"o1.ingest.sentry.io", 443, true, true},
        {"docs.sentry.io", 443, true, false}, {"127.0.0.2", 81, false, true},
        {"0.0.0.0", 81, false, true},         {"::1", 81, false, true},
        {"127.0.0.1", 82, false, false},      {"192.0.2.1", 80, false, true},
        {"192.0.2.1", 81, false, false},
    };

    enforce_for_learning(policy, &plain_place);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *target =
            format(strchr(cases[i].host, ':') ? "[%s]:%u" : "%s:%u", cases[i].host, cases[i].port);
        __u32 grant = (cases[i].is_name ? name_port_grant : endpoint_grant)(cases[i].host, cases[i].port, PROTOCOL_TCP);

        cr_expect_eq(!!(grant & GRANT_WITHHELD), cases[i].is_withheld, "%s", target);
        cr_expect_eq(is_withheld("connect", target, policy, &plain_place), cases[i].is_withheld, "%s", target);
    }
    cr_expect(name_match("a.test").grant & GRANT_WITHHELD);
    cr_expect_eq(grant_lowest_tier(name_port_grant("a.test", 22, PROTOCOL_TCP), ACCESS_CONNECT), TIER_LIVE);
}

static enum withheld_endpoint kind_of(const char *address, unsigned port) {
    struct endpoint endpoint = endpoint_of(address);

    endpoint.port = port;
    return endpoint_withheld(&endpoint);
}

Test(policy_withheld, metadata_addresses_and_the_ports_of_dns_and_engines_are_known_by_their_numbers) {
    static const char *const metadata[] = {"169.254.169.254", "100.100.100.200", "168.63.129.16",     "fd00:ec2::254",
                                           "fe80::1",         "224.0.0.251",     "64:ff9b::a9fe:a9fe"};

    for (size_t i = 0; i < COUNT_OF(metadata); i++)
        cr_expect_eq(kind_of(metadata[i], 80), WITHHELD_ADDRESS, "%s", metadata[i]);
    cr_expect_eq(kind_of("192.0.2.1", 853), WITHHELD_DNS_PORT);
    cr_expect_eq(kind_of("127.0.0.1", 2375), WITHHELD_ENGINE_PORT);
    cr_expect_eq(kind_of("192.0.2.1", 80), ENDPOINT_NOT_WITHHELD);
    cr_expect_eq(kind_of("::1", 80), ENDPOINT_NOT_WITHHELD);
}
