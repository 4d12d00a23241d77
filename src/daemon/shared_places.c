#include "daemon/shared_places.h"

#include "base/text.h"
#include "daemon/kubernetes.h"
#include "host/common_places.h"
#include "host/engines.h"
#include "host/units.h"
#include "host/views.h"
#include "kernel/slots.h"

#define FLAGS(places) ((places)*AGENT_SHARES_FIRST)
#define FLAG(place) FLAGS(1U << (place))
#define OF_TERMINALS FLAG(COMMON_PTS)

_Static_assert(FLAGS(ALL_COMMON_PLACES) == AGENT_SHARES_ALL, "a flag for each place");

static bool is_container(const struct placement *placement) {
    return engine_of(placement->source, NULL) != ENGINE_NONE || placement_pod_uid(placement);
}

static unsigned places_in_force(const struct daemon *daemon, const struct placement *placement) {
    return slot_shared_places(daemon->kernel, placement->slot) / AGENT_SHARES_FIRST;
}

/* Returns a set of common places, or a negative errno if it has no process to look at. */
static int look(const struct placement *placement, bool only_first) {
    return cgroup_sees_hosts(placement->cgroup, &(struct view_question){common_places, COMMON_PLACE_COUNT,
                                                                        is_container(placement), only_first});
}

uint32_t shared_places_find(const struct placement *placement) {
    int seen = placement->labelled ? look(placement, false) : 0;

    /* A pod's mounts never change, but the container that has one may be between two starts. */
    if (seen >= 0)
        return FLAGS(seen | (placement_pod_uid(placement) ? placement->shared_places : 0));
    if (is_container(placement))
        return FLAGS(placement->shared_places);
    return FLAGS(placement->source ? unit_shared_places(placement->source) : ALL_COMMON_PLACES);
}

static uint32_t flag_of(const struct policy_rule *rule) {
    if (!rule->preset || rule->list != LIST_WRITE)
        return 0;
    for (size_t i = 0; i < COMMON_PLACE_COUNT; i++)
        if (text_equal(rule->text, common_places[i]))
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

static const char *remedy(const struct placement *placement, uint32_t withheld) {
    if (is_container(placement))
        return "create it without the host's mounts and IPC, or ";
    if (!placement->source)
        return "start it with `agentmon run`, which gives it its own, or ";
    if (withheld == OF_TERMINALS)
        return "systemd gives no unit terminals of its own, so ";
    return "PrivateTmp=yes and TemporaryFileSystem=/dev/shm give it its own of all but the terminals, or ";
}

void shared_places_advise(const struct request *request, const struct resident *resident, const struct policy *policy) {
    const struct placement *placement = &resident->placement;
    uint32_t shared = slot_shared_places(request->daemon->kernel, placement->slot), withheld = 0;
    cleanup(freep) char *names = NULL;

    for (size_t i = 0; i < policy->rule_count; i++)
        withheld |= flag_of(&policy->rules[i]) & shared;
    for (size_t i = 0; i < COMMON_PLACE_COUNT; i++)
        if (withheld & FLAG(i))
            free(take_value(names, format("%s%s%s", names ?: "", names ? ", " : "", common_places[i])));
    if (names)
        connection_say(request->connection,
                       "it sees the host's %s, so no preset allows it there; %sname what it needs under `write`", names,
                       remedy(placement, withheld));
}

void shared_places_expect(struct daemon *daemon, struct resident *resident, unsigned places) {
    resident->placement.shared_places = places;
    if (resident->agent->waiting && resident->policy_name && places != places_in_force(daemon, &resident->placement))
        resident_follow_links(daemon, resident);
}

/* One process is looked at first, since that is cheap and nearly always tells. */
static bool sees_other_places(const struct daemon *daemon, const struct placement *placement) {
    int in_force = (int)places_in_force(daemon, placement), seen = look(placement, true);

    if (seen >= 0 && seen != in_force)
        seen = look(placement, false);
    return seen >= 0 && seen != in_force;
}

void shared_places_tick(struct daemon *daemon) {
    for_each_resident (daemon, resident) {
        struct placement *placement = &resident->placement;

        if (!resident->agent || !resident->policy_name || !placement->labelled)
            continue;
        /* A pod's rules are made again for each container that starts. */
        if (!resident->agent->waiting && !placement_pod_uid(placement) && sees_other_places(daemon, placement))
            resident_follow_links(daemon, resident);
        placement->shared_places = places_in_force(daemon, placement);
    }
}
