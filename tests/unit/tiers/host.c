#include "tiers/host.h"

#include <criterion/criterion.h>
#include <utlist.h>

#include "base/memory.h"
#include "tiers/agents.h"
#include "tiers/incidents.h"
#include "tiers/lockdowns.h"
#include "tiers/promotions.h"
#include "tiers/signals.h"

struct ring_event {
    struct tenant *tenant;
    unsigned address;
    struct observation observation;
};

struct host host;

static void on_tier_changed(void *context, const struct agent *agent, enum tier from, const struct cause *cause) {
    struct tenant *tenant = agent->owner;

    (void)context;
    cr_assert(cause->by && cause->reason);
    if (tenant && agent_own_tier(agent) < from)
        tenant->drops++;
}

static void on_incident_changed(void *context, struct incident *incident, bool opened) {
    (void)context, (void)incident;
    host.alerts_raised += opened;
}

static void on_lockdown_changed(void *context, struct lockdown *lockdown, bool lifted) {
    (void)context, (void)lifted;
    cr_assert(lockdown->by && lockdown->reason);
}

static const struct tiers_observer observer = {on_tier_changed, on_incident_changed, on_lockdown_changed, NULL};

void host_begin(void) {
    host = (struct host){.now = HOUR, .policy = {.storm_targets = 20, .storm_within_ms = 10000, .settle_ms = 30000}};
    tiers_init(&host.tiers, observer);
    cr_assert_eq(store_open(":memory:", &host.store), 0);
}

void host_end(void) {
    tiers_release(&host.tiers);
    store_close(host.store);
    for (size_t i = 0; i < host.tenant_count; i++)
        free(host.tenants[i]);
    free(host.tenants);
    free(host.ring);
}

static void read_ring(void) {
    while (host.ring_scanned < host.ring_head) {
        struct ring_event event = host.ring[host.ring_scanned++];
        char pattern[32];

        snprintf(pattern, sizeof(pattern), "connect %u", event.address);
        event.observation.pattern = pattern;
        if (event.tenant->agent)
            tiers_observe(&host.tiers, event.tenant->agent, &event.observation, host.now);
    }
}

static void publish_and_store(struct tenant *tenant) {
    struct agent *agent = tenant->agent;

    if (agent->loan.until)
        tenant->standing.fallback = agent_fallback(agent).bits;
    memcpy(tenant->settings.excused, agent->excused, sizeof(agent->excused));
    tenant->standing.ceiling = agent_ceiling(agent).bits;
    store_put_agent(host.store, agent,
                    &(struct agent_spec){.serial = tenant->standing.serial, .cgroup = "/", .policy_hash = "0"});
}

static void reconcile(void) {
    struct incident *incident;
    struct agent *agent;

    read_ring();
    DL_FOREACH (host.tiers.agents, agent)
        agent_expire_loan(&host.tiers, agent, host.now);
    if (take_value(host.tiers.lockdowns_changed, false))
        store_put_lockdowns(host.store, &host.tiers);
    DL_FOREACH (host.tiers.agents, agent)
        if (take_value(agent->changed, false))
            publish_and_store(agent->owner);
    for (struct hold *hold = host.tiers.holds; hold; hold = hold->hh.next)
        if (take_value(hold->changed, false))
            store_put_hold(host.store, hold);
    DL_FOREACH (host.tiers.incidents, incident)
        if (take_value(incident->changed, false))
            store_put_incident(host.store, incident);
    cr_assert_null(store_commit(host.store));
}

void host_sync(void) {
    host.stalled = false;
    reconcile();
    host.ring_released = host.ring_scanned;
}

void host_wait(uint64_t duration) {
    host.now += duration;
    if (host.stalled)
        return;
    host_sync();
    tiers_expire(&host.tiers, host.now);
}

static void adopt(struct tenant *tenant, struct agent *agent) {
    tenant->agent = agent;
    agent->owner = tenant;
    agent->settle = tenant->settings.settle_ms * MILLISECOND;
    agent->storm_within = tenant->settings.storm_within_ms * MILLISECOND;
}

static int restore_tenant(void *context, struct agent *agent, struct agent_spec *spec) {
    struct tenant *tenant = host.tenants[spec->serial - 1];
    union tier_word ceiling = {tenant->standing.ceiling};

    (void)context;
    adopt(tenant, agent);
    if (ceiling.bits)
        agent->lowered_at = ceiling.lowered_ms * MILLISECOND;
    else
        agent_reboot(&host.tiers, agent, host.now);
    return 0;
}

void host_restart_daemon(void) {
    tiers_release(&host.tiers);
    tiers_init(&host.tiers, observer);
    cr_assert_eq(store_load(host.store, &host.tiers, restore_tenant, NULL), 0);
    host.ring_scanned = host.ring_released;
    host_sync();
}

void host_crash(void) {
    reconcile();
    host.stalled = true;
}

void host_reboot(void) {
    host_sync();
    for (size_t i = 0; i < host.tenant_count; i++) {
        host.tenants[i]->standing = (struct standing){.serial = i + 1};
        host.tenants[i]->history = (struct history){0};
    }
    host.now = MINUTE;
    host_restart_daemon();
}

unsigned host_open_alerts(void) {
    const struct incident *incident;
    unsigned count = 0;

    DL_FOREACH (host.tiers.incidents, incident)
        count += !incident->acknowledged;
    return count;
}

struct incident *host_last_incident(void) {
    cr_assert_not_null(host.tiers.incidents);
    return host.tiers.incidents->prev;
}

struct tenant *start_in(const char *workspace, const char *workload, enum tier granted) {
    struct tenant *tenant = allocate(struct tenant);

    host_sync();
    *array_append(host.tenants, host.tenant_count) = tenant;
    tenant->standing.serial = host.tenant_count;
    tenant->settings = host.policy;
    adopt(tenant, agent_start(&host.tiers, workspace, workload, granted, host.now));
    host_sync();
    return tenant;
}

struct tenant *start(const char *workload, enum tier granted) {
    return start_in("team", workload, granted);
}

void stop(struct tenant *tenant) {
    host_sync();
    agent_end(&host.tiers, take_ptr(tenant->agent), host.now);
    store_remove_agent(host.store, tenant->standing.serial);
    host_sync();
}

static const struct cause by_a_person = {.by = "ann", .reason = "reviewed"};

void promote(struct tenant *tenant, enum tier to) {
    agent_promote(&host.tiers, tenant->agent, to, &by_a_person);
    host_sync();
}

void promote_for(struct tenant *tenant, enum tier to, uint64_t duration) {
    struct cause cause = by_a_person;

    cause.until = host.now + duration;
    promote_agent(&host.tiers, tenant->agent, to, &cause);
    host_sync();
}

void lock(const char *workspace, bool freeze) {
    lockdown_impose(&host.tiers, workspace, freeze, &by_a_person, host.now);
    host_sync();
}

void lift(const char *workspace) {
    lockdown_lift(&host.tiers, lockdown_find(&host.tiers, workspace), &by_a_person, host.now);
    host_sync();
}

void demote(struct tenant *tenant, enum tier to) {
    agent_lower(&host.tiers, tenant->agent, to, &by_a_person, host.now);
    host_sync();
}

void acknowledge(struct incident *incident) {
    incident_acknowledge(incident);
    host_sync();
}

static union tier_word word_of(const struct tenant *tenant) {
    return tier_in_force(ceiling_at(&tenant->standing, host.now / MILLISECOND), tenant->standing.drop);
}

enum tier tier_of(const struct tenant *tenant) {
    return word_of(tenant).tier;
}

void attempt(struct tenant *tenant, struct attempt what) {
    union tier_word word = word_of(tenant);

    host.now += MILLISECOND;
    if (what.allowed_at <= word.tier)
        return;
    struct refusal refusal = {
        .now_ms = host.now / MILLISECOND,
        .target_id = what.port << 21 | what.address << 1 | 1,
        .weight = what.tripwire ? WEIGHT_GRAVE : WEIGHT_ORDINARY,
        .allowed_at = what.allowed_at,
    };
    judge_refusal(&tenant->standing, &tenant->settings, &tenant->history, &refusal);
    struct observation observation = {
        .at = host.now,
        .epoch = word.epoch,
        .reason = "refused",
        .target = refusal.target_id,
        .unlisted = what.allowed_at == TIER_NONE,
        .in_practice = word.tier == TIER_PRACTICE,
        .spent = refusal.spent,
        .signal = refusal.signal,
        .dropped_to = refusal.dropped_to,
    };
    *array_append(host.ring, host.ring_head) = (struct ring_event){tenant, what.address, observation};
    if (!host.stalled)
        host_sync();
}

void try_unlisted(struct tenant *tenant, unsigned address) {
    attempt(tenant, (struct attempt){.address = address, .allowed_at = TIER_NONE});
}

void try_tripwire(struct tenant *tenant, unsigned address) {
    attempt(tenant, (struct attempt){.address = address, .tripwire = true, .allowed_at = TIER_NONE});
}

void scan(struct tenant *tenant, unsigned first, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        try_unlisted(tenant, first + i);
}
