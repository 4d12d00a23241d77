#include "policy/host.h"

#include <string.h>

#include "agentmon/address.h"
#include "base/text.h"
#include "policy/domain.h"

static const char *const quiet_zones[] = {"in-addr.arpa", "ip6.arpa", "ipv4only.arpa", "localhost"};

static void add_addresses(struct tree *tree, const struct endpoint *addresses, size_t count, struct ports ports,
                          __u32 grant) {
    for (size_t i = 0; i < count; i++) {
        struct network network = network_of(&addresses[i]);

        tree_add_ports(tree, tree_add_network(tree, &network), &ports, grant);
    }
}

static bool is_among(const struct endpoint *address, const struct endpoint *addresses, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (memcmp(address->address, addresses[i].address, sizeof(address->address)) == 0)
            return true;
    return false;
}

/* A node-local cache has an address of the node, and some installers name it in the node's resolv.conf too. */
static bool is_upstream(const struct host_facts *facts, const struct endpoint *resolver) {
    return facts->cluster_resolver_count > 0 &&
           !is_among(resolver, facts->cluster_resolvers, facts->cluster_resolver_count) &&
           (address_is_loopback(resolver) || !is_among(resolver, facts->node_addresses, facts->node_address_count));
}

void host_compile(const struct host_facts *facts, struct ruleset *ret) {
    cleanup(tree_release) struct tree tree = {0};
    const char *domain = facts->cluster_domain ?: DEFAULT_CLUSTER_DOMAIN;
    cleanup(freep) char *services = format("svc.%s", domain);

    for (size_t i = 0; i < facts->resolver_count; i++)
        add_addresses(&tree, &facts->resolvers[i], 1, (struct ports){53, 53, PROTOCOL_TCP},
                      HOST_RESOLVER | (is_upstream(facts, &facts->resolvers[i]) ? HOST_UPSTREAM_RESOLVER : 0));
    add_addresses(&tree, facts->node_addresses, facts->node_address_count, (struct ports){0, UINT16_MAX, PROTOCOL_TCP},
                  HOST_NODE);
    tree_add_name(&tree, domain, false, 0)->grant |= GRANT_SUFFIX | HOST_LOCAL_ZONE;
    tree_add_name(&tree, services, false, 0)->grant |= GRANT_SUFFIX;
    for (size_t i = 0; i < COUNT_OF(quiet_zones); i++)
        tree_add_name(&tree, quiet_zones[i], false, 0)->grant |= HOST_QUIET_ZONE;
    for (size_t i = 0; i < facts->search_count; i++) {
        cleanup(freep) char *suffix = text_copy(facts->search[i]);

        const char *complaint = domain_normalize(suffix);
        /* Pods may ask for anything in a local zone, and a cluster's resolver would send this one on. */
        bool is_local = text_equal(suffix, PODMAN_SUFFIX) && !facts->cluster_resolver_count;
        if (!complaint)
            tree_add_name(&tree, suffix, false, 0)->grant |= GRANT_SUFFIX | (is_local ? HOST_LOCAL_ZONE : 0);
    }
    *ret = (struct ruleset){.entries = tree_export(&tree), .count = tree.count};
}
