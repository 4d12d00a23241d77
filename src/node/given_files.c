/* Each process that enters a labelled cgroup may bring files of its own, and all agents share the room for them. */

#include "kernel/given_files.h"
#include "host/open_inodes.h"
#include "node/private.h"

#define COUNT_EVERY (5 * SECOND)
#define MAX_GROWTH 256 /* between two looks at an agent's descriptors */

/* `files` was listed first, so it has none that came in during the look. */
static void forget_closed(struct node *node, struct managed_agent *managed, const struct given_file *files,
                          size_t count) {
    cleanup(open_inodes_release) struct open_inodes inodes = {0};

    /* One look can miss the files of a process that forks and ends meanwhile. */
    for (int look = 0; look < 2; look++)
        if (open_inodes_add_cgroup(&inodes, managed->spec.cgroup) < 0)
            return;
    managed->given_files_kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (files[i].slot != managed->spec.slot)
            continue;
        if (open_inodes_have(&inodes, files[i].number))
            managed->given_files_kept++;
        else
            kernel_forget_given_file(node->kernel, &files[i]);
    }
}

void given_files_tick(struct node *node) {
    if (clock_boot() < node->count_given_files_at)
        return;
    cleanup(freep) struct given_file *files = NULL;
    size_t count = kernel_list_given_files(node->kernel, &files);
    unsigned of_slot[MAX_AGENTS] = {0};

    node->count_given_files_at = clock_boot() + COUNT_EVERY;
    for (size_t i = 0; i < count; i++)
        if (files[i].slot < MAX_AGENTS)
            of_slot[files[i].slot]++;
    /* An agent with a successor has a second cgroup, whose files would not be seen. */
    for_each_managed (node, managed)
        if (managed->agent && !managed->has_successor &&
            of_slot[managed->spec.slot] > managed->given_files_kept + MAX_GROWTH)
            forget_closed(node, managed, files, count);
}
