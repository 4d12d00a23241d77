#include "daemon/containers.h"

#include "base/log.h"
#include "base/text.h"
#include "daemon/limits.h"
#include "daemon/sync.h"
#include "host/engine_watch.h"
#include "host/namespaces.h"
#include "kernel/slots.h"

/* Once for each container: later on, its links are the agent's doing. */
static void resolve_links(struct daemon *daemon, struct resident *resident) {
    const struct placement *placement = &resident->placement;

    if (resident->agent->waiting || !slot_awaits_root(daemon->kernel, placement->slot))
        return;
    cleanup(closep) int root = cgroup_open_container_root(placement->cgroup);

    if (root >= 0)
        resident_follow_links(daemon, resident);
}

static void on_container(void *context, const struct container *container) {
    struct daemon *daemon = context;

    for_each_resident (daemon, resident) {
        if (!resident->agent || !text_equal(resident->placement.source ?: "", container->source))
            continue;
        resident_refresh(daemon, resident);
        bool has_moved = !text_equal(resident->placement.cgroup, container->cgroup);

        /* Renaming a running container must not set it free. */
        resident->has_successor = has_moved && !resident->agent->waiting;
        if (resident->has_successor) {
            log_line("%s is not confined while the container that had its name still runs", container->source);
        } else if (has_moved) {
            resident_move(daemon, resident, container->cgroup);
            resident_refresh(daemon, resident);
        }
        limits_apply(resident);
        resolve_links(daemon, resident);
    }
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
