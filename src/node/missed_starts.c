/* A labelled unit or container that ran before the kernel confined it gets a line in the record, and an alert. */

#include <sys/param.h>

#include "host/cgroup.h"
#include "host/process.h"
#include "node/private.h"
#include "node/recorder.h"
#include "tiers/incidents.h"

void missed_start_keep(struct managed_agent *managed, uint64_t since, const char *cgroup, const char *reason) {
    struct missed_start *missed = &managed->missed_start;

    /* An engine tells of one start more than once. */
    if (missed->since == since)
        return;
    free(missed->cgroup);
    *missed = (struct missed_start){since, text_copy(cgroup), reason, .is_untold = true};
}

static void take_earlier_start(void *context, pid_t thread) {
    uint64_t *earliest = context;

    *earliest = MIN(*earliest, process_started_at(thread) ?: UINT64_MAX);
}

void missed_start_keep_running(struct managed_agent *managed, const char *cgroup) {
    uint64_t earliest = clock_boot();

    cgroup_visit_threads(cgroup, take_earlier_start, &earliest);
    missed_start_keep(managed, clock_wall() - clock_boot() + earliest, cgroup,
                      "it was running when the daemon found it");
}

static void tell(struct node *node, const struct managed_agent *managed) {
    const struct missed_start *missed = &managed->missed_start;
    char since[TIME_TEXT_SIZE];
    struct entry entry = {.type = ENTRY_UNCONFINED,
                          .identity = &managed->identity,
                          .source = managed->spec.source,
                          .cgroup = missed->cgroup,
                          .since = since,
                          .reason = missed->reason};

    time_format(missed->since, since);
    recorder_queue(node->recorder, managed->spec.serial, &entry);

    cleanup(freep) char *pattern = format("%s ran unconfined", managed->spec.source);
    cleanup(freep) char *reason = format("it started at %s, and %s", since, missed->reason);
    node_raise_alert(node, managed->agent->workspace, TRIGGER_UNCONFINED, pattern, reason);
    node_commit_soon(node);
}

void missed_starts_tell(struct node *node) {
    for_each_managed (node, managed)
        if (managed->agent && take_value(managed->missed_start.is_untold, false))
            tell(node, managed);
}
