#include "policy/advice.h"

#include "policy/matcher.h"
#include "policy/places.h"
#include "policy/ruling.h"
#include "policy/spelling.h"
#include "policy/widening.h"
#include "policy/withheld.h"
#include "redact/masks.h"

/* The reasons for a refusal that no added entry answers. */
static const struct {
    unsigned reason;
    const char *advice;
} other_remedies[] = {
    {REASON_SIMULATED, "environment: real"},
    {REASON_CONNECT_CAP, "raise limits.connectsPerMinute"},
    {REASON_EXEC_CAP, "raise limits.execsPerMinute"},
    {REASON_SEND_CAP, "raise limits.sendPerMinute"},
    {REASON_FILE_TOO_LARGE, "raise resources.maxFileRead or maxFileWrite"},
    {REASON_BODY_TOO_LARGE, "raise the route's maxBody"},
    {REASON_LAPSED, "have it look the name up again, or raise network.addressGrace in the daemon's config"},
    {REASON_HOLDS_SECRET, "secrets: keep, in the route, if its upstream may see every secret"},
};

/* The reasons that stand for a list of the policy. */
#define LIST_OF_REASON(list, key, grant, reason, description) {reason, list},
static const struct {
    unsigned reason;
    enum rule_list list;
} marking_lists[] = {MARKING_LISTS(LIST_OF_REASON)};

const struct catalog *adviser_catalog(struct adviser *adviser) {
    if (!adviser->catalog.entries)
        adviser->catalog = catalog_compile(&adviser->place);
    return &adviser->catalog;
}

void adviser_release(struct adviser *adviser) {
    catalog_release(&adviser->catalog);
    ruleset_release(&adviser->ruleset);
}

char *advice_entry(const struct attempt *attempt, const struct policy_place *place) {
    if (!attempt->path)
        return format("%s%s", attempt->target, attempt->action == ATTEMPT_RESOLVE ? ":443" : "");

    cleanup(freep) char *path = spell_path(attempt->path, place);
    return path ? format("%s%s", attempt->action == ATTEMPT_CONNECT ? "unix:" : "", path) : NULL;
}

char *advice_quiet_entry(const struct attempt *attempt, const struct policy_place *place) {
    const char *name = attempt->destination.name;

    if (attempt->path || attempt->destination.kind != DESTINATION_NAME)
        return spell_is_legible(attempt->target) ? advice_entry(attempt, place) : NULL;
    return format("%s%s", name, strchr(name, '.') ? "" : ".");
}

const char *advice_objection(const struct adviser *adviser, const struct attempt *attempt) {
    const char *why = withholding_of(attempt, adviser->policy, &adviser->place).why;

    if (why || !attempt->path)
        return why;
    cleanup(freep) char *entry = advice_entry(attempt, &adviser->place);
    return widening_objection(attempt->path, attempt_list(attempt), &adviser->place)
               ?: (entry ? NULL : "has a name that no rule can spell");
}

/* Whether a preset lets a file be mapped depends on what the rest of the policy can write. */
static const char *find_preset(struct adviser *adviser, const struct attempt *attempt) {
    const struct catalog *catalog = adviser_catalog(adviser);

    for (size_t i = 0; i < catalog->count && attempt->action != ATTEMPT_MAP; i++)
        if (catalog_entry_allows(&catalog->entries[i], attempt) &&
            !withheld_by_routes(catalog->entries[i].policy, adviser->policy))
            return catalog->entries[i].name;
    return NULL;
}

/* An entry with a pid or a random name would not serve for the next try. */
static char *find_lasting_entry(const struct attempt *attempt, const struct policy_place *place) {
    cleanup(freep) char *entry = advice_entry(attempt, place);
    struct widening widening;

    if (!attempt->path || !entry)
        return take_ptr(entry);
    if (!widen_past_number(attempt->path, attempt_list(attempt), place, &widening))
        return widen_past_chance(entry, attempt_list(attempt), place);
    cleanup(freep) char *start = widening.path;
    return spell_prefix(start, place) ?: take_ptr(entry);
}

char *advice_on_attempt(struct adviser *adviser, const struct attempt *attempt) {
    if (advice_objection(adviser, attempt))
        return NULL;
    cleanup(freep) char *entry = find_lasting_entry(attempt, &adviser->place), *value = spell_value(entry);
    const char *key = rule_list_name(attempt_list(attempt)), *preset = find_preset(adviser, attempt);

    if (preset)
        return format("%s: [%s], or use: [%s]", key, value, preset);
    return format("%s: [%s]", key, value);
}

char *advice_on_request(const char *reason, const struct routed_request *request, const char *tool) {
    if (text_equal(reason, "unlisted-route"))
        return format("routes: an entry named %s", request->route);
    bool by_tool = tool && text_equal(reason, "unlisted-tool");
    cleanup(freep) char *entry = by_tool ? text_copy(tool) : format("%s %s", request->method, request->path);
    cleanup(freep) char *value = spell_value(entry);

    return format("%s: [%s], in the route %s%s", by_tool ? "tools" : "allow", value, request->route,
                  by_tool && is_providers_tool(tool) ? "; in a new list, \"*\" keeps the client's own tools" : "");
}

/* Returns the policy's rules for ruling_on, or 0 if there are none. */
static __u64 prepare_rules(struct adviser *adviser) {
    struct problem problem;

    if (!adviser->policy || (!adviser->ruleset.entries &&
                             policy_compile(adviser->policy, &adviser->place, &adviser->ruleset, &problem) < 0))
        return 0;
    return matcher_prepare(&adviser->ruleset);
}

enum tier adviser_allowed_at(struct adviser *adviser, const char *action, const char *target) {
    cleanup(attempt_release) struct attempt attempt = {0};
    struct problem problem;
    __u64 rules = attempt_parse(action, target, &adviser->place, &attempt, &problem) < 0 ? 0 : prepare_rules(adviser);

    return rules ? ruling_on(&attempt, adviser->policy, rules).allowed_at : TIER_NONE;
}

/* The entry of `list` that refuses it, or NULL. The agent may have been given another policy since. */
static const struct policy_rule *find_refusing_rule(struct adviser *adviser, const struct attempt *attempt,
                                                    enum rule_list list) {
    __u64 rules = prepare_rules(adviser);

    if (!rules)
        return NULL;
    struct ruling ruling = ruling_on(attempt, adviser->policy, rules);
    const struct policy_rule *rule = ruling_find_rule(&ruling, attempt, adviser->policy, &adviser->place);

    return rule && rule->list == list ? rule : NULL;
}

static char *advice_on_list(struct adviser *adviser, const struct entry *decision, enum rule_list list) {
    cleanup(attempt_release) struct attempt attempt = {0};
    const struct policy_rule *rule = NULL;
    struct problem problem;

    if (attempt_of_decision(decision, &attempt, &problem) >= 0) {
        /* Only `readOnly` leaves a file readable, so only there is nothing given away by naming the way to lift it. */
        if (list != LIST_READ_ONLY && withholding_of(&attempt, adviser->policy, &adviser->place).why)
            return NULL;
        rule = find_refusing_rule(adviser, &attempt, list);
    }
    if (!rule)
        return format("take it out of %s", rule_list_name(list));

    cleanup(freep) char *value = spell_value(rule->text);
    cleanup(freep) char *path = attempt.path ? spell_path(attempt.path, &adviser->place) : NULL;
    if (!path || text_equal(path, policy_rule_path(rule) ?: path))
        return format("take %s out of %s", value, rule_list_name(list));

    cleanup(freep) char *exception = format("!%s", path), *excepted = spell_value(exception);
    return format("take %s out of %s, or add %s there", value, rule_list_name(list), excepted);
}

static bool lacks_an_entry(unsigned reason) {
    return reason_is_unlisted(reason) || reason == REASON_QUIET || reason == REASON_TIER_TOO_LOW;
}

static bool may_be_advised(const struct adviser *adviser, const struct entry *decision) {
    cleanup(attempt_release) struct attempt attempt = {0};
    struct problem problem;

    return attempt_of_decision(decision, &attempt, &problem) >= 0 && !advice_objection(adviser, &attempt);
}

/* For the refusals that a setting or an address answers, whatever names the policy has. Otherwise NULL. */
static char *advice_on_naming(const struct adviser *adviser, const struct entry *decision) {
    const char *target = decision->target ?: "", *suffix = decision->suffix;
    const char *port = strrchr(target, ':');

    if (reason_from_name(decision->reason) == REASON_UNKNOWN_RESOLVER && port) {
        cleanup(freep) char *address = must(strndup(target + (*target == '['), port - target - 2 * (*target == '[')));
        cleanup(freep) char *value = spell_value(address);

        return format("network.resolvers: [%s] in the daemon's config, if you trust that resolver", value);
    }
    if (reason_from_name(decision->reason) == REASON_UNKNOWN_SUFFIX && suffix) {
        cleanup(freep) char *value = spell_value(suffix), *entry = format("%s:443", target), *name = spell_value(entry);
        bool may_list = may_be_advised(adviser, decision);

        return format("network.search: [%s] in the daemon's config, if that is a search suffix of yours%s%s%s", value,
                      may_list ? "; otherwise destinations: [" : "", may_list ? name : "", may_list ? "]" : "");
    }
    if (reason_from_name(decision->reason) != REASON_MISSING_SNI || !may_be_advised(adviser, decision))
        return NULL;
    cleanup(freep) char *value = spell_value(target);
    return format("destinations: [%s], since the client sends no server name; that opens every site at this address",
                  value);
}

char *advice_on_decision(struct adviser *adviser, const struct entry *decision) {
    unsigned reason = reason_from_name(decision->reason);
    enum tier allowed_at = decision->allowed_at;
    cleanup(attempt_release) struct attempt attempt = {0};
    struct problem problem;

    if (decision->verdict != VERDICT_DENY)
        return NULL;
    char *naming = advice_on_naming(adviser, decision);
    if (naming)
        return naming;
    for (size_t i = 0; i < COUNT_OF(other_remedies); i++)
        if (reason == other_remedies[i].reason)
            return text_copy(other_remedies[i].advice);
    for (size_t i = 0; i < COUNT_OF(marking_lists); i++)
        if (reason == marking_lists[i].reason && !lacks_an_entry(reason))
            return advice_on_list(adviser, decision, marking_lists[i].list);
    if (allowed_at != TIER_NONE && (lacks_an_entry(reason) || reason == REASON_WITHHELD))
        return format("the tier %s", tier_name(allowed_at));
    if (!lacks_an_entry(reason) || has_mask(decision->target) || has_mask(decision->tool))
        return NULL;
    if (decision->action == ACTION_REQUEST)
        return advice_on_request(decision->reason,
                                 &(struct routed_request){.route = decision->route ?: "",
                                                          .method = decision->method ?: "",
                                                          .path = decision->path ?: ""},
                                 decision->tool);
    if (attempt_of_decision(decision, &attempt, &problem) < 0)
        return NULL;
    return advice_on_attempt(adviser, &attempt);
}

/* The topmost directory of `path` that is still the known place, as a policy would write it. */
static char *spell_known_place(const char *path, const struct known_place *known, const struct policy_place *place) {
    cleanup(freep) char *top = text_copy(path);

    for (char *slash; (slash = strrchr(top, '/')) != top;) {
        *slash = '\0';
        if (places_find(top, known->kind, place->home) != known) {
            *slash = '/';
            break;
        }
    }
    return spell_path(top, place);
}

/* The kernel also protects where a known place's links lead, and what a repository's config names. */
static char *describe_protection(const char *path, bool is_secret, const struct policy_place *place) {
    unsigned kinds = is_secret ? PLACE_SECRET | PLACE_LOGIN : PLACE_AGENTMON | PLACE_MIXED | PLACE_RUN_OUTSIDE;
    const struct known_place *known = places_find(path, kinds, place->home);
    cleanup(freep) char *top = known ? spell_known_place(path, known, place) : NULL;

    if (known && known->kind == PLACE_AGENTMON)
        return format("it %s, and no rule lifts that protection", known->why);
    if (top)
        return format("`run` %s %s, which %s; only a %s that names it lifts that", is_secret ? "hides" : "protects",
                      top, known->why, is_secret ? "rule" : "write rule");
    if (is_secret)
        return format("`run` hides it, as a well-known place of secrets leads there; only a rule that names that place "
                      "lifts that");
    return format("`run` protects it, as something outside the agent would run or obey it; only a write rule that "
                  "names it lifts that, and none does for the agent's own policy");
}

static char *describe_guard(const char *guard) {
    bool is_of_sandbox = guard_from_name(guard) == GUARD_MOUNT || guard_from_name(guard) == GUARD_USER_NAMESPACE;
    cleanup(freep) char *name = text_printable(guard);

    return format("the guard %s refuses that at every tier, and no rule lifts it%s", name,
                  is_of_sandbox ? "; if a tool has a sandbox of its own, turn that off" : "");
}

char *advice_against(const struct adviser *adviser, const struct entry *decision) {
    unsigned reason = reason_from_name(decision->reason);
    cleanup(attempt_release) struct attempt attempt = {0};
    struct problem problem;

    if (decision->guard)
        return describe_guard(decision->guard);
    if (decision->verdict != VERDICT_DENY || attempt_of_decision(decision, &attempt, &problem) < 0)
        return NULL;
    if (attempt.path && (reason == REASON_SECRET || reason == REASON_PROTECTED))
        return describe_protection(attempt.path, reason == REASON_SECRET, &adviser->place);
    if (!lacks_an_entry(reason) && reason != REASON_WITHHELD && reason != REASON_NEVER && reason != REASON_TRIPWIRE)
        return NULL;

    const char *why = advice_objection(adviser, &attempt);
    bool is_dispensable = withholding_of(&attempt, adviser->policy, &adviser->place).is_dispensable;
    cleanup(freep) char *entry =
        is_dispensable && reason_is_unlisted(reason) ? advice_quiet_entry(&attempt, &adviser->place) : NULL;
    cleanup(freep) char *value = entry ? spell_value(entry) : NULL;

    if (value)
        return format("no rule is advised, since it %s; to refuse it at no cost: quiet: [%s]", why, value);
    return why && reason != REASON_QUIET ? format("no rule is advised, since it %s", why) : NULL;
}
