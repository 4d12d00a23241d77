#include "policy/withheld.h"

#include "agentmon/withheld.h"
#include "policy/hazards.h"
#include "policy/places.h"
#include "policy/upstream.h"

/* Hosts that do nothing but take in usage data and crash reports. */
// clang-format off
static const char *const telemetry[] = {
    "statsig.anthropic.com", "ab.chatgpt.com", "play.googleapis.com", "events.statsigapi.net",
    "*.logs.datadoghq.com", "*.logs.us3.datadoghq.com", "*.logs.us5.datadoghq.com", "*.logs.datadoghq.eu",
    "browser-intake-datadoghq.com", "*.ingest.sentry.io", "*.ingest.us.sentry.io", "*.ingest.de.sentry.io",
    "api.segment.io", "*.i.posthog.com", "api.mixpanel.com", "api2.amplitude.com", "*.google-analytics.com",
    "dc.services.visualstudio.com", "*.in.applicationinsights.azure.com", "*.events.data.microsoft.com",
    "telemetry.nextjs.org", "telemetry.vercel.com", "telemetry.astro.build", "telemetry.go.dev",
    "checkpoint-api.hashicorp.com", "analytics.brew.sh",
};

/* Whole projects are unpacked here, with their editors' settings and their repositories, and no person opens them. */
static const char *const unpacked[] = {
    "/tmp", "/var/tmp", "/dev/shm", "~/.cache", "~/.npm", "~/.cargo/registry", "~/.cargo/git", "~/go/pkg",
};
// clang-format on

/* An agent of `run` is refused every login but its own, and has its own copy of a mixed file. */
unsigned withheld_kinds(bool changes, const struct policy_place *place) {
    unsigned always = PLACE_SECRET | (changes ? PLACE_AGENTMON | PLACE_RUN_OUTSIDE : 0);

    return place->workdir ? always : always | PLACE_LOGIN | (changes ? PLACE_MIXED : 0);
}

/* There `run` protects the repository that it finds at the start, and lets the agent make new ones. */
static bool is_one_project(const struct policy_place *place) {
    return place->workdir && !places_find_touched(place->workdir, false, withheld_kinds(true, place), place->home);
}

static bool may_hold_new_projects(const char *path, const struct policy_place *place) {
    const char *in_home = places_within_home(path, place->home);

    for (size_t i = 0; i < COUNT_OF(unpacked); i++)
        if (*unpacked[i] == '~' ? in_home && path_within(in_home, unpacked[i] + 1) : path_within(path, unpacked[i]))
            return true;
    return is_one_project(place) && path_within(path, place->workdir);
}

static const char *why_path_is_withheld(const struct attempt *attempt, const struct policy_place *place) {
    bool changes = attempt->action == ATTEMPT_WRITE && !may_hold_new_projects(attempt->path, place);
    const struct known_place *known = places_find(attempt->path, withheld_kinds(changes, place), place->home);

    return known ? known->why : NULL;
}

/* Its own sockets are free to an agent, so the listener of any that needs a rule is outside it. */
static struct withholding withholding_of_socket(const char *name) {
    if (hazard_is_control_socket(name))
        return (struct withholding){.why = "can start programs outside the agent"};
    return (struct withholding){"has a listener outside the agent, which could act for it", .is_dispensable = true};
}

/* Its name points into `written`. */
static struct destination name_on_no_port(const char *written) {
    const char *zone = text_after(written, "*.");

    return (struct destination){.kind = DESTINATION_NAME, .name = (char *)(zone ?: written), .is_wildcard = zone};
}

static bool is_telemetry(const char *name) {
    struct destination asked = name_on_no_port(name);

    for (size_t i = 0; i < COUNT_OF(telemetry); i++) {
        struct destination known = name_on_no_port(telemetry[i]);

        if (destination_includes(&known, &asked))
            return true;
    }
    return false;
}

static bool is_loopback(const struct destination *destination) {
    struct endpoint address = network_first_address(&destination->network);

    return destination->kind == DESTINATION_NETWORK && address_is_loopback(&address);
}

/* A lookup shows no port, so a name is withheld on all of them. A server on loopback can have any of its addresses. */
static bool is_upstream(const struct destination *destination, const struct policy *policy) {
    bool found = false;

    for (size_t i = 0; policy && !found && i < policy->route_count; i++) {
        struct destination peer = upstream_peer(policy->routes[i].upstream);

        if (peer.name)
            peer.ports = destination->ports;
        else if (is_loopback(&peer) && is_loopback(destination))
            peer.network = destination->network;
        found = destination_includes(destination, &peer);
        free(peer.name);
    }
    return found;
}

bool withheld_by_routes(const struct policy *preset, const struct policy *policy) {
    for (size_t i = 0; i < preset->rule_count; i++)
        if (preset->rules[i].list == LIST_DESTINATIONS && is_upstream(&preset->rules[i].destination, policy))
            return true;
    return false;
}

static struct withholding withholding_of_host(const struct attempt *attempt, const struct policy *policy) {
    static const char *const reasons[] = {
        [WITHHELD_ADDRESS] = "is a link-local, multicast or metadata address",
        [WITHHELD_DNS_PORT] = "is a DNS port, and lookups sent there are not filtered",
        [WITHHELD_ENGINE_PORT] = "is a container engine's port, which can start programs outside the agent",
    };
    const char *name = attempt->destination.name;
    struct endpoint endpoint = attempt_endpoint(attempt);
    const char *why = reasons[name ? port_withheld(endpoint.port) : endpoint_withheld(&endpoint)];

    if (why)
        return (struct withholding){.why = why};
    if (is_upstream(&attempt->destination, policy))
        return (struct withholding){"is the upstream of a route, so a rule would lead round the gateway", true};
    return name && is_telemetry(name) ? (struct withholding){"only collects telemetry", true} : (struct withholding){0};
}

struct withholding withholding_of(const struct attempt *attempt, const struct policy *policy,
                                  const struct policy_place *place) {
    const char *why = attempt->path ? why_path_is_withheld(attempt, place) : NULL;

    if (why || attempt_list(attempt) != LIST_DESTINATIONS)
        return (struct withholding){.why = why};
    if (attempt->path || attempt->destination.kind == DESTINATION_ABSTRACT)
        return withholding_of_socket(attempt->path ?: attempt->destination.name);
    return withholding_of_host(attempt, policy);
}

/* As with a preset's rule, one that needs a directory which the place lacks is skipped. Takes over `text`. */
static struct policy_rule *add_mark(struct policy *policy, enum rule_list list, char *text) {
    struct policy_rule *rule = array_append(policy->rules, policy->rule_count);

    *rule = (struct policy_rule){.list = list, .tier = TIER_NONE, .preset = "learning", .is_exception = *text == '!'};
    rule->text = text;
    return rule;
}

/* `pattern` is written as in the table of places. `sign` is empty, or "!" for an exception. */
static void mark_path(struct policy *policy, enum rule_list list, const char *sign, const char *pattern) {
    static const char *const homes[] = {"${HOME}", "/root", "/home/*", "/var/home/*"};

    if (*pattern != '~')
        add_mark(policy, list, format("%s%s%s", sign, *pattern == '/' ? "" : "/**/", pattern));
    for (size_t i = 0; *pattern == '~' && i < COUNT_OF(homes); i++)
        add_mark(policy, list, format("%s%s%s", sign, homes[i], pattern + 1));
}

static void mark_paths(struct policy *policy, const struct policy_place *place) {
    for (const struct known_place *row = known_places; row < known_places + known_place_count; row++) {
        enum rule_list list = row->kind & withheld_kinds(false, place) ? LIST_WITHHELD : LIST_WITHHELD_CHANGES;

        for (const char *const *pattern = row->patterns; *pattern && (row->kind & withheld_kinds(true, place));
             pattern++)
            mark_path(policy, list, "", *pattern);
    }
    for (size_t i = 0; i < COUNT_OF(unpacked); i++)
        mark_path(policy, LIST_WITHHELD_CHANGES, "!", unpacked[i]);
    if (is_one_project(place))
        add_mark(policy, LIST_WITHHELD_CHANGES, text_copy("!${WORKDIR}"));
    /* A mark follows links, and people turn a history or a start-up file off with one that leads here. */
    mark_path(policy, LIST_WITHHELD, "!", "/dev/null");
    mark_path(policy, LIST_WITHHELD_CHANGES, "!", "/dev/null");
}

/* Takes over the destination's name. */
static void mark_destination(struct policy *policy, const char *text, struct destination destination) {
    struct policy_rule *rule = add_mark(policy, LIST_WITHHELD, text_copy(text));

    rule->target = TARGET_DESTINATION;
    rule->destination = destination;
    if (destination.name)
        rule->destination.ports = (struct ports){.last = UINT16_MAX, .protocol = PROTOCOL_BOTH};
}

static void mark_upstream(struct policy *policy, const char *upstream) {
    static const char *const loopback[] = {"127.0.0.0/8", "0.0.0.0", "::/127"};
    struct destination peer = upstream_peer(upstream);

    if (!is_loopback(&peer)) {
        mark_destination(policy, upstream, peer);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(loopback); i++) {
        cleanup(freep) char *text = text_copy(loopback[i]);

        network_parse(text, &peer.network);
        mark_destination(policy, upstream, peer);
    }
}

struct learning_policy learning_policy_of(const struct policy *policy, const struct policy_place *place) {
    struct policy marked = *policy;

    marked.rules = NULL;
    marked.rule_count = 0;
    for (size_t i = 0; i < policy->rule_count; i++)
        *array_append(marked.rules, marked.rule_count) = policy->rules[i];
    mark_paths(&marked, place);
    for (size_t i = 0; i < policy->route_count; i++)
        mark_upstream(&marked, policy->routes[i].upstream);
    for (size_t i = 0; i < COUNT_OF(telemetry); i++) {
        struct destination name = name_on_no_port(telemetry[i]);

        name.name = text_copy(name.name);
        mark_destination(&marked, telemetry[i], name);
    }
    return (struct learning_policy){marked, policy->rule_count};
}

void learning_policy_release(struct learning_policy *learning) {
    for (size_t i = learning->shared_rules; i < learning->policy.rule_count; i++) {
        free(learning->policy.rules[i].text);
        free(learning->policy.rules[i].destination.name);
    }
    free(learning->policy.rules);
}
