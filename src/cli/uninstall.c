#include <errno.h>

#include "base/directory.h"
#include "base/log.h"
#include "cli/stages.h"
#include "host/cgroup.h"
#include "node/agents.h"
#include "node/own_files.h"

#define EVICTION_ROUNDS 100

/* Only what a lockdown froze: a container may have been paused by its owner. */
static int thaw(void *context, struct agent *agent, struct agent_spec *spec) {
    int r = agent->frozen ? cgroup_freeze(spec->cgroup, false) : 0;

    if (r < 0 && r != -ENOENT)
        *(int *)context = log_error(r, "cannot thaw %s: %s", spec->cgroup, strerror(-r));
    agent_spec_release(spec);
    return 0;
}

static int thaw_agents(void) {
    cleanup(store_closep) struct store *store = NULL;
    cleanup(tiers_release) struct tiers tiers;
    int failure = 0;

    tiers_init(&tiers, (struct tiers_observer){0});
    if (access(STORE_FILE, F_OK) < 0)
        return 0;
    if (store_open(STORE_FILE, &store) < 0 || store_load(store, &tiers, thaw, &failure) < 0)
        return log_error(-EIO, "so agents that a lockdown froze stay frozen: write 0 to the cgroup.freeze of each");
    return failure;
}

static void move_to_root(void *, pid_t thread) {
    cgroup_move_process("", thread);
}

/* The commands that `run` started go on. They may fork while they are being moved. */
static int remove_own_cgroups(void) {
    int r = -EBUSY;

    for (int round = 0; r == -EBUSY && round < EVICTION_ROUNDS; round++) {
        usleep(round * 100);
        cgroup_visit_threads(RUN_CGROUP, move_to_root, NULL);
        r = cgroup_remove(RUN_CGROUP);
    }
    return r < 0 && r != -ENOENT ? log_error(r, "cannot remove the cgroup " RUN_CGROUP ": %s", strerror(-r)) : 0;
}

static int remove_files(const char *directory) {
    int r = directory_remove(directory);

    /* Stages may have a file system of their own, whose mount point stays. */
    if (r == -ENOTEMPTY && path_within(STAGES_DIRECTORY, directory) && access(STAGES_DIRECTORY, F_OK) == 0)
        return 0;
    return r < 0 ? log_error(r, "cannot remove %s: %s", directory, strerror(-r)) : 0;
}

static int run_uninstall(const struct invocation *invocation) {
    bool purges = option_value(invocation, "purge");
    bool failed = false;

    if (geteuid() != 0)
        return log_error(EXIT_NO, "uninstalling needs root; try again with sudo");
    cleanup(own_files_release) struct own_files files = OWN_FILES_EMPTY;
    int lock = own_files_lock(&files);
    if (lock == -EBUSY)
        return log_error(EXIT_NO, "a daemon is running; stop it first, as with `systemctl disable --now agentmon`");
    if (lock < 0 || (purges && uninstall_check_stages() < 0) || kernel_uninstall() < 0)
        return EXIT_NO;

    /* One failure keeps nothing else from being cleared. */
    if (cgroup_root()) {
        failed |= thaw_agents() < 0;
        failed |= remove_own_cgroups() < 0;
    }
    failed |= uninstall_stages(purges) < 0;
    failed |= purges && remove_files(STATE_DIRECTORY) < 0;
    failed |= remove_files(RUNTIME_DIRECTORY) < 0;
    if (failed)
        return EXIT_NO;
    printf("No agent is confined any longer. %s\n", purges ? "The record and the state are deleted."
                                                           : "The record, labels and holds stay in " STATE_DIRECTORY
                                                             "; --purge deletes them.");
    return EXIT_DONE;
}

const struct command uninstall_command = {
    .name = "uninstall",
    .summary = "Release every agent on this host, and take agentmon out of its kernel",
    .options = {{.name = "purge", .help = "Also delete the record, labels, holds and stages"}},
    .run = run_uninstall,
};
