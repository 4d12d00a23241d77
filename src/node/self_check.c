#include "node/self_check.h"

#include "base/log.h"
#include "node/private.h"
#include "node/recorder.h"
#include "node/secret_values.h"
#include "store/file.h"
#include "tiers/incidents.h"

/* Or one that cannot be mended would fill the log. */
#define RETRY_DELAY (5 * SECOND)

static void tell(struct node *node, const char *pattern, const char *reason) {
    cleanup(freep) char *both = format("%s: %s", pattern, reason);

    queue_daemon(node->recorder, (struct entry){.event = "check", .reason = both});
    node_raise_alert(node, ALL_WORKSPACES, TRIGGER_STATE, pattern, reason);
}

static int check_kernel(struct node *node) {
    int r = kernel_mend(node->kernel);

    if (r == MENDED_PINS)
        tell(node, "agentmon's pins were removed",
             "they are back, and every rule stayed in force. To release the agents, use `agentmon uninstall`");
    if (r == MENDED_LINKS)
        tell(node, "a network program was detached",
             "it is attached again. Until then, agents' traffic may have passed unjudged and unrecorded. Find what "
             "detaches programs from the root cgroup");
    return r;
}

static int check_lock(struct node *node) {
    int r = own_files_mend_directories(&node->files, node->kernel);

    r = r ?: own_files_mend_locks(&node->files);
    /* As if killed, since the files are the other's now. */
    if (r == -EBUSY)
        _exit(log_error(EXIT_NO, "another daemon has taken over, since this one's locks were deleted"));
    if (r > 0) {
        secret_values_save_again(node);
        call_features(node, state_deleted);
        tell(node, "the daemon's lock was removed", "it is back, and no other daemon has started");
    }
    return r;
}

static int check_socket(struct node *node) {
    if (!own_files_lack_socket(&node->files))
        return 0;
    int fd = own_files_listen(&node->files), r = fd < 0 ? fd : server_listen(node->server, node->loop, fd);

    if (r >= 0)
        tell(node, "the control socket was removed", "it is back");
    return r;
}

static int check_store(struct node *node) {
    int r = store_mend(node->store);

    if (r > 0)
        tell(node, "the store was removed or changed",
             "the daemon has written it anew, and nothing is lost. Any file that stood in its place is now " STORE_FILE
                 REPLACED_SUFFIX ". To restore a backup, stop the daemon first");
    return r;
}

static int check_record(struct node *node) {
    int r = record_mend(recorder_record(node->recorder));

    if (r > 0)
        policy_sources_keep_again(node);
    if (r == RECORD_RESTORED)
        tell(node, "the record was moved or deleted",
             "its open segment is back whole. Keep log rotation away from it: record.maxSize bounds it");
    if (r == RECORD_BROKEN)
        tell(node, "the record was cut, changed or deleted",
             "it goes on, and `agentmon log verify` names what is missing. Keep log rotation away from it: "
             "record.maxSize bounds it");
    return r;
}

enum part {
    KERNEL,
    FIRST_OF_FILES,
};

static const struct {
    const char *subject, *remedy;
    int (*check)(struct node *node);
} parts[] = {
    [KERNEL] = {"its programs and their pins in " PIN_ROOT, "do not stop the daemon before that is mended",
                check_kernel},
    {"its directories and locks", "make room for " RUNTIME_DIRECTORY " and " STATE_DIRECTORY, check_lock},
    {CONTROL_SOCKET, "remove what is in its way", check_socket},
    {STORE_FILE, "make its directory writable, with room for it", check_store},
    {RECORD_DIRECTORY, "make it a writable directory", check_record},
};

struct self_check {
    char *problems[COUNT_OF(parts)];
    uint64_t retry_at[COUNT_OF(parts)];
};

static void check(struct node *node, size_t part) {
    struct self_check *state = node->self_check;

    if (clock_boot() < state->retry_at[part])
        return;
    int r = parts[part].check(node);
    cleanup(freep) char *earlier = take_ptr(state->problems[part]);

    if (r < 0) {
        state->problems[part] = format("the daemon cannot put back %s (%s)", parts[part].subject, strerror(-r));
        state->retry_at[part] = earlier ? clock_boot() + RETRY_DELAY : 0;
    }
    if (r < 0 && !earlier) {
        cleanup(freep) char *reason = format("no agent starts meanwhile; %s", parts[part].remedy);

        tell(node, state->problems[part], reason);
    }
    if (r < 0 || earlier)
        health_set(&node->health, "self-check", self_check_problem(node));
}

void self_check_files(struct node *node) {
    for (size_t part = FIRST_OF_FILES; node->self_check && part < COUNT_OF(parts); part++)
        check(node, part);
}

void self_check_all(struct node *node) {
    if (node->self_check)
        check(node, KERNEL);
    self_check_files(node);
}

bool self_check_finish(struct node *node) {
    memset(node->self_check->retry_at, 0, sizeof(node->self_check->retry_at));
    self_check_all(node);
    if (node->self_check->problems[KERNEL])
        tell(node, "the daemon stopped without its pins", "agents may have run unconfined until it started again");
    return !node->self_check->problems[KERNEL];
}

const char *self_check_problem(const struct node *node) {
    for (size_t part = 0; node->self_check && part < COUNT_OF(parts); part++)
        if (node->self_check->problems[part])
            return node->self_check->problems[part];
    return NULL;
}

const char *self_check_fault(const struct node *node) {
    return node->mode_fault ?: self_check_problem(node);
}

void self_check_start(struct node *node) {
    node->self_check = allocate(struct self_check);
}

void self_check_stop(struct node *node) {
    for (size_t part = 0; node->self_check && part < COUNT_OF(parts); part++)
        free(node->self_check->problems[part]);
    free(take_ptr(node->self_check));
}
