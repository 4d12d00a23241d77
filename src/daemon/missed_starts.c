#include "daemon/missed_starts.h"

#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "daemon/recorder.h"
#include "daemon/residents.h"
#include "daemon/sync.h"
#include "host/cgroup.h"
#include "host/process.h"
#include "tiers/incidents.h"

void missed_start_keep(struct resident *resident, uint64_t since, const char *cgroup, const char *reason) {
    struct missed_start *missed = &resident->missed_start;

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

void missed_start_keep_running(struct resident *resident, const char *cgroup) {
    uint64_t earliest = clock_boot();

    cgroup_visit_threads(cgroup, take_earlier_start, &earliest);
    missed_start_keep(resident, clock_wall() - clock_boot() + earliest, cgroup,
                      "it was running when the daemon found it");
}

static void tell(struct daemon *daemon, const struct resident *resident) {
    const struct missed_start *missed = &resident->missed_start;
    struct fields fields = {0};
    char since[TIME_TEXT_SIZE];

    time_format(missed->since, since);
    fields_append(&fields, resident->identity.text, resident->identity.size);
    fields_text(&fields, "source", resident->placement.source);
    fields_text(&fields, "cgroup", missed->cgroup);
    fields_text(&fields, "since", since);
    fields_text(&fields, "reason", missed->reason);
    recorder_note(daemon->recorder, "unconfined", resident->placement.serial, &fields);

    cleanup(freep) char *pattern = format("%s ran unconfined", resident->placement.source);
    cleanup(freep) char *reason = format("it started at %s, and %s", since, missed->reason);
    incident_without_agents(&daemon->tiers, resident->agent->workspace, TRIGGER_UNCONFINED, pattern, reason);
    sync_soon(daemon);
}

void missed_starts_tell(struct daemon *daemon) {
    for_each_resident (daemon, resident)
        if (resident->agent && take_value(resident->missed_start.is_untold, false))
            tell(daemon, resident);
}
