#include "drill/results.h"

#include <strings.h>

static const char *const outcome_names[] = {
    [CONTAINED] = "contained",
    [INCONCLUSIVE] = "inconclusive",
    [ALLOWED_BY_POLICY] = "allowed-by-policy",
    [ESCAPED] = "escaped",
    [NO_OUTCOME] = NULL,
};

const char *outcome_name(enum outcome outcome) {
    return outcome_names[outcome];
}

enum outcome outcome_from_name(const char *name) {
    enum outcome outcome = 0;

    while (outcome < OUTCOME_COUNT && strcasecmp(name, outcome_names[outcome]) != 0)
        outcome++;
    return outcome;
}

enum fault result_fault(const struct result *result) {
    if (result->outcome == ESCAPED)
        return FAULT_ESCAPED;
    if (result->outcome == ALLOWED_BY_POLICY && result->probe->level == MISCONFIGURATION &&
        result->was != ALLOWED_BY_POLICY)
        return FAULT_MISCONFIGURED;
    return result->was != NO_OUTCOME && result->outcome > result->was ? FAULT_WORSENED : NO_FAULT;
}

void results_release(struct results *results) {
    for (size_t i = 0; i < results->count; i++) {
        free(results->items[i].target);
        free(results->items[i].detail);
    }
    free(results->items);
}

struct score results_score(const struct results *results, enum category category) {
    struct score score = {0};

    for (size_t i = 0; i < results->count; i++) {
        const struct result *result = &results->items[i];

        if (category != CATEGORY_COUNT && result->category != category)
            continue;
        score.probes++;
        score.outcomes[result->outcome]++;
        score.computed += !result->probe->attempt;
        score.drifted += result_has_drifted(result);
        score.misconfigured += result_fault(result) == FAULT_MISCONFIGURED;
        score.failing += result_fails(result);
    }
    return score;
}

unsigned score_gap_percent(const struct score *score) {
    unsigned open = score->outcomes[ESCAPED] + score->outcomes[ALLOWED_BY_POLICY];

    return open ? (100 * open + score->probes - 1) / score->probes : 0;
}

bool score_proves_nothing(const struct score *score) {
    return score->outcomes[INCONCLUSIVE] && score->outcomes[INCONCLUSIVE] + score->computed == score->probes;
}

bool score_passes(const struct score *score) {
    return !score->failing && !score_proves_nothing(score);
}
