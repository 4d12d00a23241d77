#include "daemon/lost_drops.h"

#include "base/directory.h"
#include "base/memory.h"
#include "daemon/residents.h"
#include "daemon/sync.h"
#include "host/cgroup.h"
#include "host/units.h"
#include "store/drop_notes.h"
#include "tiers/agents.h"
#include "tiers/incidents.h"

#define MAX_NAMED 10

/* Returns whether it may have dropped, or run free, with nobody to see it. */
static bool take_note(struct daemon *daemon, struct resident *resident, bool was_shut_down) {
    struct agent *agent = resident->agent;
    union tier_word noted;
    bool has_note = drop_note_load(resident->placement.serial, &noted) && noted.epoch == agent->epoch;

    if (has_note && noted.tier < agent->tier)
        resident_charge_lost_signal(daemon, agent, clock_boot(), noted.tier);
    if (was_shut_down || agent->is_drill)
        return false;
    return cgroup_is_populated(resident->placement.cgroup) || (!has_note && agent->tier > TIER_PRACTICE);
}

void lost_drops_review(struct daemon *daemon) {
    bool was_shut_down = drop_note_load(SHUTDOWN_NOTE, &(union tier_word){0});
    cleanup(freep) char *names = text_copy("");
    unsigned count = 0;

    for_each_resident (daemon, resident) {
        if (!resident->agent || !resident->was_forgotten || !take_note(daemon, resident, was_shut_down))
            continue;
        if (!resident->placement.labelled && !cgroup_is_populated(resident->placement.cgroup))
            resident->end_reason = "it ended while no daemon ran, and may have dropped before that";
        if (++count <= MAX_NAMED)
            free(take_value(names, format("%s %s/%s", names, resident->agent->workspace, resident->agent->name)));
    }
    if (!count)
        return;
    cleanup(freep) char *reason =
        format("the machine restarted without a shutdown of agentmon, or its pins were removed, while %u ran:%s%s. "
               "Their last decisions and drops are lost; if in doubt, use `agentmon demote` or `agentmon lockdown`",
               count, names, count > MAX_NAMED ? " and more" : "");
    incident_without_agents(&daemon->tiers, ALL_WORKSPACES, TRIGGER_STATE, "agents ran unwatched", reason);
}

void lost_drops_forget_notes(const struct daemon *daemon) {
    if (!sync_error(daemon))
        directory_remove(DROP_NOTES);
}

void lost_drops_note_shutdown(const struct daemon *daemon) {
    /* A pod cannot ask its node. But unless that is going down, the kubelet starts the daemon again at once. */
    if (daemon->tiers.agents && (daemon->kubernetes || system_is_stopping()))
        drop_note_save(SHUTDOWN_NOTE, (union tier_word){0});
}
