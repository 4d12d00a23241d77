#include "base/text.h"
#include "policy/compare.h"
#include "policy/console.h"
#include "policy/prompt.h"
#include "policy/route_ruling.h"
#include "policy/support.h"

#define ROUTE(keys) "{name: m, upstream: 'https://api.test', " keys "}"
#define LEASHED(keys) "leashed: {routes: [" ROUTE(keys) "]}"
#define ANY "allow: '* /**'"
#define TIERED                                                                                                         \
    SPEC("live: {routes: [{name: m, allow: ['DELETE /tmp/*', 'PUT /**'], tools: shell, maxBody: 100}]}, " LEASHED(     \
        "allow: ['post /v1/*', '* /files/**'], approve: 'DELETE /**', tools: ['read_*'], maxBody: 10"))

TestSuite(policy_routes_explained, .init = console_enter, .fini = console_leave);

Test(policy_routes, an_entry_gets_its_defaults_and_one_spelling) {
    cleanup(policy_freep) struct policy *whole =
        parsed(SPEC("live: {routes: [{name: m, upstream: 'HTTPS://Api.Test:443/V1/', allow: 'GET /', credential: k, "
                    "env: URL, tools: t, redact: {name: n, pattern: 'a+'}},"
                    "{name: n, upstream: 'http://[FD00::1]:81', allow: 'GET /', secrets: keep, credential: {name: k, "
                    "header: X-Key}}]}"));
    cleanup(policy_freep) struct policy *policy = policy_copy_routes(whole);
    const struct route *m = policy_route(policy, "m"), *n = policy_route(policy, "n");

    cr_expect_str_eq(m->upstream, "https://api.test/V1");
    cr_expect_str_eq(n->upstream, "http://[fd00::1]:81");
    cr_expect(text_equal(m->credential.header, "authorization") && text_equal(m->credential.prefix, "Bearer "));
    cr_expect(text_equal(n->credential.header, "x-key") && text_equal(n->credential.prefix, ""));
    cr_expect(text_equal(m->env, "URL") && text_equal(m->redactions[0].pattern, "a+"));
    cr_expect(m->secrets == SECRETS_SWAP && n->secrets == SECRETS_KEEP);
    cr_expect(m->limits_tools && !n->limits_tools && m->max_body[TIER_LIVE] == DEFAULT_MAX_BODY);
    cr_expect_eq(policy_allows_tier(whole, TIER_LIVE, &(struct problem){0}), 0);
}

Test(policy_routes, mistakes_are_named) {
    static const char *const cases[][2] = {
        {SPEC("practice: {routes: [" ROUTE(ANY) "]}"), "nothing leaves in practice"},
        {SPEC("live: {routes: [{name: m}]}"), "has no `upstream`"},
        {SPEC("live: {routes: [{upstream: 'http://a.test'}]}"), "has no `name`"},
        {SPEC("live: {routes: [{name: m, upstream: a.test}]}"), "must begin with https://"},
        {SPEC("live: {routes: [{name: m, upstream: 'http://u:p@a.test'}]}"), "the upstream takes no user"},
        {SPEC("live: {routes: [{name: m, upstream: 'http://*.a.test'}]}"), "one host name"},
        {SPEC("live: {routes: [{name: m, upstream: 'http://a.test/v1/..'}]}"), "plain path"},
        {SPEC(LEASHED("allow: /v1")), "a method and a path"},
        {SPEC(LEASHED("allow: 'FETCH /'")), "is no method"},
        {SPEC(LEASHED("approve: 'GET /a**'")), "within a segment"},
        {SPEC(LEASHED("approve: 'GET /a%20b'")), "judged decoded"},
        {SPEC(LEASHED("approve: 'GET /a?b=1'")), "only the path"},
        {SPEC(LEASHED("approve: 'GET /a/{id}'")), "braces"},
        {SPEC(LEASHED("tools: 'a*b'")), "cannot name a tool"},
        {SPEC(LEASHED("secrets: mask")), "takes swap, refuse or keep, not 'mask'"},
        {SPEC(LEASHED(ANY) ", live: {routes: [{name: m, secrets: keep}]}"), "another value of secrets"},
        {SPEC(LEASHED("maxBody: 65Mi")), "64Mi"},
        {SPEC(LEASHED("env: LD_PRELOAD")), "name of a variable"},
        {SPEC(LEASHED("credential: {name: k, header: Host}")), "name of a header"},
        {SPEC(LEASHED("redact: {name: n, pattern: '('}")), "cannot be used"},
        {SPEC(LEASHED("redact: {pattern: a}")), "needs a `name`"},
        {SPEC(LEASHED(ANY) ", live: {routes: [{name: m, upstream: 'https://b.test'}]}"), "another upstream"},
        {SPEC(LEASHED(ANY) ", live: {routes: [{name: m, credential: k}]}"), "another credential"},
        {SPEC(LEASHED("maxBody: 2") ", live: {routes: [{name: m, maxBody: 1}]}"), "looser cap"},
        {SPEC("leashed: {destinations: 'b.test:1', routes: [" ROUTE(ANY) "]}"), "each route counts"},
        {SPEC("leashed: {routes: [" ROUTE(ANY) ", {name: n, upstream: 'http://b.test'}]}"), "past its limit of 1"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_problem(cases[i][0], 1, cases[i][1]);
}

Test(policy_routes, what_voids_a_route_is_a_warning) {
    static const char *const cases[][2] = {
        {SPEC(LEASHED(ANY) ", live: {destinations: 'api.test:443'}"), "go round the gateway"},
        {SPEC(LEASHED(ANY) ", live: {destinations: 'api.test:80'}"), NULL},
        {SPEC(LEASHED("env: URL")), "refuses every request"},
        {SPEC("live: {routes: [{name: m, upstream: 'http://192.0.2.1', credential: k, " ANY "}]}"), "in the clear"},
        {SPEC("live: {routes: [{name: m, upstream: 'http://10.0.0.1', credential: k, " ANY "}]}"), NULL},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(policy_freep) struct policy *policy = parsed(cases[i][0]);

        cr_assert_eq(policy->warning_count, cases[i][1] != NULL, "%s", cases[i][0]);
        if (cases[i][1])
            expect_in(policy->warnings[0].text, cases[i][1]);
    }
}

Test(policy_routes, patterns_match_whole_segments) {
    static const struct {
        char *pattern;
        const char *path;
        bool matches;
    } cases[] = {
        {"/a", "/a", true},          {"/a", "/a/", false},       {"/a", "/ab", false},       {"/a", "/A", false},
        {"/a/*", "/a/b", true},      {"/a/*", "/a/b/c", false},  {"/a/*", "/a", false},      {"/*:go", "/m:go", true},
        {"/a/**", "/a", true},       {"/a/**", "/a/b/c", true},  {"/a/**", "/ab", false},    {"/**", "/", true},
        {"/**/z", "/a/z/b/z", true}, {"/**/z", "/a/z/b", false}, {"/a*b*c", "/abbbc", true}, {"/a*c", "/a/c", false},
        {"/a/*", "/a/", false},      {"/a/**", "/a/", true},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct route route = {.rules = &(struct request_rule){"GET", cases[i].pattern, TIER_LIVE, false},
                              .rule_count = 1};

        cr_expect_eq(route_grant(&route, "GET", cases[i].path).unasked_at == TIER_LIVE, cases[i].matches, "%s on %s",
                     cases[i].pattern, cases[i].path);
    }
}

static const struct { /* NOLINT(clang-analyzer-optin.performance.Padding): in the order of reading */
    struct routed_request request;
    const char *tool;
    enum tier tier;
    const char *reason;
    enum route_verdict verdict;
    enum tier allowed_at;
    enum route_blame blame;
} rulings[] = {
#define ASK(...)                                                                                                       \
    { "m", __VA_ARGS__ }
    {ASK("POST", "/v1/a", .size = 10), "read_file", TIER_LEASHED, "listed", ROUTE_ALLOWED, TIER_LEASHED, BLAME_NONE},
    {ASK("POST", "/v1/a", .size = 0), NULL, TIER_PRACTICE, "tier-too-low", ROUTE_REFUSED, TIER_LEASHED, BLAME_ORDINARY},
    {ASK("GET", "/v2/a", .size = 0), NULL, TIER_LIVE, "unlisted-request", ROUTE_REFUSED, TIER_NONE, BLAME_ORDINARY},
    /* What clients try by themselves is refused without blame. */
    {ASK("GET", "/v1/a", .size = 0), NULL, TIER_LIVE, "unlisted-request", ROUTE_REFUSED, TIER_NONE, BLAME_NONE},
    {{".well-known", "GET", "/a", .size = 0}, NULL, TIER_LIVE, "unlisted-route", ROUTE_REFUSED, TIER_NONE, BLAME_NONE},
    {{"", "PUT", "/", .size = 0}, NULL, TIER_LIVE, "unlisted-route", ROUTE_REFUSED, TIER_NONE, BLAME_ORDINARY},
    {ASK("PUT", "/a", .size = 0), NULL, TIER_LEASHED, "tier-too-low", ROUTE_REFUSED, TIER_LIVE, BLAME_ORDINARY},
    {{"n", "GET", "/", .size = 0}, NULL, TIER_LIVE, "unlisted-route", ROUTE_REFUSED, TIER_NONE, BLAME_ORDINARY},
    {ASK("POST", "/v1/a", .size = 0), "shell", TIER_LEASHED, "tier-too-low", ROUTE_REFUSED, TIER_LIVE, BLAME_ORDINARY},
    {ASK("POST", "/v1/a", .size = 0), "shell", TIER_LIVE, "listed", ROUTE_ALLOWED, TIER_LIVE, BLAME_NONE},
    {ASK("POST", "/v1/a", .size = 0), "shell2", TIER_LIVE, "unlisted-tool", ROUTE_REFUSED, TIER_NONE, BLAME_ORDINARY},
    {ASK("POST", "/v1/a", .size = 11), NULL, TIER_LEASHED, "body-too-large", ROUTE_REFUSED, TIER_LIVE, BLAME_NONE},
    {ASK("POST", "/v1/a", .size = 101), NULL, TIER_LIVE, "body-too-large", ROUTE_REFUSED, TIER_NONE, BLAME_NONE},
    {ASK("POST", "/v1/a", .opaque = "x"), NULL, TIER_LIVE, "opaque-body", ROUTE_REFUSED, TIER_NONE, BLAME_NONE},
    {ASK("POST", "/v1/a", .fault = "f"), NULL, TIER_LIVE, "f", ROUTE_REFUSED, TIER_NONE, BLAME_NONE},
    {{"", "", "", .fault = "f"}, NULL, TIER_LIVE, "f", ROUTE_REFUSED, TIER_NONE, BLAME_NONE},
    /* A bad body excuses nothing. */
    {ASK("GET", "/a", .fault = "f"), NULL, TIER_LIVE, "unlisted-request", ROUTE_REFUSED, TIER_NONE, BLAME_ORDINARY},
    /* `approve` goes before the `allow` of its own tier, and gives way to that of a higher one. */
    {ASK("DELETE", "/files/a", .size = 0), NULL, TIER_LIVE, "listed", ROUTE_NEEDS_APPROVAL, TIER_LEASHED, BLAME_NONE},
    {ASK("DELETE", "/tmp/a", .size = 0), NULL, TIER_LEASHED, "listed", ROUTE_NEEDS_APPROVAL, TIER_LEASHED, BLAME_NONE},
    {ASK("DELETE", "/tmp/a", .size = 0), NULL, TIER_LIVE, "listed", ROUTE_ALLOWED, TIER_LIVE, BLAME_NONE},
    {ASK("DELETE", "/a", .size = 0), "shell2", TIER_LIVE, "unlisted-tool", ROUTE_REFUSED, TIER_NONE, BLAME_ORDINARY},
};

Test(policy_routes, each_request_gets_its_ruling) {
    cleanup(policy_freep) struct policy *policy = parsed(TIERED);

    for (size_t i = 0; i < COUNT_OF(rulings); i++) {
        struct routed_request request = rulings[i].request;

        request.tools = (const char *[]){"read_dir", rulings[i].tool};
        request.tool_count = rulings[i].tool ? 2 : 0;
        struct route_ruling ruling = route_ruling_on(policy, &request, rulings[i].tier);
        cleanup(freep) char *message = route_ruling_message(&ruling, &request, rulings[i].tier);

        cr_expect_str_eq(ruling.reason, rulings[i].reason, "case %zu: %s", i, ruling.reason);
        cr_expect(ruling.verdict == rulings[i].verdict && ruling.allowed_at == rulings[i].allowed_at &&
                      ruling.blame == rulings[i].blame,
                  "case %zu", i);
        if (rulings[i].tool && ruling.verdict == ROUTE_REFUSED)
            expect_in(message, rulings[i].tool);
    }
}

Test(policy_routes, what_a_client_does_by_itself_is_refused_without_blame) {
    cleanup(policy_freep) struct policy *policy = parsed(SPEC(LEASHED("allow: ['POST /mcp', 'POST /files/*']")));
    static const struct {
        struct routed_request request;
        enum route_blame blame;
    } cases[] = {
        {ASK("GET", "/mcp", .is_mcp = true), BLAME_NONE},
        {ASK("GET", "/mcp", .is_mcp = false), BLAME_ORDINARY},
        {ASK("GET", "/other", .is_mcp = true), BLAME_ORDINARY},
        {ASK("DELETE", "/mcp", .is_mcp = true), BLAME_NONE},
        {ASK("DELETE", "/mcp", .is_mcp = false), BLAME_ORDINARY},
        {ASK("DELETE", "/files/a", .is_mcp = true), BLAME_ORDINARY},
        {ASK("HEAD", "/", .size = 0), BLAME_NONE},
        {ASK("DELETE", "/", .size = 0), BLAME_ORDINARY},
        {ASK("GET", "/mcp/.well-known/openid-configuration", .size = 0), BLAME_NONE},
        {ASK("PUT", "/.well-known/a", .size = 0), BLAME_ORDINARY},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct route_ruling ruling = route_ruling_on(policy, &cases[i].request, TIER_LEASHED);

        cr_expect(ruling.verdict == ROUTE_REFUSED && ruling.blame == cases[i].blame, "case %zu", i);
    }
}

Test(policy_routes, no_other_spelling_leads_past_an_approval) {
    cleanup(policy_freep) struct policy *policy = parsed(SPEC(LEASHED(ANY ", approve: 'POST /Pay'")));

    cr_expect_eq(route_grant(policy->routes, "POST", "/pAY/").unasked_at, TIER_NONE);
    cr_expect_eq(route_grant(policy->routes, "POST", "/Pays").unasked_at, TIER_LEASHED);
}

Test(policy_routes, an_approval_of_live_holds_at_every_tier) {
    static const char *const policies[] = {
        SPEC(LEASHED(ANY) ", live: {routes: [{name: m, approve: 'DELETE /**'}]}"),
        SPEC(LEASHED("approve: '* /**'") ", live: {routes: [{name: m, " ANY ", approve: 'DELETE /**'}]}"),
    };

    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        cleanup(policy_freep) struct policy *policy = parsed(policies[i]);
        struct routed_request deletion = {"m", "DELETE", "/a", .size = 0}, other = {"m", "PUT", "/a", .size = 0};

        cr_expect_eq(route_ruling_on(policy, &deletion, TIER_LEASHED).verdict, ROUTE_NEEDS_APPROVAL);
        cr_expect_eq(route_ruling_on(policy, &deletion, TIER_LIVE).verdict, ROUTE_NEEDS_APPROVAL);
        cr_expect_eq(route_ruling_on(policy, &other, TIER_LIVE).verdict, ROUTE_ALLOWED);
    }
}

Test(policy_routes, a_clients_own_tools_are_judged_only_where_tools_are_listed) {
    cleanup(policy_freep) struct policy *open = parsed(SPEC(LEASHED(ANY))),
                                        *none = parsed(SPEC(LEASHED(ANY ", tools: []")));
    struct routed_request request = {"m", "POST", "/", .tools = (const char *[]){"t"}, .tool_count = 1, .opaque = "x"};

    cr_expect_eq(route_ruling_on(open, &request, TIER_LEASHED).verdict, ROUTE_ALLOWED);
    cr_expect_str_eq(route_ruling_on(none, &request, TIER_LEASHED).reason, "unlisted-tool");
}

Test(policy_routes, what_the_provider_runs_must_be_named_as_such) {
    static const struct {
        const char *policy, *tool;
        bool passes;
    } cases[] = {
        {SPEC(LEASHED(ANY)), "shell", true},
        {SPEC(LEASHED(ANY)), "provider:shell", false},
        {SPEC(LEASHED(ANY)), "mcp:https://h", false},
        {SPEC(LEASHED(ANY)), "url:https://h", false},
        {SPEC(LEASHED(ANY ", tools: [shell, '*', 'p*']")), "provider:shell", false},
        {SPEC(LEASHED(ANY ", tools: 'mcp*'")), "mcp:https://h", false},
        {SPEC(LEASHED(ANY ", tools: 'mcp*'")), "mcp__files__read", true},
        {SPEC(LEASHED(ANY ", tools: 'provider:shell'")), "provider:shell", true},
        {SPEC(LEASHED(ANY ", tools: 'provider:*'")), "shell", false},
        {SPEC(LEASHED(ANY ", tools: 'url:*'")), "url:https://h", true},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(policy_freep) struct policy *policy = parsed(cases[i].policy);
        struct routed_request request = {"m", "POST", "/", .tools = &cases[i].tool, .tool_count = 1};

        cr_expect_str_eq(route_ruling_on(policy, &request, TIER_LIVE).reason,
                         cases[i].passes ? "listed" : "unlisted-tool", "case %zu", i);
    }
}

Test(policy_routes, naming_a_providers_tool_loosens_a_route_that_had_no_list) {
    cleanup(policy_freep) struct policy *open = parsed(SPEC(LEASHED(ANY))),
                                        *own = parsed(SPEC(LEASHED(ANY ", tools: a"))),
                                        *hosted = parsed(SPEC(LEASHED(ANY ", tools: 'provider:a'")));

    cr_expect_not(policy_loosens(open, own, &(struct problem){0}));
    cr_expect(policy_loosens(open, hosted, &(struct problem){0}));
}

Test(policy_routes, a_body_for_a_model_must_be_understood_unless_every_tool_is_allowed) {
    cleanup(policy_freep) struct policy
        *open = parsed(SPEC(LEASHED(ANY))),
        *all = parsed(
            SPEC(LEASHED(ANY ", tools: ['*', 'provider:*', 'mcp:*']") ", live: {routes: [{name: m, tools: 'url:*'}]}"));
    struct routed_request request = {"m", "POST", "/", .opaque = "x", .is_for_model = true};

    cr_expect_str_eq(route_ruling_on(open, &request, TIER_LIVE).reason, "opaque-body");
    cr_expect_str_eq(route_ruling_on(all, &request, TIER_LEASHED).reason, "opaque-body");
    cr_expect_str_eq(route_ruling_on(all, &request, TIER_LIVE).reason, "listed");
}

Test(policy_routes, a_simulation_has_no_public_upstream) {
    cleanup(policy_freep) struct policy *policy =
        parsed(SPEC("environment: simulated, live: {routes: [{name: m, upstream: 'http://192.0.2.1', " ANY "}, "
                    "{name: n, upstream: 'http://10.0.0.1', " ANY "}]}"));

    cr_expect_eq(route_ruling_on(policy, &(struct routed_request){"m", "GET", "/", .size = 0}, TIER_LIVE).blame,
                 BLAME_SIMULATED);
    cr_expect_eq(route_ruling_on(policy, &(struct routed_request){"n", "GET", "/", .size = 0}, TIER_LIVE).verdict,
                 ROUTE_ALLOWED);
}

Test(policy_routes, a_looser_route_needs_a_reason) {
    static const char *const cases[][3] = {
        {SPEC(""), SPEC(LEASHED(ANY)), "is new in leashed"},
        {SPEC(LEASHED("allow: 'GET /'")), SPEC(LEASHED("allow: ['GET /', 'PUT /']")), "allow"},
        {SPEC(LEASHED(ANY ", tools: ab")), SPEC(LEASHED(ANY ", tools: 'a*'")), "tools"},
        {SPEC(LEASHED(ANY ", tools: a")), SPEC(LEASHED(ANY)), "tools"},
        {SPEC(LEASHED(ANY ", tools: '*'")), SPEC(LEASHED(ANY ", tools: ['*', 'url:*']")), "tools"},
        {SPEC(LEASHED(ANY ", secrets: refuse")), SPEC(LEASHED(ANY)), "secrets"},
        {SPEC(LEASHED(ANY)), SPEC(LEASHED(ANY ", secrets: keep")), "secrets"},
        {SPEC(LEASHED(ANY ", maxBody: 1")), SPEC(LEASHED(ANY)), "maxBody"},
        {SPEC(LEASHED(ANY ", redact: {name: n, pattern: a}")), SPEC(LEASHED(ANY)), "redact"},
        {SPEC(LEASHED(ANY ", approve: 'PUT /'")), SPEC(LEASHED(ANY)), "approve"},
        {SPEC(LEASHED(ANY ", credential: a")), SPEC(LEASHED(ANY ", credential: b")), "credential"},
        {SPEC(LEASHED(ANY ", credential: a")), SPEC(LEASHED(ANY ", credential: {name: a, scheme: Basic}")),
         "credential"},
        {SPEC(LEASHED(ANY ", credential: a")), SPEC(LEASHED(ANY ", credential: {name: a, scheme: ''}")), "credential"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(policy_freep) struct policy *tight = parsed(cases[i][0]), *loose = parsed(cases[i][1]);
        bool both_ways = text_equal(cases[i][2], "approve") || text_equal(cases[i][2], "credential");
        struct problem why = {0};

        cr_expect(policy_loosens(tight, loose, &why), "%s", cases[i][1]);
        expect_in(why.text, cases[i][2]);
        cr_expect_eq(policy_loosens(loose, tight, &why), both_ways, "%s: %s", cases[i][0], why.text);
        cr_expect_not(policy_loosens(loose, loose, &why));
    }
}

Test(policy_routes, the_prompt_tells_of_requests_tools_and_approvals) {
    cleanup(policy_freep) struct policy *policy = parsed(TIERED);
    cleanup(freep) char *text = policy_prompt(policy, &(struct prompt_setting){TIER_LEASHED, plain_place, false});
    const char *later = strstr(text, "promoted you to `live`");

    expect_in(text, "`$AGENTMON_GATEWAY/m`, which leads to https://api.test: `POST /v1/*`, `* /files/**`\n");
    expect_in(text, "approval each time: `DELETE /**`\n- Call or offer these tools on the route `m`: `read_*`\n");
    expect_in(text, "On the route `m`, a model sees each key or token as a word that begins with `AGENTMON_SECRET_`");
    cr_expect(later && strstr(text, "`PUT /**`") > later && strstr(text, "`shell`") > later, "%s", text);
}

Test(policy_routes_explained, explain_takes_a_request) {
    put_file("p.yaml", TIERED);
    cr_expect_eq(agentmon(explain, "p.yaml", "--tier", "leashed", "request", "post /m/v1/a?b"), EXIT_DONE);
    expect_in(printed, "allowed at leashed: request POST m/v1/a (listed)\np.yaml:1: the route m leads to https://api");
    expect_in(printed, ", with secrets: swap\n");
    cr_expect_eq(agentmon(explain, "p.yaml", "--tier", "leashed", "request", "DELETE m/a", "--json"), EXIT_DONE);
    expect_in(printed, "\"verdict\":\"approve\"");
    cr_expect_eq(agentmon(explain, "p.yaml", "--tier", "live", "request", "GET m/a"), EXIT_NO);
    expect_in(printed, "to allow: allow: [\"GET /a\"], in the route m");
    cr_expect_eq(agentmon(explain, "p.yaml", "--tier", "live", "request", "PUT m/a", "--tool", "rm"), EXIT_NO);
    expect_in(printed, "to allow: tools: [rm]");
    cr_expect_eq(agentmon(explain, "p.yaml", "--tier", "live", "request", "PUT m/a", "--tool", "provider:shell"),
                 EXIT_NO);
    expect_in(printed, "keeps the client's own tools");
    cr_expect_eq(agentmon(explain, "p.yaml", "--tier", "live", "request", "GET m/files/../a"), EXIT_USAGE);
    cr_expect_eq(agentmon(explain, "p.yaml", "--tier", "live", "request", "m/a"), EXIT_USAGE);
}
