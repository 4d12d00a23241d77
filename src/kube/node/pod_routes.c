#include "kube/node/pod_routes.h"

#include "broker/credentials.h"
#include "broker/listeners.h"
#include "kube/node/shared_revocations.h"
#include "policy/upstream.h"

int pod_routes_check(const struct policy *policy, struct problem *problem) {
    for (const struct route *route = policy->routes; route < policy->routes + policy->route_count; route++)
        if (upstream_is_local(route->upstream))
            return problem_at(problem, route->at,
                              "the upstream of the route " QUOTED " is a loopback, link-local or metadata address, "
                              "which would be the node's and not the pod's",
                              route->name);
    return 0;
}

bool pod_routes_are_ready(struct kubernetes *kubernetes, struct managed_agent *managed) {
    const struct policy *routing = listener_routes(kubernetes->broker, managed);

    return !routing || routing->route_count == 0 ||
           (listener_follow(kubernetes->broker, managed) == 0 && !shared_revocations_problem(kubernetes));
}

char *pod_routes_problem(struct kubernetes *kubernetes, const struct managed_agent *managed) {
    const struct policy *routing = listener_routes(kubernetes->broker, managed);

    if (listener_error(kubernetes->broker, managed))
        return format("it has no gateway: cannot listen on its loopback: %s",
                      strerror(-listener_error(kubernetes->broker, managed)));
    for (size_t i = 0; routing && i < routing->route_count; i++) {
        const struct route *route = &routing->routes[i];
        const char *value;
        enum objection objection = credentials_lend(kubernetes->broker, route, managed->agent->workspace, &value);

        if (objection)
            return format("the route '%s' is closed: the credential '%s' %s", route->name, route->credential.name,
                          objection_text(objection));
    }
    return NULL;
}
