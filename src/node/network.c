#include "node/network.h"

#include "agentmon/socket.h"
#include "base/log.h"
#include "host/network_watch.h"
#include "host/sockets.h"
#include "kernel/identities.h"
#include "kernel/rules.h"
#include "kernel/slots.h"
#include "node/learning.h"
#include "node/private.h"
#include "node/rules.h"
#include "policy/host.h"

static void add_resolvers(struct network_facts *facts, const struct endpoint *resolvers, size_t count) {
    for (size_t i = 0; i < count; i++)
        network_facts_add_resolver(facts, resolvers[i]);
}

/* `ret_cluster` has those of the resolvers that serve the cluster's zone. */
static void gather(struct node *node, struct network_facts *ret, struct network_facts *ret_cluster) {
    const struct network_settings *options = &node->config->network;
    struct cluster_dns *dns = node->network.cluster;

    network_facts_read(ret);
    if (dns) {
        network_facts_read_cluster(ret, dns->domain, ret_cluster);
        dns->is_own = ret_cluster->resolver_count > 0;
        add_resolvers(ret_cluster, dns->resolvers, dns->resolver_count);
        add_resolvers(ret_cluster, options->resolvers, options->resolver_count);
    }
    /* What a person takes out of the config ends at once. */
    former_resolvers_add(&node->network.former_resolvers, ret, clock_boot(), options->address_grace);
    add_resolvers(ret, ret_cluster->resolvers, ret_cluster->resolver_count);
    add_resolvers(ret, options->resolvers, options->resolver_count);
    for (size_t i = 0; i < options->search_count; i++)
        network_facts_add_suffix(ret, options->search[i]);
}

/* Returns the ruleset that is to be in force. */
static __u64 load_rules(struct node *node) {
    cleanup(network_facts_release) struct network_facts found = {0}, cluster = {0};
    cleanup(ruleset_release) struct ruleset ruleset = {0};
    const struct cluster_dns *dns = node->network.cluster;
    __u64 id = slot_settings(node->kernel, HOST_SLOT)->ruleset;

    gather(node, &found, &cluster);
    /* Or a restart while the API is away would take the cluster's DNS from running pods. */
    if (dns && !cluster_dns_is_known(dns) && id)
        return id;
    host_compile(&(struct host_facts){found.resolvers, found.node_addresses, found.search, found.resolver_count,
                                      found.node_address_count, found.search_count, dns ? dns->domain : NULL,
                                      cluster.resolvers, cluster.resolver_count},
                 &ruleset);
    int r = rules_load(node->kernel, &ruleset, &id);
    if (r < 0) {
        log_line("the kernel has no room for the host's resolvers and addresses, and keeps the earlier ones: %s",
                 strerror(-r));
        node->rules.may_be_unused = true;
    }
    return id;
}

void network_configure(struct node *node) {
    struct agent_settings settings = {.ruleset = load_rules(node),
                                      .flags = node->config->hides_arguments ? HOST_HIDES_ARGUMENTS : 0,
                                      .records_per_minute = node->config->records_per_minute,
                                      .address_grace_s = node->config->network.address_grace / SECOND};

    slot_configure(node->kernel, HOST_SLOT, &settings);
    if (take_value(node->network.host_ruleset, settings.ruleset) != settings.ruleset)
        sweep_rules_later(node);
}

void network_tick(struct node *node) {
    if (former_resolvers_are_due(&node->network.former_resolvers, clock_boot(), node->config->network.address_grace))
        network_configure(node);
}

json_object *network_describe_names(struct node *node) {
    cleanup(network_facts_release) struct network_facts found = {0}, cluster = {0};
    const struct cluster_dns *dns = node->network.cluster;
    json_object *summary = must(json_object_new_object());

    network_tick(node);
    gather(node, &found, &cluster);
    json_object_object_add(summary, "search", json_new_texts(found.search, found.search_count));
    json_set_text(summary, "clusterDomain", dns ? dns->domain : NULL);
    return summary;
}

static void on_host_changed(void *node) {
    network_configure(node);
}

int network_start(struct node *node) {
    int r = network_watch(node->loop, on_host_changed, node, &node->network.watch);

    if (r < 0)
        return log_error(r, "cannot watch the host's network settings: %s", strerror(-r));
    network_configure(node);
    return 0;
}

void network_refresh(struct node *node) {
    if (network_files_changed(node->network.watch))
        network_configure(node);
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

void network_reset_cut(struct node *node, const struct managed_agent *managed) {
    struct cut cut = {managed->spec.serial, slot_tier(node->kernel, managed->spec.slot).tier,
                      learning_left(node, managed) > 0};
    int r = sockets_reset(managed->spec.cgroup, kernel_socket_states(node->kernel), is_cut, &cut);

    if (r < 0)
        log_line("the stopped connections of %s cannot be reset, and hang instead: %s", managed->spec.cgroup,
                 strerror(-r));
}
