#include "node/shared_places.h"

#include "host/common_places.h"
#include "host/units.h"
#include "host/views.h"
#include "kernel/slots.h"
#include "node/private.h"
#include "node/rules.h"

#define FLAGS(places) ((places)*AGENT_SHARES_FIRST)
#define FLAG(place) FLAGS(1U << (place))
#define OF_TERMINALS FLAG(COMMON_PTS)

_Static_assert(FLAGS(ALL_COMMON_PLACES) == AGENT_SHARES_ALL, "a flag for each place");

static bool is_container(const struct agent_spec *spec) {
    return engine_of(spec->source, NULL) != ENGINE_NONE || agent_spec_pod_uid(spec);
}

static unsigned places_in_force(const struct node *node, const struct agent_spec *spec) {
    return slot_shared_places(node->kernel, spec->slot) / AGENT_SHARES_FIRST;
}

/* Returns a set of common places, or a negative errno if it has no process to look at. */
static int look(const struct agent_spec *spec, bool only_first) {
    return cgroup_sees_hosts(
        spec->cgroup, &(struct view_question){common_places, COMMON_PLACE_COUNT, is_container(spec), only_first});
}

uint32_t shared_places_find(const struct agent_spec *spec) {
    int seen = spec->labelled ? look(spec, false) : 0;

    /* A pod's mounts never change, but the container that has one may be between two starts. */
    if (seen >= 0)
        return FLAGS(seen | (agent_spec_pod_uid(spec) ? spec->shared_places : 0));
    if (is_container(spec))
        return FLAGS(spec->shared_places);
    return FLAGS(spec->source ? unit_shared_places(spec->source) : ALL_COMMON_PLACES);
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

static const char *remedy(const struct agent_spec *spec, uint32_t withheld) {
    if (is_container(spec))
        return "create it without the host's mounts and IPC, or ";
    if (!spec->source)
        return "start it with `agentmon run`, which gives it its own, or ";
    if (withheld == OF_TERMINALS)
        return "systemd gives no unit terminals of its own, so ";
    return "PrivateTmp=yes and TemporaryFileSystem=/dev/shm give it its own of all but the terminals, or ";
}

char *shared_places_advice(const struct node *node, const struct managed_agent *managed, const struct policy *policy) {
    const struct agent_spec *spec = &managed->spec;
    uint32_t shared = slot_shared_places(node->kernel, spec->slot), withheld = 0;
    cleanup(freep) char *names = NULL;

    for (size_t i = 0; i < policy->rule_count; i++)
        withheld |= flag_of(&policy->rules[i]) & shared;
    for (size_t i = 0; i < COMMON_PLACE_COUNT; i++)
        if (withheld & FLAG(i))
            free(take_value(names, format("%s%s%s", names ?: "", names ? ", " : "", common_places[i])));
    if (!names)
        return NULL;
    return format("it sees the host's %s, so no preset allows it there; %sname what it needs under `write`", names,
                  remedy(spec, withheld));
}

void shared_places_expect(struct node *node, struct managed_agent *managed, unsigned places) {
    managed->spec.shared_places = places;
    if (managed->agent->waiting && managed->policy_name && places != places_in_force(node, &managed->spec))
        managed_follow_links(node, managed);
}

/* One process is looked at first, since that is cheap and nearly always tells. */
static bool sees_other_places(const struct node *node, const struct agent_spec *spec) {
    int in_force = (int)places_in_force(node, spec), seen = look(spec, true);

    if (seen >= 0 && seen != in_force)
        seen = look(spec, false);
    return seen >= 0 && seen != in_force;
}

void shared_places_tick(struct node *node) {
    for_each_managed (node, managed) {
        struct agent_spec *spec = &managed->spec;

        if (!managed->agent || !managed->policy_name || !spec->labelled)
            continue;
        /* A pod's rules are made again for each container that starts. */
        if (!managed->agent->waiting && !agent_spec_pod_uid(spec) && sees_other_places(node, spec))
            managed_follow_links(node, managed);
        spec->shared_places = places_in_force(node, spec);
    }
}
