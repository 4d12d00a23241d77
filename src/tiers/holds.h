#pragma once

/* A hold keeps new agents of a workload from starting above the tier to which one of them fell. */

#include "tiers/tiers.h"

/* NULL unless the workload is on hold. */
struct hold *hold_find(const struct tiers *tiers, const char *workspace, const char *workload);

/* Places the hold, or tightens it. It keeps its first incident. */
struct hold *hold_tighten(struct tiers *tiers, const char *workspace, const char *workload, enum tier tier,
                          enum tier granted, struct incident *incident);

/* Raises the hold to `tier`, and lifts it if that is what was granted. */
void hold_loosen(struct hold *hold, enum tier tier);

/* Lets new agents start as high as `tier`, and fall back to the hold at `until`. Any other change ends that. */
void hold_lend(struct hold *hold, enum tier tier, uint64_t until);

void hold_forget(struct tiers *tiers, struct hold *hold);
