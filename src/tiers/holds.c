#include "tiers/holds.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "tiers/incidents.h"

static struct hold *find_even_if_lifted(const struct tiers *tiers, const char *workspace, const char *workload) {
    cleanup(freep) char *key = format("%s/%s", workspace, workload);
    struct hold *hold;

    HASH_FIND_STR(tiers->holds, key, hold);
    return hold;
}

struct hold *hold_find(const struct tiers *tiers, const char *workspace, const char *workload) {
    struct hold *hold = find_even_if_lifted(tiers, workspace, workload);

    return hold && hold->tier != TIER_NONE ? hold : NULL;
}

struct hold *hold_tighten(struct tiers *tiers, const char *workspace, const char *workload, enum tier tier,
                          enum tier granted, struct incident *incident) {
    struct hold *hold = find_even_if_lifted(tiers, workspace, workload);

    if (!hold) {
        hold = allocate(struct hold);
        hold->key = format("%s/%s", workspace, workload);
        hold->workspace = text_copy(workspace);
        hold->workload = text_copy(workload);
        hold->tier = TIER_NONE;
        HASH_ADD_KEYPTR(hh, tiers->holds, hold->key, strlen(hold->key), hold);
    }
    if (hold->tier == TIER_NONE || granted > hold->granted)
        hold->granted = granted;
    hold->tier = tier_lower(hold->tier, tier);
    hold->lent_until = 0;
    if (!hold->incident)
        incident_refer(&hold->incident, incident);
    hold->changed = true;
    return hold;
}

void hold_loosen(struct hold *hold, enum tier tier) {
    if (tier >= hold->granted) {
        hold->tier = TIER_NONE;
        incident_refer(&hold->incident, NULL);
    } else if (tier > hold->tier) {
        hold->tier = tier;
    }
    hold->lent_until = 0;
    hold->changed = true;
}

void hold_lend(struct hold *hold, enum tier tier, uint64_t until) {
    hold->lent_to = tier;
    hold->lent_until = tier > hold->tier ? until : 0;
    hold->changed = true;
}

void hold_forget(struct tiers *tiers, struct hold *hold) {
    HASH_DEL(tiers->holds, hold);
    incident_refer(&hold->incident, NULL);
    free(hold->key);
    free(hold->workspace);
    free(hold->workload);
    free(hold);
}
