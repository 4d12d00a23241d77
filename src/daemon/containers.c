#include "daemon/containers.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "daemon/limits.h"
#include "daemon/shared_places.h"
#include "daemon/sync.h"
#include "host/cgroup.h"
#include "host/engine_watch.h"
#include "host/namespaces.h"
#include "kernel/containers.h"
#include "kernel/slots.h"

/* `docker` may be Podman, whose cgroups give it away. */
static enum container_kind kind_of(const struct placement *placement) {
    return engine_of(placement->source, NULL) == ENGINE_PODMAN || strstr(placement->cgroup, "/libpod-")
               ? CONTAINER_OF_PODMAN
               : CONTAINER_OF_DOCKER;
}

int containers_follow_name(struct daemon *daemon, const struct placement *placement) {
    const char *name;

    return engine_of(placement->source, &name) < FOLLOWED_ENGINES
               ? slot_follow_container(daemon->kernel, placement->slot, kind_of(placement), name)
               : 0;
}

void containers_forget_name(struct daemon *daemon, const struct placement *placement) {
    if (engine_of(placement->source, NULL) < FOLLOWED_ENGINES)
        slot_forget_containers(daemon->kernel, placement->slot);
}

/* Once for each container: later on, its links are the agent's doing. */
static void resolve_links(struct daemon *daemon, struct resident *resident) {
    const struct placement *placement = &resident->placement;

    if (resident->agent->waiting || !slot_awaits_root(daemon->kernel, placement->slot))
        return;
    cleanup(closep) int root = cgroup_open_container_root(placement->cgroup);

    if (root >= 0)
        resident_follow_links(daemon, resident);
}

/* Whether a new container has come and gone without the kernel's binding it. Of an earlier boot nothing is known. */
static bool has_ended_unseen(const struct daemon *daemon, const struct placement *placement,
                             const struct container *container) {
    const char *name;

    /* It is not new. Where a stopped container runs is a guess, which is wrong under Podman's --cgroups=split. */
    if (strstr(placement->cgroup, container->id))
        return false;
    engine_of(placement->source, &name);
    return container->started_at > clock_wall() - clock_boot() && !cgroup_is_populated(container->cgroup) &&
           !kernel_may_have_bound(daemon->kernel, kind_of(placement), name, container->id, placement->cgroup);
}

/* Renaming a running container must not set it free, so until it stops, both it and its successor are the agent. */
static void follow(struct daemon *daemon, struct resident *resident, const struct container *container) {
    const struct placement *placement = &resident->placement;
    bool has_moved = !text_equal(placement->cgroup, container->cgroup);

    resident->has_successor = has_moved && !resident->agent->waiting;
    if (!has_moved) {
        shared_places_expect(daemon, resident, placement->shared_places | container->shared_places);
        return;
    }
    cleanup(freep) char *obstacle = residents_obstacle(daemon, container->cgroup);
    if (has_ended_unseen(daemon, placement, container))
        missed_start_keep(resident, container->started_at, container->cgroup, "it had ended when the daemon found it");
    if (!resident->has_successor) {
        resident_move(daemon, resident, container->cgroup);
        resident_refresh(daemon, resident);
        shared_places_expect(daemon, resident, container->shared_places);
        return;
    }
    log_line("%s gets no resource limits while the container that had its name still runs", container->source);
    int r = obstacle ? 0 : resident_confine(daemon, resident, container->cgroup);
    if (r < 0)
        log_line("cannot confine %s in %s: %s", container->source, container->cgroup, strerror(-r));
}

static void on_container(void *context, const struct container *container) {
    struct daemon *daemon = context;

    for_each_resident (daemon, resident) {
        if (!resident->agent || !text_equal(resident->placement.source ?: "", container->source))
            continue;
        resident_refresh(daemon, resident);
        if (container->cgroup)
            follow(daemon, resident, container);
        else
            missed_start_keep(resident, container->started_at ?: clock_wall(), NULL,
                              "it has no cgroup of its own, so it cannot be confined");
        limits_apply(resident);
        resolve_links(daemon, resident);
    }
    missed_starts_tell(daemon);
    daemon_sync(daemon);
}

static void on_change(void *context, enum engine engine, const char *name) {
    struct daemon *daemon = context;

    for_each_resident (daemon, resident) {
        const char *own;

        if (resident->agent && engine_of(resident->placement.source, &own) == engine && text_equal(name ?: own, own))
            engine_watch_ask(daemon->engine_watches[engine], own, resident->placement.cgroup);
    }
}

void containers_tick(struct daemon *daemon) {
    bool is_used[ENGINE_NONE] = {false};

    missed_starts_tell(daemon);
    for_each_resident (daemon, resident) {
        const char *name;
        enum engine engine = engine_of(resident->placement.source, &name);

        if (!resident->agent || engine == ENGINE_NONE)
            continue;
        is_used[engine] = true;
        resolve_links(daemon, resident);
        if (resident->agent->waiting && take_value(resident->has_successor, false))
            on_change(daemon, engine, name);
    }
    for (enum engine engine = 0; engine < FOLLOWED_ENGINES; engine++) {
        struct engine_watch **watch = &daemon->engine_watches[engine];

        if (is_used[engine] && !*watch)
            *watch = engine_watch_new(daemon->loop, engine, (struct engine_observer){on_change, on_container, daemon});
        if (is_used[engine])
            engine_watch_tick(*watch);
        else
            engine_watch_free(take_ptr(*watch));
    }
}

void containers_stop(struct daemon *daemon) {
    for (enum engine engine = 0; engine < FOLLOWED_ENGINES; engine++)
        engine_watch_free(take_ptr(daemon->engine_watches[engine]));
}
