#include "api/requests.h"

#include <utlist.h>

#include "node/commit.h"
#include "tiers/agents.h"
#include "tiers/holds.h"

void request_finish_tightening(const struct request *request) {
    node_commit(request->node);
    if (node_store_error(request->node))
        call_fail(request->call, EXIT_NO, "in force, but not stored yet, so a restart may undo it: %s",
                  node_store_error(request->node));
}

bool request_check(const struct request *request, char *problem) {
    cleanup(freep) char *text = problem;

    return !text || call_fail(request->call, EXIT_USAGE, "%s", text);
}

bool request_tier(const struct request *request, const char *key, enum tier fallback, enum tier *ret) {
    const char *name = json_text(request->body, key);

    *ret = name ? tier_from_name(name) : fallback;
    return check_tier(request->call, name);
}

bool request_reason(const struct request *request, const char **ret) {
    *ret = json_text(request->body, "reason");
    return check_reason(request->call, *ret);
}

struct search {
    const char *workspace, *name; /* `workspace` may be NULL */
    const char *found_in, *also_in;
};

static void consider(struct search *search, const char *workspace, const char *name) {
    if (!text_equal(name, search->name) || (search->workspace && !text_equal(workspace, search->workspace)))
        return;
    if (!search->found_in)
        search->found_in = workspace;
    else if (!text_equal(search->found_in, workspace))
        search->also_in = workspace;
}

bool request_select(const struct request *request, const char *name, struct selection *ret) {
    const struct tiers *tiers = node_tiers(request->node);
    const char *slash = name ? strchr(name, '/') : NULL;
    cleanup(freep) char *workspace = slash ? must(strndup(name, slash - name)) : NULL;
    struct search search = {.workspace = workspace, .name = slash ? slash + 1 : name ?: ""};
    struct agent *agent;

    *ret = (struct selection){0};
    DL_FOREACH (tiers->agents, agent) {
        consider(&search, agent->workspace, agent->name);
        consider(&search, agent->workspace, agent->workload);
    }
    for (const struct hold *hold = tiers->holds; hold; hold = hold->hh.next)
        if (hold->tier != TIER_NONE)
            consider(&search, hold->workspace, hold->workload);
    if (!check_found_once(request->call, name ?: "", search.found_in, search.also_in) || !search.found_in)
        return false;
    if ((ret->agents[0] = agent_find(tiers, search.found_in, search.name))) {
        ret->agent_count = 1;
        return true;
    }
    DL_FOREACH (tiers->agents, agent)
        if (text_equal(agent->workload, search.name) && text_equal(agent->workspace, search.found_in))
            ret->agents[ret->agent_count++] = agent;
    ret->hold = hold_find(tiers, search.found_in, search.name);
    return true;
}

bool request_spares_pods(const struct request *request, struct agent *const *agents, size_t count, const char *advice) {
    for (size_t i = 0; request->api->kubernetes && i < count; i++)
        if (managed_pod_uid(agents[i]->owner))
            return call_fail(request->call, EXIT_NO, "%s/%s is a pod: %s", agents[i]->workspace, agents[i]->name,
                             advice);
    return true;
}
