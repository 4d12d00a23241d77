#pragma once

/* What must outlast the machine: agents, policies, holds, lockdowns and incidents. Functions that fail log why. */

#include "base/cleanup.h"
#include "tiers/tiers.h"

struct store;

/* Where an agent lives, and under which policy. */
struct agent_spec {
    uint64_t serial;
    unsigned slot;
    char *cgroup;
    bool labelled; /* else `run` made its cgroup */
    char *policy_hash;
    char *workdir, *home; /* may be NULL */
    uint64_t seed;
    char *source;     /* what was labelled, such as podman:NAME; may be NULL */
    char *tags;       /* a JSON object, as the record spells it; may be NULL */
    char *protection; /* a JSON object, as policy/protection.h describes it; NULL unless `run` started it,
                         and empty if it was lost with an earlier store */
    bool is_to_learn; /* not stored: its rules are to mark what is withheld from learning */
    unsigned
        shared_places; /* not stored: the common places that a container or a pod is known to share with the host */
};

void agent_spec_release(struct agent_spec *spec);

int store_open(const char *path, struct store **ret);
void store_close(struct store *store);
DEFINE_CLEANUP(struct store *, store_close)

/* Whether store_open found no store, and made this one. */
bool store_is_new(const struct store *store);

/* Takes over the spec. */
typedef int agent_loaded_fn(void *context, struct agent *agent, struct agent_spec *spec);
int store_load(struct store *store, struct tiers *tiers, agent_loaded_fn *loaded, void *context);
bool store_has_policy(struct store *store, const char *hash);
int store_load_policy(struct store *store, const char *hash, char **ret_text, size_t *ret_size);

/* Each returns a policy's hash, or NULL. The second takes [WORKSPACE/]WORKLOAD, and returns what it last learned under.
 */
char *store_applied_policy(struct store *store, const char *name);
char *store_learned_policy(struct store *store, const char *name);

/* Changes gather in one transaction. If any fails, store_commit says so, and none of them counts. */
void store_put_policy(struct store *store, const char *hash, const char *text, size_t size);
void store_put_applied_policy(struct store *store, const char *name, const char *hash);
void store_put_learned_policy(struct store *store, const char *workspace, const char *workload, const char *hash);
void store_put_agent(struct store *store, const struct agent *agent, const struct agent_spec *spec);
void store_end_agent(struct store *store, uint64_t serial, uint64_t now); /* it is loaded with `ended_at` */
void store_remove_agent(struct store *store, uint64_t serial);
void store_put_hold(struct store *store, const struct hold *hold);
void store_put_lockdowns(struct store *store, const struct tiers *tiers);
void store_put_incident(struct store *store, const struct incident *incident);

bool store_has_changes(const struct store *store);

/* NULL once the changes are on disk, else what went wrong. Logs nothing. */
const char *store_commit(struct store *store);
