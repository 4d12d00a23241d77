#include "node/loop.h"

#include "base/log.h"
#include "base/timer.h"
#include "node/commit.h"
#include "node/containers.h"
#include "node/limits.h"
#include "node/mode_watch.h"
#include "node/network.h"
#include "node/news.h"
#include "node/private.h"
#include "node/recorder.h"
#include "node/rules.h"
#include "node/self_check.h"
#include "node/shared_places.h"

#define BATCH_BYTES (256 << 10)
#define TICK SECOND

void node_refresh(struct node *node) {
    for_each_managed (node, managed)
        managed_refresh(node, managed);
    node_commit(node);
}

static int on_ring(sd_event_source *, int, uint32_t, void *context) {
    struct node *node = context;

    recorder_scan(node->recorder);
    struct recorder_state state = recorder_state(node->recorder);
    if (state.has_entries || (state.scanned - state.released > BATCH_BYTES && !state.error))
        node_commit(node);
    else
        node_commit_soon(node);
    return 0;
}

static int on_batch_due(sd_event_source *, uint64_t, void *context) {
    struct node *node = context;

    node_commit(node);
    recorder_sync_disk_if_due(node->recorder);
    return 0;
}

static int on_tick(sd_event_source *source, uint64_t, void *context) {
    struct node *node = context;

    recorder_beat(node->recorder);
    self_check_all(node);
    node_refresh(node);
    mode_review(node);
    limits_tick(node);
    network_tick(node);
    containers_tick(node);
    shared_places_tick(node);
    given_files_tick(node);
    call_features(node, tick);
    recorder_sync_disk(node->recorder);
    tiers_expire(&node->tiers, clock_boot());
    rules_tick(node);
    timer_arm_in_step(source, TICK);
    return 0;
}

int node_start_loop(struct node *node) {
    int r = sd_event_add_io(node->loop, &node->loop_sources.ring, recorder_state(node->recorder).ring_fd,
                            EPOLLIN | EPOLLET, on_ring, node);

    if (r < 0)
        return log_error(r, "cannot set up the event loop: %s", strerror(-r));
    node->loop_sources.commit = timer_new(node->loop, on_batch_due, node);
    node->loop_sources.tick = timer_new(node->loop, on_tick, node);
    timer_arm(node->loop_sources.commit, 0);
    timer_arm(node->loop_sources.tick, TICK);
    return 0;
}
