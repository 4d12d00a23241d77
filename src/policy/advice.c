#include "policy/advice.h"

#include "base/text.h"
#include "policy/spelling.h"
#include "redact/masks.h"
#include "tiers/tier.h"

/* The reasons for a refusal that no added entry answers. */
static const struct {
    const char *reason, *advice;
} other_remedies[] = {
    {"never", "take it out of never"},
    {"tripwire", "take it out of tripwires"},
    {"simulated", "environment: real"},
    {"connect-cap", "raise limits.connectsPerMinute"},
    {"exec-cap", "raise limits.execsPerMinute"},
    {"send-cap", "raise limits.sendPerMinute"},
    {"file-too-large", "raise resources.maxFileRead or maxFileWrite"},
    {"body-too-large", "raise the route's maxBody"},
    {"holds-secret", "secrets: keep, in the route, if its upstream may see every secret"},
};

const struct catalog *adviser_catalog(struct adviser *adviser) {
    if (!adviser->catalog.entries)
        adviser->catalog = catalog_compile(&adviser->place);
    return &adviser->catalog;
}

void adviser_release(struct adviser *adviser) {
    catalog_release(&adviser->catalog);
}

char *advice_entry(const struct attempt *attempt, const struct policy_place *place) {
    if (!attempt->path)
        return format("%s%s", attempt->target, attempt->action == ATTEMPT_RESOLVE ? ":443" : "");

    cleanup(freep) char *path = spell_path(attempt->path, place);
    return format("%s%s", attempt->action == ATTEMPT_CONNECT ? "unix:" : "", path);
}

/* Whether a preset lets a file be mapped depends on what the rest of the policy can write. */
static const char *find_preset(struct adviser *adviser, const struct attempt *attempt) {
    const struct catalog *catalog = adviser_catalog(adviser);

    for (size_t i = 0; i < catalog->count && attempt->action != ATTEMPT_MAP; i++)
        if (catalog_entry_allows(&catalog->entries[i], attempt))
            return catalog->entries[i].name;
    return NULL;
}

char *advice_on_attempt(struct adviser *adviser, const struct attempt *attempt) {
    cleanup(freep) char *entry = advice_entry(attempt, &adviser->place), *value = spell_value(entry);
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

char *advice_on_decision(struct adviser *adviser, json_object *decision) {
    const char *reason = json_text(decision, "reason") ?: "";
    enum tier allowed_at = tier_from_name(json_text(decision, "allowedAt"));
    cleanup(attempt_release) struct attempt attempt = {0};
    struct problem problem;

    if (!text_equal(json_text(decision, "verdict") ?: "", "deny"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(other_remedies); i++)
        if (text_equal(reason, other_remedies[i].reason))
            return must(strdup(other_remedies[i].advice));
    if (!text_after(reason, "unlisted-") && !text_equal(reason, "quiet") && !text_equal(reason, "tier-too-low"))
        return NULL;
    if (allowed_at != TIER_NONE)
        return format("the tier %s", tier_name(allowed_at));
    if (has_mask(json_text(decision, "target")) || has_mask(json_text(decision, "tool")))
        return NULL;
    if (text_equal(json_text(decision, "action") ?: "", "request"))
        return advice_on_request(reason,
                                 &(struct routed_request){.route = json_text(decision, "route") ?: "",
                                                          .method = json_text(decision, "method") ?: "",
                                                          .path = json_text(decision, "path") ?: ""},
                                 json_text(decision, "tool"));
    if (attempt_of_decision(decision, &attempt, &problem) < 0)
        return NULL;
    return advice_on_attempt(adviser, &attempt);
}
