#include "daemon/network.h"

#include <string.h>

#include "agentmon/socket.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/kubernetes.h"
#include "daemon/learning.h"
#include "daemon/sync.h"
#include "host/network.h"
#include "host/network_watch.h"
#include "host/sockets.h"
#include "kernel/rules.h"
#include "kernel/slots.h"
#include "policy/host.h"

void network_configure(struct daemon *daemon) {
    const struct network_settings *options = &daemon->config->network;
    const struct kubernetes *kubernetes = daemon->kubernetes;
    cleanup(network_facts_release) struct network_facts found = {0};
    cleanup(ruleset_release) struct ruleset ruleset = {0};
    struct agent_settings settings = {.flags = daemon->config->hides_arguments ? HOST_HIDES_ARGUMENTS : 0,
                                      .records_per_minute = daemon->config->records_per_minute,
                                      .address_grace_s = options->address_grace / SECOND};

    /* Or a restart while the API is away would take the cluster's DNS from running pods. */
    if (kubernetes && !kubernetes->has_resolvers && slot_has_rules(daemon->kernel, HOST_SLOT))
        return;
    network_facts_read(&found);
    size_t own = found.resolver_count;

    for (size_t i = 0; kubernetes && i < kubernetes->resolver_count; i++)
        *array_append(found.resolvers, found.resolver_count) = kubernetes->resolvers[i];
    for (size_t i = 0; i < options->resolver_count; i++)
        *array_append(found.resolvers, found.resolver_count) = options->resolvers[i];
    for (size_t i = 0; i < options->search_count; i++)
        *array_append(found.search, found.search_count) = must(strdup(options->search[i]));
    host_compile(&(struct host_facts){found.resolvers, found.node_addresses, found.search, found.resolver_count,
                                      found.node_address_count, found.search_count,
                                      kubernetes ? kubernetes->cluster_domain : NULL, found.resolvers + own,
                                      kubernetes ? found.resolver_count - own : 0},
                 &ruleset);

    int r = rules_load(daemon->kernel, &ruleset, &settings.ruleset);
    if (r < 0) {
        log_line("the kernel has no room for the host's resolvers and addresses, and keeps the earlier ones: %s",
                 strerror(-r));
        daemon->rules_may_be_unused = true;
        return;
    }
    slot_configure(daemon->kernel, HOST_SLOT, &settings);
    if (take_value(daemon->host_ruleset, settings.ruleset) != settings.ruleset)
        sweep_rules_later(daemon);
}

static void on_host_changed(void *daemon) {
    network_configure(daemon);
}

int network_start(struct daemon *daemon) {
    int r = network_watch(daemon->loop, on_host_changed, daemon, &daemon->network_watch);

    if (r < 0)
        return log_error(r, "cannot watch the host's network settings: %s", strerror(-r));
    network_configure(daemon);
    return 0;
}

void network_refresh(struct daemon *daemon) {
    if (network_files_changed(daemon->network_watch))
        network_configure(daemon);
}

struct cut {
    uint64_t serial;
    enum tier tier;
    bool learning;
};

static bool is_cut(void *context, const void *value, size_t size) {
    const struct socket_state *state = value;
    const struct cut *cut = context;

    return size == sizeof(*state) && state->serial == cut->serial && state->needs > cut->tier &&
           (!cut->learning || (state->flags & SOCKET_CUT));
}

void network_reset_cut(struct daemon *daemon, const struct resident *resident) {
    struct cut cut = {resident->placement.serial, slot_tier(daemon->kernel, resident->placement.slot).tier,
                      learning_left(daemon, resident) > 0};
    int r = sockets_reset(resident->placement.cgroup, kernel_socket_states(daemon->kernel), is_cut, &cut);

    if (r < 0)
        log_line("the stopped connections of %s cannot be reset, and hang instead: %s", resident->placement.cgroup,
                 strerror(-r));
}
