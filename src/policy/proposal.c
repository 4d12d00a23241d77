#include "policy/proposal.h"

#include <inttypes.h>
#include <sys/param.h>

#include "policy/check.h"
#include "policy/draft.h"
#include "tiers/tier.h"

int proposal_open(const char *text, size_t size, struct proposal *ret, struct problem *problem) {
    cleanup(proposal_release) struct proposal proposal = {.added = must(json_object_new_object())};

    int r = policy_parse(text, size, &proposal.original, problem);
    if (r >= 0)
        r = draft_parse(text, size, &proposal.draft, problem);
    if (r >= 0)
        *ret = take_value(proposal, (struct proposal){0});
    return r;
}

void proposal_release(struct proposal *proposal) {
    json_object_put(proposal->draft);
    json_object_put(proposal->added);
    policy_free(proposal->original);
    policy_free(proposal->current);
    free(proposal->notes);
}

void proposal_add(struct proposal *proposal, const char *key, const char *entry) {
    json_object_array_add(draft_list(proposal->added, key), must(json_object_new_string(entry)));
    policy_free(take_ptr(proposal->current));
}

void proposal_add_quiet(struct proposal *proposal, const char *entry) {
    json_object *quiet = draft_list(draft_map(proposal->draft, "spec"), rule_list_name(LIST_QUIET));

    json_append_text(quiet, entry);
    policy_free(take_ptr(proposal->current));
}

static json_object *tier_of(json_object *draft, enum tier tier) {
    return draft_map(draft_map(draft, "spec"), tier_name(tier));
}

static json_object *merge(const struct proposal *proposal, enum tier tier) {
    json_object *merged = NULL;

    json_object_deep_copy(proposal->draft, &merged, NULL);
    json_object *target = tier_of(must(merged), tier);
    json_object_object_foreach (proposal->added, key, entries)
        for_each_element (entries, element)
            json_object_array_add(draft_list(target, key), json_object_get(element));
    return merged;
}

static void set_limit(json_object *draft, enum tier tier, const char *key, uint64_t limit) {
    cleanup(freep) char *text = format("%" PRIu64, MIN(limit, MOST_COUNTED));

    json_set_text(draft_map(tier_of(draft, tier), "limits"), key, text);
}

int proposal_update(struct proposal *proposal, struct problem *problem) {
    if (proposal->current)
        return 0;
    scoped_json *merged = merge(proposal, TIER_LEASHED);

    set_limit(merged, TIER_LEASHED, "maxDestinations", MOST_COUNTED);
    cleanup(freep) char *text = draft_write(merged);
    return policy_parse(text, strlen(text), &proposal->current, problem);
}

/* A burst may lie across two minutes of the clock, so the cap is twice the busiest. */
static void fit_cap(struct proposal *proposal, json_object *draft, const char *key, uint64_t peak, uint64_t leashed,
                    uint64_t live) {
    if (2 * peak > leashed) {
        set_limit(draft, TIER_LEASHED, key, 2 * peak);
        proposal_note(proposal, "widened: %s is twice the busiest minute, which had %" PRIu64, key, peak);
    }
    if (2 * peak > live)
        set_limit(draft, TIER_LIVE, key, 2 * peak);
}

int proposal_finish(struct proposal *proposal, uint64_t connects, uint64_t execs, char **ret, struct problem *problem) {
    __auto_type caps = proposal->original->caps;
    struct problem ungrantable;

    int r = proposal_update(proposal, problem);
    if (r < 0)
        return r;
    bool has_leashed = policy_allows_tier(proposal->current, TIER_LEASHED, &ungrantable) >= 0;
    scoped_json *merged = merge(proposal, has_leashed ? TIER_LEASHED : TIER_PRACTICE);
    uint64_t destinations = policy_count_leashed(proposal->current);

    if (destinations > proposal->original->max_destinations)
        set_limit(merged, TIER_LEASHED, "maxDestinations", destinations);
    fit_cap(proposal, merged, "connectsPerMinute", connects, caps[TIER_LEASHED].connects_per_minute,
            caps[TIER_LIVE].connects_per_minute);
    fit_cap(proposal, merged, "execsPerMinute", execs, caps[TIER_LEASHED].execs_per_minute,
            caps[TIER_LIVE].execs_per_minute);
    *ret = draft_write(merged);
    return 0;
}
