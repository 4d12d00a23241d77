#include "node/containers.h"

#include "base/log.h"
#include "host/cgroup.h"
#include "host/engine_watch.h"
#include "host/namespaces.h"
#include "kernel/containers.h"
#include "node/binding.h"
#include "node/commit.h"
#include "node/limits.h"
#include "node/news.h"
#include "node/private.h"
#include "node/rules.h"
#include "node/shared_places.h"

/* Once for each container: later on, its links are the agent's doing. */
static void resolve_links(struct node *node, struct managed_agent *managed) {
    const struct agent_spec *spec = &managed->spec;

    if (managed->agent->waiting || !slot_awaits_root(node->kernel, spec->slot))
        return;
    cleanup(closep) int root = cgroup_open_container_root(spec->cgroup);

    if (root >= 0)
        managed_follow_links(node, managed);
}

/* Whether a new container has come and gone without the kernel's binding it. Of an earlier boot nothing is known. */
static bool has_ended_unseen(const struct node *node, const struct agent_spec *spec,
                             const struct container *container) {
    const char *name;

    /* It is not new. Where a stopped container runs is a guess, which is wrong under Podman's --cgroups=split. */
    if (strstr(spec->cgroup, container->id))
        return false;
    engine_of(spec->source, &name);
    return container->started_at > clock_wall() - clock_boot() && !cgroup_is_populated(container->cgroup) &&
           !kernel_may_have_bound(node->kernel, container_kind_of(spec), name, container->id, spec->cgroup);
}

/* Renaming a running container must not set it free, so until it stops, both it and its successor are the agent. */
static void follow(struct node *node, struct managed_agent *managed, const struct container *container) {
    const struct agent_spec *spec = &managed->spec;
    bool has_moved = !text_equal(spec->cgroup, container->cgroup);

    managed->has_successor = has_moved && !managed->agent->waiting;
    if (!has_moved) {
        shared_places_expect(node, managed, spec->shared_places | container->shared_places);
        return;
    }
    cleanup(freep) char *obstacle = node_obstacle_to_label(node, container->cgroup);
    if (has_ended_unseen(node, spec, container))
        missed_start_keep(managed, container->started_at, container->cgroup, "it had ended when the daemon found it");
    if (!managed->has_successor) {
        managed_move(node, managed, container->cgroup);
        managed_refresh(node, managed);
        shared_places_expect(node, managed, container->shared_places);
        return;
    }
    log_line("%s gets no resource limits while the container that had its name still runs", container->source);
    int r = obstacle ? 0 : managed_confine(node, managed, container->cgroup);
    if (r < 0)
        log_line("cannot confine %s in %s: %s", container->source, container->cgroup, strerror(-r));
}

static void on_container(void *context, const struct container *container) {
    struct node *node = context;

    for_each_managed (node, managed) {
        if (!managed->agent || !text_equal(managed->spec.source ?: "", container->source))
            continue;
        managed_refresh(node, managed);
        if (container->cgroup)
            follow(node, managed, container);
        else
            missed_start_keep(managed, container->started_at ?: clock_wall(), NULL,
                              "it has no cgroup of its own, so it cannot be confined");
        limits_apply(managed);
        resolve_links(node, managed);
    }
    missed_starts_tell(node);
    node_commit(node);
}

static void on_change(void *context, enum engine engine, const char *name) {
    struct node *node = context;

    for_each_managed (node, managed) {
        const char *own;

        if (managed->agent && engine_of(managed->spec.source, &own) == engine && text_equal(name ?: own, own))
            engine_watch_ask(node->engine_watches[engine], own, managed->spec.cgroup);
    }
}

void containers_tick(struct node *node) {
    bool is_used[ENGINE_NONE] = {false};

    missed_starts_tell(node);
    for_each_managed (node, managed) {
        const char *name;
        enum engine engine = engine_of(managed->spec.source, &name);

        if (!managed->agent || engine == ENGINE_NONE)
            continue;
        is_used[engine] = true;
        resolve_links(node, managed);
        if (managed->agent->waiting && take_value(managed->has_successor, false))
            on_change(node, engine, name);
    }
    for (enum engine engine = 0; engine < FOLLOWED_ENGINES; engine++) {
        struct engine_watch **watch = &node->engine_watches[engine];

        if (is_used[engine] && !*watch)
            *watch = engine_watch_new(node->loop, engine, (struct engine_observer){on_change, on_container, node});
        if (is_used[engine])
            engine_watch_tick(*watch);
        else
            engine_watch_free(take_ptr(*watch));
    }
}

void containers_stop(struct node *node) {
    for (enum engine engine = 0; engine < FOLLOWED_ENGINES; engine++)
        engine_watch_free(take_ptr(node->engine_watches[engine]));
}
