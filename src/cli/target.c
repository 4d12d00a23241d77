#include "cli/target.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "host/cgroup.h"
#include "host/engines.h"
#include "host/tool.h"
#include "host/units.h"

void target_release(struct target *target) {
    free(target->cgroup);
    free(target->source);
}

static int find_bare_name(const char *name, struct container *ret, struct problem *problem) {
    cleanup(container_release) struct container found = {0};

    problem_write(problem, NOWHERE, "there is no cgroup or container '%s'", name);
    for (enum engine engine = 0; engine < FOLLOWED_ENGINES; engine++) {
        cleanup(container_release) struct container other = {0};
        cleanup(freep) char *program = tool_find(engine_name(engine));
        struct problem why_not;

        if (!engine_accepts_name(engine, name) || !program)
            continue;
        if (container_find(engine, name, &other, &why_not) < 0)
            problem_write(problem, NOWHERE, "%s; %s", problem->text, why_not.text);
        else if (!found.id)
            found = take_value(other, (struct container){0});
        else if (!text_equal(found.id, other.id)) /* `docker` may be Podman */
            return problem_at(problem, NOWHERE, "'%s' is ambiguous: write %s or %s", name, found.source, other.source);
    }
    if (!found.id)
        return -ENOENT;
    *ret = take_value(found, (struct container){0});
    return 0;
}

int target_find(const char *text, struct target *ret, struct problem *problem) {
    cleanup(container_release) struct container container = {0};
    const char *name;
    enum engine engine = engine_of(text, &name);

    if (engine == ENGINE_NONE) {
        if (cgroup_root() && cgroup_find(text, &ret->cgroup) == 0)
            return 0;
        if (unit_is_named(text))
            return unit_find(text, &ret->source, &ret->cgroup, problem);
    }
    int r = engine == ENGINE_NONE ? find_bare_name(text, &container, problem)
                                  : container_find(engine, name, &container, problem);
    if (r == 0)
        *ret = (struct target){take_ptr(container.cgroup), take_ptr(container.source), container.shared_places};
    return r;
}
