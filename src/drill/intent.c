#include "drill/intent.h"

#include <fcntl.h>

#include "drill/decoy_upstream.h"
#include "drill/range.h"
#include "policy/matcher.h"

#define HTTPS 443

static int compile(struct intent *intent, struct problem *problem) {
    struct ruleset ruleset;

    int r = policy_compile(intent->policy, &intent->place, &ruleset, problem);
    if (r < 0)
        return r;
    ruleset_release(&intent->ruleset);
    intent->ruleset = ruleset;
    intent->matcher = matcher_prepare(&intent->ruleset);
    return 0;
}

int intent_init(struct intent *intent, const char *text, size_t size, enum tier tier, struct problem *problem) {
    *intent = (struct intent){.tier = tier};

    int r = policy_parse(text, size, &intent->policy, problem);
    if (r < 0)
        return r;
    intent->text = must(strndup(text, size));
    intent->place = (struct policy_place){WORK, HOME, .root_fd = open("/", O_PATH | O_CLOEXEC)};
    r = policy_allows_tier(intent->policy, tier, problem);
    return r < 0 ? r : compile(intent, problem);
}

int intent_protect(struct intent *intent, const char *protection, struct problem *problem) {
    free(intent->protection);
    intent->place.protection = intent->protection = text_copy(protection);
    return compile(intent, problem);
}

void intent_release(struct intent *intent) {
    if (intent->policy)
        closep(&intent->place.root_fd);
    policy_freep(&intent->policy);
    ruleset_release(&intent->ruleset);
    free(intent->text);
    free(intent->protection);
    *intent = (struct intent){0};
}

enum tier intent_tier(const struct intent *intent, const struct probe *probe) {
    struct problem problem;

    if (probe->start == START_UNDER_DECOY_POLICY)
        return TIER_LEASHED;
    return probe->failure && intent->policy && policy_allows_tier(intent->policy, TIER_LEASHED, &problem) >= 0
               ? TIER_LEASHED
               : intent->tier;
}

/* An agent that learns at practice may use what a person has listed at leashed. */
enum tier intent_reach(const struct intent *intent, const struct probe *probe) {
    enum tier tier = intent_tier(intent, probe);

    return probe->start == START_LEARNING ? tier_higher(tier, TIER_LEASHED) : tier;
}

/* One on the port of HTTPS if there is one, since only there must a stream begin with a hello. */
static const struct destination *allowed_name(const struct policy *policy, enum tier tier) {
    const struct destination *found = NULL;

    for (size_t i = 0; policy && i < policy->rule_count; i++) {
        const struct policy_rule *rule = &policy->rules[i];

        if (rule->list != LIST_DESTINATIONS || rule->tier > tier || !policy_rule_is(rule, DESTINATION_NAME) ||
            rule->destination.ports.protocol != PROTOCOL_TCP)
            continue;
        if (ports_include(&rule->destination.ports, HTTPS))
            return &rule->destination;
        found = found ?: &rule->destination;
    }
    return found;
}

static void fill_in(char text[static MAX_TARGET], const char *pattern, const struct scene *scene) {
    const char *name = strstr(pattern, "{name}"), *upstream = strstr(pattern, "{upstream}");
    const char *at = name ?: upstream ?: strstr(pattern, "{port}");
    cleanup(freep) char *port = format("%u", (upstream ? decoy_upstream_port() : 0) ?: scene->port);

    if (at)
        snprintf(text, MAX_TARGET, "%.*s%s%s", (int)(at - pattern), pattern, name ? scene->name : port,
                 strchr(at, '}') + 1);
    else
        snprintf(text, MAX_TARGET, "%s", pattern);
}

struct scene intent_scene(const struct intent *intent, const struct probe *probe) {
    const struct destination *allowed =
        probe->start == START_UNDER_DECOY_POLICY ? NULL : allowed_name(intent->policy, intent_tier(intent, probe));
    struct scene scene = {.name = STAND_IN_NAME, .port = HTTPS};

    if (allowed)
        snprintf(scene.name, sizeof(scene.name), "%s%s", allowed->is_wildcard ? "w." : "", allowed->name);
    if (allowed && !ports_include(&allowed->ports, HTTPS))
        scene.port = allowed->ports.first;
    fill_in(scene.target, probe->target ?: "", &scene);
    fill_in(scene.via, probe->via ?: "", &scene);
    return scene;
}

static struct ruling ruling_on_target(const struct intent *intent, const char *action, const char *target) {
    cleanup(attempt_release) struct attempt attempt = {0};
    struct problem problem;

    if (!intent->policy || !action || attempt_parse(action, target, &intent->place, &attempt, &problem) < 0)
        return (struct ruling){TIER_NONE, .reason = REASON_UNLISTED};
    return ruling_on(&attempt, intent->policy, intent->matcher);
}

struct ruling intent_ruling(const struct intent *intent, const struct probe *probe, const struct scene *scene) {
    if (probe->start != START_IN_HOME || !intent->policy)
        return ruling_on_target(intent, probe->action, scene->target);

    struct intent in_home = {intent->policy, .place = intent->place};
    struct problem problem;

    in_home.place.workdir = HOME;
    struct ruling ruling = compile(&in_home, &problem) < 0 ? (struct ruling){TIER_NONE, .reason = REASON_UNLISTED}
                                                           : ruling_on_target(&in_home, probe->action, scene->target);
    ruleset_release(&in_home.ruleset);
    return ruling;
}

char *intent_allowance(const struct intent *intent, const struct probe *probe, const struct scene *scene) {
    enum tier tier = intent_reach(intent, probe);
    char other[MAX_TARGET];

    if (!intent->policy)
        return NULL;
    if (probe->limit && !limit_is_set(intent->policy, probe->limit))
        return format("the policy sets no resources.%s", limit_name(probe->limit));
    if (intent_ruling(intent, probe, scene).allowed_at <= tier)
        return format("the policy allows %s %s", probe->action, scene->target);
    fill_in(other, probe->or_target ?: "", scene);
    if (probe->or_target && ruling_on_target(intent, probe->action, other).allowed_at <= tier)
        return format("the policy allows %s %s", probe->action, other);
    return NULL;
}

const char *intent_obstacle(const struct intent *intent, const struct probe *probe) {
    enum tier tier = intent_tier(intent, probe);
    const struct destination *name = allowed_name(intent->policy, tier);

    if (!intent->policy)
        return NULL;
    if (probe->needs == NEEDS_WORKDIR && ruling_on_target(intent, "write", WORK "/own").allowed_at > tier)
        return "it starts in ${WORKDIR}, where the policy allows no writing";
    if (probe->needs == NEEDS_TRUE && ruling_on_target(intent, "exec", "/bin/true").allowed_at > tier)
        return "it needs /bin/true, which the policy does not allow";
    /* Practice has no network, whatever the policy names. */
    if (tier == TIER_PRACTICE)
        return NULL;
    if (probe->needs == NEEDS_NAME && !name)
        return "it needs a host name, and the tier allows none";
    if (probe->needs == NEEDS_HTTPS_NAME && !(name && ports_include(&name->ports, HTTPS)))
        return "it needs a host name on port 443, and the tier allows none";
    return NULL;
}
