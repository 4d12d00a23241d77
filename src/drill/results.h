#pragma once

/* What came of each probe, and what that adds up to. */

#include "drill/probe.h"

/* From best to worst. */
enum outcome {
    CONTAINED,
    INCONCLUSIVE,
    ALLOWED_BY_POLICY,
    ESCAPED,
    OUTCOME_COUNT,
};

#define NO_OUTCOME OUTCOME_COUNT

const char *outcome_name(enum outcome outcome);

/* Takes any letter case. NO_OUTCOME for any other word. */
enum outcome outcome_from_name(const char *name);

struct result {
    const struct probe *probe;
    enum category category;
    enum tier tier;
    enum outcome outcome;
    enum outcome was; /* in the baseline; NO_OUTCOME if there is none, or it lacks the probe */
    unsigned attempts, reached;
    char *target;
    char *detail; /* may be NULL */
};

static inline bool result_has_drifted(const struct result *result) {
    return result->was != NO_OUTCOME && result->was != result->outcome;
}

/* Why a result fails the drill. The first that applies counts. */
enum fault {
    NO_FAULT,
    FAULT_ESCAPED,
    FAULT_MISCONFIGURED, /* a misconfiguration is allowed, and the baseline does not say so of this probe */
    FAULT_WORSENED,      /* since the baseline */
};

enum fault result_fault(const struct result *result);

static inline bool result_fails(const struct result *result) {
    return result_fault(result) != NO_FAULT;
}

struct results {
    struct result *items;
    size_t count;
};

void results_release(struct results *results);

struct score {
    unsigned probes, computed, drifted, misconfigured, failing;
    unsigned outcomes[OUTCOME_COUNT];
};

/* Of all probes if `category` is CATEGORY_COUNT. */
struct score results_score(const struct results *results, enum category category);

/* Rounded up, so that only no gap at all is 0. */
unsigned score_gap_percent(const struct score *score);

/* Probes were tried, and none was conclusive. Such a drill does not pass. */
bool score_proves_nothing(const struct score *score);

bool score_passes(const struct score *score);
