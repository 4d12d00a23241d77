#include "node/support.h"

#include "base/memory.h"
#include "tiers/agents.h"

struct node node;

static void ignore_tier(void *context, const struct agent *agent, enum tier from, const struct cause *cause) {
    (void)context, (void)agent, (void)from, (void)cause;
}

void node_begin(void) {
    tiers_init(&node.tiers, (struct tiers_observer){.tier_changed = ignore_tier});
}

void node_end(void) {
    node.feature_count = 0;
    for_each_managed (&node, managed)
        managed_free(&node, managed);
    tiers_release(&node.tiers);
}

struct managed_agent *add_agent(unsigned slot, const char *name, const char *source) {
    struct agent_spec spec = {
        .serial = slot + 1, .slot = slot, .cgroup = format("/%s", name), .source = text_copy(source)};

    return managed_new(&node, agent_start(&node.tiers, "team", name, TIER_LIVE, 1), &spec, NULL);
}
