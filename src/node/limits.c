#include "node/limits.h"

#include "base/log.h"
#include "host/cgroup.h"
#include "kernel/slots.h"
#include "node/private.h"

const char *limits_apply(struct managed_agent *managed) {
    cleanup(freep) char *earlier = take_ptr(managed->limit_problem);
    const struct agent_spec *spec = &managed->spec;

    if (resources_apply(spec->cgroup, &managed->limits, !spec->labelled, &managed->limit_problem) < 0 &&
        !text_equal(earlier ?: "", managed->limit_problem))
        log_line("%s/%s: %s", managed->agent->workspace, managed->agent->name, managed->limit_problem);
    return managed->limit_problem;
}

/* A frozen agent's processes are evidence. */
static bool is_spared(const struct agent *agent) {
    return agent->waiting || agent->frozen;
}

/* The start is kept in the kernel, which also notes it when a labelled cgroup is made while no daemon runs. */
static void enforce_lifetime(struct node *node, struct managed_agent *managed) {
    unsigned slot = managed->spec.slot;
    uint64_t started_at = slot_standing(node->kernel, slot)->started_at;

    if (!started_at) { /* an older release started it */
        slot_restart_lifetime(node->kernel, slot);
    } else if (managed->lifetime && !is_spared(managed->agent) && clock_boot() - started_at >= managed->lifetime) {
        int r = cgroup_write(managed->spec.cgroup, "cgroup.kill", "1");

        if (r < 0 && !managed->end_reason)
            log_line("cannot kill %s, whose lifetime is over: %s", managed->spec.cgroup, strerror(-r));
        managed->end_reason = "its lifetime is over";
    }
}

void limits_tick(struct node *node) {
    for_each_managed (node, managed) {
        if (!managed->agent)
            continue;
        enforce_lifetime(node, managed);
        if (managed->spec.labelled || managed->limit_problem)
            limits_apply(managed);
    }
}
