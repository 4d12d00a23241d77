/* Deals with the running agents that the kernel forgot while no daemon ran, and whose last drops went with it. */

#include "base/directory.h"
#include "host/cgroup.h"
#include "host/units.h"
#include "node/commit.h"
#include "node/news.h"
#include "node/private.h"
#include "store/drop_notes.h"
#include "tiers/agents.h"
#include "tiers/incidents.h"

#define MAX_NAMED 10

/* Returns whether it may have dropped, or run free, with nobody to see it. */
static bool take_note(struct node *node, struct managed_agent *managed, bool was_shut_down) {
    struct agent *agent = managed->agent;
    union tier_word noted;
    bool has_note = drop_note_load(managed->spec.serial, &noted) && noted.epoch == agent->epoch;

    if (has_note && noted.tier < agent->tier)
        managed_charge_lost_signal(node, agent, clock_boot(), noted.tier);
    if (was_shut_down || agent->is_drill)
        return false;
    return cgroup_is_populated(managed->spec.cgroup) || (!has_note && agent->tier > TIER_PRACTICE);
}

void lost_drops_review(struct node *node) {
    bool was_shut_down = drop_note_load(SHUTDOWN_NOTE, &(union tier_word){0});
    cleanup(freep) char *names = text_copy("");
    unsigned count = 0;

    for_each_managed (node, managed) {
        if (!managed->agent || !managed->was_forgotten || !take_note(node, managed, was_shut_down))
            continue;
        if (!managed->spec.labelled && !cgroup_is_populated(managed->spec.cgroup))
            managed->end_reason = "it ended while no daemon ran, and may have dropped before that";
        if (++count <= MAX_NAMED)
            free(take_value(names, format("%s %s/%s", names, managed->agent->workspace, managed->agent->name)));
    }
    if (!count)
        return;
    cleanup(freep) char *reason =
        format("the machine restarted without a shutdown of agentmon, or its pins were removed, while %u ran:%s%s. "
               "Their last decisions and drops are lost; if in doubt, use `agentmon demote` or `agentmon lockdown`",
               count, names, count > MAX_NAMED ? " and more" : "");
    node_raise_alert(node, ALL_WORKSPACES, TRIGGER_STATE, "agents ran unwatched", reason);
}

void lost_drops_forget_notes(const struct node *node) {
    if (!node_commit_error(node))
        directory_remove(DROP_NOTES);
}

void lost_drops_note_shutdown(const struct node *node) {
    /* A pod cannot ask its node. But unless that is going down, the kubelet starts the daemon again at once. */
    if (node->tiers.agents && (node_is_in_cluster(node) || system_is_stopping()))
        drop_note_save(SHUTDOWN_NOTE, (union tier_word){0});
}
