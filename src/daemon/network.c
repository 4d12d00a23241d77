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
#include "kernel/identities.h"
#include "kernel/rules.h"
#include "kernel/slots.h"
#include "policy/host.h"

static void add_resolvers(struct network_facts *facts, const struct endpoint *resolvers, size_t count) {
    for (size_t i = 0; i < count; i++)
        network_facts_add_resolver(facts, resolvers[i]);
}

/* `ret_cluster` has those of the resolvers that serve the cluster's zone. */
static void gather(struct daemon *daemon, struct network_facts *ret, struct network_facts *ret_cluster) {
    const struct network_settings *options = &daemon->config->network;
    struct kubernetes *kubernetes = daemon->kubernetes;

    network_facts_read(ret);
    if (kubernetes) {
        network_facts_read_cluster(ret, kubernetes->cluster_domain, ret_cluster);
        kubernetes->has_own_resolvers = ret_cluster->resolver_count > 0;
        add_resolvers(ret_cluster, kubernetes->resolvers, kubernetes->resolver_count);
        add_resolvers(ret_cluster, options->resolvers, options->resolver_count);
    }
    /* What a person takes out of the config ends at once. */
    former_resolvers_add(&daemon->former_resolvers, ret, clock_boot(), options->address_grace);
    add_resolvers(ret, ret_cluster->resolvers, ret_cluster->resolver_count);
    add_resolvers(ret, options->resolvers, options->resolver_count);
    for (size_t i = 0; i < options->search_count; i++)
        network_facts_add_suffix(ret, options->search[i]);
}

/* Returns the ruleset that is to be in force. */
static __u64 load_rules(struct daemon *daemon) {
    cleanup(network_facts_release) struct network_facts found = {0}, cluster = {0};
    cleanup(ruleset_release) struct ruleset ruleset = {0};
    const struct kubernetes *kubernetes = daemon->kubernetes;
    __u64 id = slot_settings(daemon->kernel, HOST_SLOT)->ruleset;

    gather(daemon, &found, &cluster);
    /* Or a restart while the API is away would take the cluster's DNS from running pods. */
    if (kubernetes && !kubernetes_knows_resolvers(kubernetes) && id)
        return id;
    host_compile(&(struct host_facts){found.resolvers, found.node_addresses, found.search, found.resolver_count,
                                      found.node_address_count, found.search_count,
                                      kubernetes ? kubernetes->cluster_domain : NULL, cluster.resolvers,
                                      cluster.resolver_count},
                 &ruleset);
    int r = rules_load(daemon->kernel, &ruleset, &id);
    if (r < 0) {
        log_line("the kernel has no room for the host's resolvers and addresses, and keeps the earlier ones: %s",
                 strerror(-r));
        daemon->rules_may_be_unused = true;
    }
    return id;
}

void network_configure(struct daemon *daemon) {
    struct agent_settings settings = {.ruleset = load_rules(daemon),
                                      .flags = daemon->config->hides_arguments ? HOST_HIDES_ARGUMENTS : 0,
                                      .records_per_minute = daemon->config->records_per_minute,
                                      .address_grace_s = daemon->config->network.address_grace / SECOND};

    slot_configure(daemon->kernel, HOST_SLOT, &settings);
    if (take_value(daemon->host_ruleset, settings.ruleset) != settings.ruleset)
        sweep_rules_later(daemon);
}

void network_tick(struct daemon *daemon) {
    if (former_resolvers_are_due(&daemon->former_resolvers, clock_boot(), daemon->config->network.address_grace))
        network_configure(daemon);
}

void handle_names(const struct request *request) {
    cleanup(network_facts_release) struct network_facts found = {0}, cluster = {0};
    const struct kubernetes *kubernetes = request->daemon->kubernetes;
    json_object *summary = must(json_object_new_object()), *search = must(json_object_new_array());

    network_tick(request->daemon);
    gather(request->daemon, &found, &cluster);
    for (size_t i = 0; i < found.search_count; i++)
        json_object_array_add(search, must(json_object_new_string(found.search[i])));
    json_object_object_add(summary, "search", search);
    json_set_text(summary, "clusterDomain", kubernetes ? kubernetes->cluster_domain : NULL);
    connection_done(request->connection, summary);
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
