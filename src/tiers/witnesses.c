#include "tiers/witnesses.h"

#include <assert.h>
#include <utlist.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

#define REPEAT_DELAY (5 * SECOND) /* or an agent that retries would keep the disk busy */

static void witness_remove(struct tiers *tiers, struct witness *witness) {
    struct pattern *pattern = witness->pattern;

    witness->agent->witnesses_changed = true;
    HASH_DEL(witness->agent->witnesses, witness);
    DL_DELETE(pattern->witnesses, witness);
    free(witness);
    if (--pattern->witness_count == 0) {
        assert(tiers->patterns);
        HASH_DEL(tiers->patterns, pattern);
        free(pattern->key);
        free(pattern);
    }
}

void witnesses_expire(struct tiers *tiers, struct agent *agent, uint64_t oldest) {
    while (agent->witnesses && agent->witnesses->at < oldest)
        witness_remove(tiers, agent->witnesses);
}

static struct pattern *pattern_with_key(const struct tiers *tiers, const char *key) {
    struct pattern *pattern;

    HASH_FIND_STR(tiers->patterns, key, pattern);
    return pattern;
}

struct pattern *pattern_find(const struct tiers *tiers, const char *workspace, const char *pattern) {
    cleanup(freep) char *key = format("%s/%s", workspace, pattern);

    return pattern_with_key(tiers, key);
}

/* One workload that is started over and over is one agent, not a swarm. */
static void remove_predecessor(struct tiers *tiers, struct pattern *pattern, const struct agent *agent) {
    struct witness *witness;

    DL_FOREACH (pattern->witnesses, witness) {
        const struct agent *other = witness->agent;

        if (other != agent && other->ended_at && other->ended_at <= agent->started_at &&
            text_equal(other->workload, agent->workload)) {
            witness_remove(tiers, witness);
            return;
        }
    }
}

static struct witness *witness_add(struct tiers *tiers, struct agent *agent, const char *key) {
    struct witness *witness = allocate(struct witness);

    if (HASH_COUNT(agent->witnesses) == MAX_WITNESSES_PER_AGENT)
        witness_remove(tiers, agent->witnesses);
    struct pattern *pattern = pattern_with_key(tiers, key);
    if (!pattern) {
        pattern = allocate(struct pattern);
        pattern->key = text_copy(key);
        HASH_ADD_KEYPTR(hh, tiers->patterns, pattern->key, strlen(pattern->key), pattern);
    }
    witness->agent = agent;
    witness->pattern = pattern;
    pattern->witness_count++;
    if (!pattern->incident_id)
        remove_predecessor(tiers, pattern, agent);
    return witness;
}

struct witness *witness_note(struct tiers *tiers, struct agent *agent, const char *pattern_text, uint32_t target,
                             uint64_t at) {
    cleanup(freep) char *key = format("%s/%s", agent->workspace, pattern_text);
    struct witness *witness = NULL;
    struct pattern *pattern;

    while ((pattern = pattern_with_key(tiers, key)) && pattern->witnesses->at + tiers->swarm_within < at)
        witness_remove(tiers, pattern->witnesses);
    if (pattern)
        HASH_FIND_PTR(agent->witnesses, &pattern, witness);
    if (witness) {
        DL_DELETE(pattern->witnesses, witness);
        HASH_DEL(agent->witnesses, witness);
    } else {
        witness = witness_add(tiers, agent, key);
    }
    DL_APPEND(witness->pattern->witnesses, witness);
    HASH_ADD_PTR(agent->witnesses, pattern, witness);
    witness->at = at;
    if (!witness->changed_at || at >= witness->changed_at + REPEAT_DELAY) {
        witness->changed_at = at;
        agent->witnesses_changed = true;
    }

    for (int i = 0; i < TARGETS_PER_WITNESS; i++) {
        if (!witness->targets[i] || witness->targets[i] == target) {
            agent->witnesses_changed |= take_value(witness->targets[i], target) != target;
            break;
        }
    }
    return witness;
}
