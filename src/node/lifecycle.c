#include "node/lifecycle.h"

#include "base/file.h"
#include "base/log.h"
#include "host/cgroup.h"
#include "host/network_watch.h"
#include "kernel/mode.h"
#include "node/binding.h"
#include "node/commit.h"
#include "node/containers.h"
#include "node/loop.h"
#include "node/mode_watch.h"
#include "node/network.h"
#include "node/news.h"
#include "node/private.h"
#include "node/recorder.h"
#include "node/secret_values.h"
#include "node/self_check.h"
#include "record/tail.h"

#define BOOT_ID_FILE "/proc/sys/kernel/random/boot_id"

struct node *node_new(sd_event *loop, const struct config *config) {
    struct node *node = allocate(struct node);

    node->loop = loop;
    node->files = OWN_FILES_EMPTY;
    node->health = HEALTH_INITIAL;
    tiers_init(&node->tiers, node_observer(node));
    node_set_config(node, config);
    return node;
}

int node_claim(struct node *node) {
    return own_files_claim(&node->files);
}

int node_open(struct node *node) {
    if (!cgroup_root() || kernel_load(KERNEL_LASTING, VERIFIER_LOG, &node->kernel) < 0)
        return -EIO;
    /* Before any program is replaced. */
    if (tail_is_newer(RECORD_DIRECTORY))
        return log_error(-EPROTONOSUPPORT, "cannot open the record in " RECORD_DIRECTORY ": a newer agentmon wrote it");
    int r = file_read(BOOT_ID_FILE, 64, &node->boot_id, NULL);
    if (r < 0)
        return log_error(r, "cannot read " BOOT_ID_FILE ": %s", strerror(-r));
    node->boot_id[strcspn(node->boot_id, "\n")] = '\0';
    return store_open(STORE_FILE, &node->store);
}

int node_enforce(struct node *node) {
    if (node_restore(node) < 0 || network_start(node) < 0 || kernel_attach(node->kernel, cgroup_root()) < 0 ||
        kernel_commit(node->kernel) < 0)
        return -EIO;
    return own_files_guard(node->kernel);
}

int node_start_recording(struct node *node) {
    secret_values_restore(node);
    /* Again, for a labelled cgroup that was made before the programs were there to see it. */
    for_each_managed (node, managed)
        managed_bind(node, managed);
    int r = recorder_open(node, managed_observe, &node->recorder);
    if (r < 0)
        return r;
    upkeep_start(node);
    queue_daemon(node->recorder, (struct entry){.event = "start"});
    return 0;
}

int node_catch_up(struct node *node) {
    recovery_tell(node);
    lost_drops_review(node);
    node_refresh(node);
    lost_drops_forget_notes(node);
    mode_review(node);
    return node_start_loop(node);
}

int node_serve(struct node *node, request_handler_fn *handler, void *context) {
    int fd = own_files_listen(&node->files);

    return fd < 0 ? fd : server_start(node->loop, fd, handler, context, &node->server);
}

void node_announce(struct node *node) {
    const struct lack *lacks;
    size_t count = kernel_lacks(node->kernel, &lacks);

    self_check_start(node);
    for (size_t i = 0; i < count; i++)
        if (lacks[i].is_loss)
            log_line("this kernel lacks %s", lacks[i].text);
    if (node->mode_fault)
        log_line("not enforcing, since %s; every agent is frozen", node->mode_fault);
    else
        log_line("ready: the kernel refused a trial agent, in %s mode", mode_name(kernel_mode(node->kernel)));
}

bool node_prepare_to_stop(struct node *node) {
    bool is_pinned = self_check_finish(node);

    lost_drops_note_shutdown(node);
    return is_pinned;
}

void node_stop(struct node *node) {
    queue_daemon(node->recorder, (struct entry){.event = "stop"});
    node_commit(node);
    upkeep_finish(node);
}

void node_free(struct node *node) {
    node->feature_count = 0;
    if (node->server) {
        unlink(CONTROL_SOCKET);
        server_stop(take_ptr(node->server));
    }
    containers_stop(node);
    network_watch_free(node->network.watch);
    former_resolvers_release(&node->network.former_resolvers);
    sd_event_source_disable_unref(node->loop_sources.ring);
    sd_event_source_disable_unref(node->loop_sources.commit);
    sd_event_source_disable_unref(node->loop_sources.tick);
    if (node->upkeep)
        upkeep_free(node->upkeep);
    if (node->recorder)
        recorder_close(node->recorder);
    for_each_managed (node, managed)
        managed_free(node, managed);
    tiers_release(&node->tiers);
    recovery_release(&node->recovery);
    health_release(&node->health);
    tally_release(&node->tally);
    known_release(&node->credential_values);
    store_closep(&node->store);
    kernel_freep(&node->kernel);
    sd_event_unref(node->loop);
    free(node->boot_id);
    free(node->commit.store_error);
    self_check_stop(node);
    own_files_release(&node->files);
    free(node);
}
