#include <time.h>

#include "base/memory.h"
#include "base/text.h"
#include "policy/domain.h"
#include "policy/support.h"

#define lookup_tier(name) grant_lowest_tier(name_match(name).grant, ACCESS_CONNECT)
#define name_tier(name, port) grant_lowest_tier(name_port_grant(name, port, PROTOCOL_TCP), ACCESS_CONNECT)

Test(policy_names, each_form_matches_what_it_names) {
    enforce(SPEC("leashed: {destinations: 'API.Example.com.:443'}, live: {destinations: ['*.hf.co:8000-8100', "
                 "'udp://_stats.corp:8125', 'tcp://3db:5432']}"),
            &plain_place);
    cr_expect_eq(lookup_tier("api.example.com"), TIER_LEASHED);
    cr_expect_eq(name_tier("api.example.com", 443), TIER_LEASHED);
    cr_expect_eq(name_tier("api.example.com", 80), TIER_NONE);
    cr_expect_eq(name_port_grant("api.example.com", 443, PROTOCOL_UDP), 0);
    cr_expect_eq(name_tier("a.b.hf.co", 8100), TIER_LIVE);
    cr_expect_eq(name_port_grant("_stats.corp", 8125, PROTOCOL_UDP), GRANT(ACCESS_CONNECT, TIER_LIVE));
    cr_expect_eq(name_tier("_stats.corp", 8125), TIER_NONE);
    cr_expect_eq(name_tier("3db", 5432), TIER_LIVE);
    for (const char *const *name = (const char *const[]){"hf.co", "xhf.co", "example.com", "a.api.example.com", NULL};
         *name; name++)
        cr_expect_eq(name_match(*name).rule, 0, "%s", *name);
}

Test(policy_names, a_tripwire_on_one_port_spares_an_allowed_lookup) {
    enforce(SPEC("live: {destinations: ['api.a.test:443', '*.b.test:443']}, tripwires: ['*.a.test:22', decoy.b.test], "
                 "quiet: '*.c.test'"),
            &plain_place);
    cr_expect_eq(lookup_tier("api.a.test"), TIER_LIVE);
    cr_expect_eq(name_port_grant("api.a.test", 22, PROTOCOL_TCP), GRANT_TRIPWIRE);
    cr_expect_eq(name_match("other.a.test").grant, GRANT_TRIPWIRE);
    cr_expect(name_match("decoy.b.test").grant & GRANT_TRIPWIRE);
    cr_expect_eq(name_tier("decoy.b.test", 443), TIER_NONE);
    cr_expect_eq(name_match("x.c.test").grant, GRANT_QUIET);
    cr_expect_eq(name_port_grant("x.c.test", 443, PROTOCOL_UDP), GRANT_QUIET);
}

Test(policy_names, an_id_depends_only_on_the_name) {
    enforce(SPEC("live: {destinations: ['a.test:1', '*.a.test:1']}"), &plain_place);
    __u32 exact = name_match("a.test").rule, wildcard = name_match("x.a.test").rule;

    cr_expect(exact & wildcard & NAME_RULE);
    cr_expect_neq(exact, wildcard);
    enforce(SPEC("live: {use: base, destinations: ['b.test:1', '*.A.test:2']}, quiet: a.test."), &plain_place);
    cr_expect_eq(name_match("a.test").rule, exact);
    cr_expect_eq(name_match("x.a.test").rule, wildcard);
}

Test(policy_names, neither_name_keeps_a_colliding_id) {
    enforce(SPEC("live: {destinations: 'h27956.test:1'}"), &plain_place);
    __u32 shared = name_match("h27956.test").rule;
    enforce(SPEC("live: {destinations: 'h64050.test:2'}"), &plain_place);
    cr_assert_eq(name_match("h64050.test").rule, shared);

    enforce(SPEC("live: {destinations: ['h27956.test:1', 'h64050.test:2']}"), &plain_place);
    cr_expect_neq(name_match("h27956.test").rule, shared);
    cr_expect_neq(name_match("h64050.test").rule, shared);
    cr_expect_eq(name_tier("h27956.test", 1), TIER_LIVE);
    cr_expect_eq(name_tier("h27956.test", 2), TIER_NONE);
    cr_expect_eq(name_tier("h64050.test", 2), TIER_LIVE);
}

/* Few different labels, with lengths around the size of a step, so that rules often cover each other. */
static char *random_name(unsigned most_labels) {
    static const int lengths[] = {1, 1, 1, 26, 26, 53};
    char *name = must(strdup("test"));

    for (unsigned labels = pick(most_labels); labels > 0; labels--) {
        cleanup(freep) char *parent = name;
        name = format("%0*d.%s", lengths[pick(COUNT_OF(lengths))], 0, parent);
    }
    return name;
}

static char *random_policy(void) {
    static const char *const lists[] = {"leashed: {limits: {maxDestinations: 99}, destinations: [",
                                        "]}, live: {destinations: [", "]}, quiet: [", "], tripwires: ["};
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    fputs("{metadata: {name: a}, spec: {", out);
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        fputs(lists[list], out);
        for (unsigned count = pick(list < 2 ? 6 : 3); count > 0; count--) {
            cleanup(freep) char *name = random_name(4);
            const char *star = list > 0 && pick(2) ? "*." : "";
            unsigned first = 1 + pick(8);

            if (list >= 2 && pick(3) == 0)
                fprintf(out, "'%s%s.',", star, name);
            else
                fprintf(out, "'%s%s%s:%u-%u',", pick(3) ? "" : "udp://", star, name, first, first + pick(4));
        }
    }
    fputs("]}}", out);
    fclose(out);
    return text;
}

static bool fits(const struct destination *rule, const char *name) {
    size_t length = strlen(name), own = strlen(rule->name);

    if (!rule->is_wildcard)
        return text_equal(name, rule->name);
    return length > own && name[length - own - 1] == '.' && text_equal(name + length - own, rule->name);
}

/* The model: every rule that fits has its say. */
static void expect_as_listed(const struct policy *policy, const char *text) {
    cleanup(freep) char *name = random_name(5);
    unsigned port = 1 + pick(12), protocol = pick(2) ? PROTOCOL_TCP : PROTOCOL_UDP;
    __u32 of_port = 0, of_lookup = 0;
    bool is_allowed = false, trips_whole = false;

    for (const struct policy_rule *rule = policy->rules; rule < policy->rules + policy->rule_count; rule++) {
        const struct ports *ports = &rule->destination.ports;
        bool is_whole = !strchr(rule->text, ':');

        if (!fits(&rule->destination, name))
            continue;
        of_lookup |= policy_rule_grant(rule);
        is_allowed |= rule->list == LIST_DESTINATIONS;
        trips_whole |= rule->list == LIST_TRIPWIRES && is_whole;
        if (is_whole || (ports->protocol == protocol && ports_include(ports, port)))
            of_port |= policy_rule_grant(rule);
    }
    if (is_allowed && !trips_whole)
        of_lookup &= ~GRANT_TRIPWIRE;
    if ((name_match(name).grant & ~GRANT_LOCAL) != of_lookup || name_port_grant(name, port, protocol) != of_port)
        cr_assert_fail("%s:%u (%u) under %s", name, port, protocol, text);
}

Test(policy_names, the_kernel_matches_as_a_plain_list_does) {
    for (int round = 0; round < 300; round++) {
        cleanup(freep) char *text = random_policy();
        cleanup(policy_freep) struct policy *policy = parsed(text);

        enforce(text, &plain_place);
        for (int probe = 0; probe < 100; probe++)
            expect_as_listed(policy, text);
    }
}

static struct policy *many_names(int count, const char *wildcard_ports) {
    cleanup(freep) char *text = NULL;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    fprintf(out, "{metadata: {name: a}, spec: {live: {destinations: ['*.example.com:%s'", wildcard_ports);
    for (int i = 1; i < count; i++)
        fprintf(out, ", 'host-%d.example.com:443'", i);
    fputs("]}}}", out);
    fclose(out);
    return parsed(text);
}

Test(policy_names, ten_thousand_compile_within_a_second) {
    cleanup(policy_freep) struct policy *policy = many_names(10000, "80");
    cleanup(ruleset_release) struct ruleset ruleset = {0};
    struct problem problem;
    clock_t start = clock();

    cr_assert_eq(policy_compile(policy, &plain_place, &ruleset, &problem), 0);
    cr_expect_lt(clock() - start, CLOCKS_PER_SEC);
}

Test(policy_names, inherited_ports_count_towards_the_size_limit) {
    cleanup(policy_freep) struct policy *policy = many_names(20000, "1-65534");
    struct ruleset ruleset;
    struct problem problem;

    cr_assert_eq(policy_compile(policy, &plain_place, &ruleset, &problem), -EINVAL);
    cr_expect_not_null(strstr(problem.text, "too large"));
}

Test(policy_names, a_name_and_a_label_have_limits) {
    cleanup(freep) char *longest = format("%063d.%063d.%063d.a%060d", 0, 0, 0, 0);
    cleanup(freep) char *fitting = format(SPEC("live: {destinations: '%s.:1'}"), longest);
    cleanup(freep) char *long_name = format(SPEC("quiet: %sa"), longest);
    cleanup(freep) char *long_label = format(SPEC("quiet: %064d.test"), 0);

    enforce(fitting, &plain_place);
    cr_expect_eq(name_tier(longest, 1), TIER_LIVE);
    expect_problem(long_name, 1, "too long");
    expect_problem(long_label, 1, "too long");
}

Test(policy_names, the_registrable_domain_is_the_end_of_the_name) {
    static const char name[] = "a.b.example.co.uk";

    cr_expect_eq(registrable_domain(name), name + strlen("a.b."));
    cr_expect_str_eq(registrable_domain("x.ann.github.io"), "ann.github.io");
    cr_expect_str_eq(registrable_domain("x.corp.internal"), "corp.internal");
    cr_expect_str_eq(registrable_domain("co.uk"), "co.uk");
    cr_expect_str_eq(registrable_domain("db"), "db");
    cr_expect_str_eq(registrable_domain(""), "");
}

Test(policy_names, presets_open_their_services) {
    enforce(SPEC("leashed: {use: anthropic}, live: {use: [openai, gemini, github, huggingface]}"), &plain_place);
    cr_expect_eq(name_tier("api.anthropic.com", 443), TIER_LEASHED);
    cr_expect_eq(name_tier("api.openai.com", 443), TIER_LIVE);
    cr_expect_eq(name_tier("generativelanguage.googleapis.com", 443), TIER_LIVE);
    cr_expect_eq(name_tier("raw.githubusercontent.com", 443), TIER_LIVE);
    cr_expect_eq(name_tier("cas-bridge.xethub.hf.co", 443), TIER_LIVE);
    cr_expect_eq(name_tier("github.com", 22), TIER_NONE);
}
