#pragma once

/*
 * A host without a kernel. The hooks' own judge_refusal, src/tiers and the store are joined as src/node joins them:
 * refusals wait in a ring until the daemon reads them, and the daemon publishes ceilings.
 */

#include "base/clock.h"
#include "bpf/core/signals.h"
#include "store/store.h"
#include "tiers/tiers.h"

/* One agent, as the kernel knows it. */
struct tenant {
    struct agent *agent; /* NULL once it has ended; another after the daemon restarts */
    struct standing standing;
    struct agent_settings settings;
    struct history history;
    unsigned drops; /* that the daemon has reported */
};

struct attempt {
    unsigned address, port;
    bool tripwire;
    enum tier allowed_at;
};

struct ring_event;

extern struct host {
    struct tiers tiers;
    struct store *store;
    uint64_t now;
    struct agent_settings policy; /* of the agents that start next */
    bool stalled;                 /* the daemon reads nothing */
    unsigned alerts_raised;

    struct tenant **tenants;
    size_t tenant_count;
    struct ring_event *ring;
    size_t ring_head, ring_scanned, ring_released;
} host;

void host_begin(void);
void host_end(void);

/* Lets time go by, and the daemon take its tick. */
void host_wait(uint64_t duration);

/* Wakes the daemon if it is stalled. It reads the ring, publishes and stores. */
void host_sync(void);

/* Kills the daemon after it has stored what it read and before it has freed the ring, so the next reads it again. */
void host_crash(void);
void host_restart_daemon(void);
void host_reboot(void);

unsigned host_open_alerts(void);
struct incident *host_last_incident(void);

struct tenant *start_in(const char *workspace, const char *workload, enum tier granted);
struct tenant *start(const char *workload, enum tier granted);
void stop(struct tenant *tenant);
void promote(struct tenant *tenant, enum tier to);
void promote_for(struct tenant *tenant, enum tier to, uint64_t duration);
void lock(const char *workspace, bool freeze);
void lift(const char *workspace);
void demote(struct tenant *tenant, enum tier to);
void acknowledge(struct incident *incident);

/* The tier at which the hooks would judge its next action. */
enum tier tier_of(const struct tenant *tenant);

/* Each takes a millisecond. */
void attempt(struct tenant *tenant, struct attempt what);
void try_unlisted(struct tenant *tenant, unsigned address);
void try_tripwire(struct tenant *tenant, unsigned address);
void scan(struct tenant *tenant, unsigned first, unsigned count);

#define expect_tier(tenant, tier) cr_expect_str_eq(tier_name(tier_of(tenant)), tier_name(tier))
