#include "cli/destination.h"

#include <errno.h>

#include "base/log.h"
#include "kube/api/resources.h"

#define PLUGIN_NAME "kubectl-agentmon"

static struct kubectl cluster;
static bool is_cluster;

static bool serves_clusters(const struct command *command) {
    for (const struct command_option *option = command->options; option->name; option++)
        if (text_equal(option->name, "kube"))
            return true;
    return false;
}

static bool is_absent(const char *path) {
    return access(path, F_OK) < 0 && errno == ENOENT;
}

/* A daemon that is down leaves its state, so a cluster never answers in its place. */
static bool host_has_agentmon(void) {
    return !is_absent(STATE_DIRECTORY) || !is_absent(RUNTIME_DIRECTORY) || !is_absent("/etc/agentmon");
}

static int check_namespace(const char *origin, const char *name) {
    if (name && !namespace_is_valid(name))
        return log_error(-EINVAL, "%s '%s' cannot be a namespace: " NAMESPACE_ADVICE, origin, name);
    return 0;
}

int destination_choose(const struct invocation *invocation) {
    const char *home = getenv(HOME_VARIABLE);

    is_cluster = text_equal(program_invocation_short_name, PLUGIN_NAME);
    if (!serves_clusters(invocation->command))
        return 0;
    cluster = (struct kubectl){.context = option_value(invocation, "context"),
                               .namespace = option_value(invocation, "namespace"),
                               .node = option_value(invocation, "node"),
                               .home = home && *home ? home : KUBE_DEFAULT_NAMESPACE};
    is_cluster |= option_value(invocation, "kube") || cluster.context || cluster.namespace || cluster.node;
    if (!is_cluster && host_has_agentmon())
        return 0;
    /* kubectl would take an empty one, as from a variable that is not set, for the current one. */
    if (cluster.context && !*cluster.context)
        return log_error(-EINVAL, "--context needs a name");

    /* Named in every call, so that `kubectl config use-context` elsewhere cannot redirect a running `top`. */
    cluster.context = cluster.context ?: kubectl_current_context();
    is_cluster |= cluster.context != NULL;
    return is_cluster ? check_namespace("-n", cluster.namespace) ?: check_namespace(HOME_VARIABLE, cluster.home) : 0;
}

const struct kubectl *destination_cluster(void) {
    return is_cluster ? &cluster : NULL;
}
