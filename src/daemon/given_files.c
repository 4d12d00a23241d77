#include "daemon/given_files.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "daemon/residents.h"
#include "host/open_inodes.h"
#include "kernel/given_files.h"

#define COUNT_EVERY (5 * SECOND)
#define MAX_GROWTH 256 /* between two looks at an agent's descriptors */

/* `files` was listed first, so it has none that came in during the look. */
static void forget_closed(struct daemon *daemon, struct resident *resident, const struct given_file *files,
                          size_t count) {
    cleanup(open_inodes_release) struct open_inodes inodes = {0};

    /* One look can miss the files of a process that forks and ends meanwhile. */
    for (int look = 0; look < 2; look++)
        if (open_inodes_add_cgroup(&inodes, resident->placement.cgroup) < 0)
            return;
    resident->given_files_kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (files[i].slot != resident->placement.slot)
            continue;
        if (open_inodes_have(&inodes, files[i].number))
            resident->given_files_kept++;
        else
            kernel_forget_given_file(daemon->kernel, &files[i]);
    }
}

void given_files_tick(struct daemon *daemon) {
    if (clock_boot() < daemon->count_given_files_at)
        return;
    cleanup(freep) struct given_file *files = NULL;
    size_t count = kernel_list_given_files(daemon->kernel, &files);
    unsigned of_slot[MAX_AGENTS] = {0};

    daemon->count_given_files_at = clock_boot() + COUNT_EVERY;
    for (size_t i = 0; i < count; i++)
        if (files[i].slot < MAX_AGENTS)
            of_slot[files[i].slot]++;
    /* An agent with a successor has a second cgroup, whose files would not be seen. */
    for_each_resident (daemon, resident)
        if (resident->agent && !resident->has_successor &&
            of_slot[resident->placement.slot] > resident->given_files_kept + MAX_GROWTH)
            forget_closed(daemon, resident, files, count);
}
