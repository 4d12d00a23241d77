#include "daemon/shared_places.h"

#include "base/text.h"
#include "daemon/kubernetes.h"
#include "host/engines.h"
#include "host/units.h"
#include "host/views.h"
#include "kernel/slots.h"

/* In the order of their flags. */
static const char *const places[] = {"/tmp", "/var/tmp", "/dev/shm", "/dev/pts"};

#define FLAG(index) (AGENT_SHARES_FIRST << (index))
#define OF_PRIVATE_TMP (FLAG(0) | FLAG(1))
#define OF_TERMINALS FLAG(3)

_Static_assert(FLAG(COUNT_OF(places)) - FLAG(0) == AGENT_SHARES_ALL, "a flag for each place");

static bool can_share(const struct placement *placement) {
    return placement->labelled && !placement_pod_uid(placement);
}

static bool is_container(const struct placement *placement) {
    return engine_of(placement->source, NULL) != ENGINE_NONE;
}

/* Returns flags, or a negative errno if it has no process to look at. */
static int look(const struct placement *placement, bool only_first) {
    int seen = cgroup_sees_hosts(
        placement->cgroup, &(struct view_question){places, COUNT_OF(places), is_container(placement), only_first});

    return seen < 0 ? seen : seen * (int)AGENT_SHARES_FIRST;
}

uint32_t shared_places_find(const struct placement *placement) {
    int flags = can_share(placement) ? look(placement, false) : 0;

    if (flags >= 0)
        return flags;
    if (is_container(placement))
        return 0;
    return AGENT_SHARES_ALL & ~(placement->source && unit_has_private_tmp(placement->source) ? OF_PRIVATE_TMP : 0);
}

static uint32_t flag_of(const struct policy_rule *rule) {
    if (!rule->preset || rule->list != LIST_WRITE)
        return 0;
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (text_equal(rule->text, places[i]))
            return FLAG(i);
    return text_equal(rule->text, "/dev/tty") || text_equal(rule->text, "/dev/ptmx") ? OF_TERMINALS : 0;
}

struct policy shared_places_withhold(const struct policy *policy, uint32_t flags) {
    struct policy rest = *policy;

    rest.rules = must(calloc(policy->rule_count + 1, sizeof(*rest.rules)));
    rest.rule_count = 0;
    for (size_t i = 0; i < policy->rule_count; i++)
        if (!(flag_of(&policy->rules[i]) & flags))
            rest.rules[rest.rule_count++] = policy->rules[i];
    return rest;
}

void shared_places_advise(const struct request *request, const struct resident *resident, const struct policy *policy) {
    const struct placement *placement = &resident->placement;
    uint32_t shared = slot_shared_places(request->daemon->kernel, placement->slot), withheld = 0;
    cleanup(freep) char *names = NULL;

    for (size_t i = 0; i < policy->rule_count; i++)
        withheld |= flag_of(&policy->rules[i]) & shared;
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (withheld & FLAG(i))
            free(take_value(names, format("%s%s%s", names ?: "", names ? ", " : "", places[i])));
    if (names)
        connection_say(request->connection,
                       "it sees the host's %s, so no preset allows it there; %s, or name what it needs under `write`",
                       names,
                       is_container(placement) ? "create it without the host's mounts and IPC"
                       : placement->source     ? "give it its own with PrivateTmp=yes and TemporaryFileSystem=/dev/shm"
                                               : "start it with `agentmon run`, which gives it its own");
}

void shared_places_tick(struct daemon *daemon) {
    for_each_resident (daemon, resident) {
        const struct placement *placement = &resident->placement;

        if (!resident->agent || resident->agent->waiting || !resident->policy_name || !can_share(placement))
            continue;
        int in_force = (int)slot_shared_places(daemon->kernel, placement->slot), seen = look(placement, true);

        if (seen >= 0 && seen != in_force)
            seen = look(placement, false);
        if (seen >= 0 && seen != in_force)
            resident_follow_links(daemon, resident);
    }
}
