#include "cli/target.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "host/cgroup.h"
#include "host/engines.h"
#include "host/tool.h"
#include "host/units.h"

void target_release(struct target *target) {
    free(target->cgroup);
    free(target->source);
}

static int find_bare_name(const char *name, struct container *ret, char **ret_problem) {
    cleanup(container_release) struct container found = {0};
    cleanup(freep) char *problem = format("there is no cgroup or container '%s'", name);

    for (enum engine engine = 0; engine < FOLLOWED_ENGINES; engine++) {
        cleanup(container_release) struct container other = {0};
        cleanup(freep) char *why_not = NULL;

        if (!engine_accepts_name(engine, name) || !tool_is_installed(engine_name(engine)))
            continue;
        if (container_find(engine, name, &other, &why_not) < 0) {
            cleanup(freep) char *so_far = problem;
            problem = format("%s; %s", so_far, why_not);
        } else if (!found.id) {
            found = take_value(other, (struct container){0});
        } else if (!text_equal(found.id, other.id)) { /* `docker` may be Podman */
            *ret_problem = format("'%s' is ambiguous: write %s or %s", name, found.source, other.source);
            return -ENOTUNIQ;
        }
    }
    if (!found.id) {
        *ret_problem = take_ptr(problem);
        return -ENOENT;
    }
    *ret = take_value(found, (struct container){0});
    return 0;
}

int target_find(const char *text, struct target *ret, char **ret_problem) {
    cleanup(container_release) struct container container = {0};
    const char *name;
    enum engine engine = engine_of(text, &name);

    if (engine == ENGINE_NONE) {
        if (cgroup_root() && cgroup_find(text, &ret->cgroup) == 0)
            return 0;
        if (unit_is_named(text))
            return unit_find(text, &ret->source, &ret->cgroup, ret_problem);
    }
    int r = engine == ENGINE_NONE ? find_bare_name(text, &container, ret_problem)
                                  : container_find(engine, name, &container, ret_problem);
    if (r == 0)
        *ret = (struct target){take_ptr(container.cgroup), take_ptr(container.source), container.shared_places};
    return r;
}
