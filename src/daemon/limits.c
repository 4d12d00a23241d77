#include "daemon/limits.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "host/cgroup.h"
#include "kernel/slots.h"

const char *limits_apply(struct resident *resident) {
    cleanup(freep) char *earlier = take_ptr(resident->limit_problem);
    const struct placement *placement = &resident->placement;

    if (resources_apply(placement->cgroup, &resident->limits, !placement->labelled, &resident->limit_problem) < 0 &&
        !text_equal(earlier ?: "", resident->limit_problem))
        log_line("%s/%s: %s", resident->agent->workspace, resident->agent->name, resident->limit_problem);
    return resident->limit_problem;
}

/* A frozen agent's processes are evidence. */
static bool is_spared(const struct agent *agent) {
    return agent->waiting || agent->frozen;
}

/* The start is kept in the kernel, which also notes it when a labelled cgroup is made while no daemon runs. */
static void enforce_lifetime(struct daemon *daemon, struct resident *resident) {
    unsigned slot = resident->placement.slot;
    uint64_t started_at = slot_standing(daemon->kernel, slot)->started_at;

    if (!started_at) { /* an older release started it */
        slot_restart_lifetime(daemon->kernel, slot);
    } else if (resident->lifetime && !is_spared(resident->agent) && clock_boot() - started_at >= resident->lifetime) {
        int r = cgroup_write(resident->placement.cgroup, "cgroup.kill", "1");

        if (r < 0 && !resident->end_reason)
            log_line("cannot kill %s, whose lifetime is over: %s", resident->placement.cgroup, strerror(-r));
        resident->end_reason = "its lifetime is over";
    }
}

void limits_tick(struct daemon *daemon) {
    for_each_resident (daemon, resident) {
        if (!resident->agent)
            continue;
        enforce_lifetime(daemon, resident);
        if (resident->placement.labelled || resident->limit_problem)
            limits_apply(resident);
    }
}
