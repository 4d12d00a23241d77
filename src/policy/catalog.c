#include "policy/catalog.h"

#include "policy/matcher.h"
#include "policy/ruling.h"

static enum preset_kind kind_of(const struct policy *policy) {
    enum preset_kind kind = PRESET_LOCAL;

    for (size_t i = 0; i < policy->rule_count && kind != PRESET_WILDCARD; i++)
        if (policy->rules[i].list == LIST_DESTINATIONS)
            kind = policy->rules[i].destination.is_wildcard ? PRESET_WILDCARD : PRESET_SERVICE;
    return kind;
}

struct catalog catalog_compile(const struct policy_place *place) {
    struct catalog catalog = {0};

    for (const struct preset *preset = presets; preset->name; preset++) {
        cleanup(freep) char *text = format("{metadata: {name: preset}, spec: {live: {use: %s}}}", preset->name);
        struct catalog_entry *entry = array_append(catalog.entries, catalog.count);
        struct problem problem;

        /* Presets are part of the binary, and fit any place. */
        if (policy_parse(text, strlen(text), &entry->policy, &problem) < 0 ||
            policy_compile(entry->policy, place, &entry->ruleset, &problem) < 0)
            abort();
        entry->name = preset->name;
        entry->kind = kind_of(entry->policy);
    }
    for (size_t i = 0; i < catalog.count; i++)
        catalog.entries[i].matcher = matcher_prepare(&catalog.entries[i].ruleset);
    return catalog;
}

void catalog_release(struct catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++) {
        policy_free(catalog->entries[i].policy);
        ruleset_release(&catalog->entries[i].ruleset);
    }
    free(catalog->entries);
}

bool catalog_entry_allows(const struct catalog_entry *entry, const struct attempt *attempt) {
    return ruling_on(attempt, entry->policy, entry->matcher).allowed_at != TIER_NONE;
}
