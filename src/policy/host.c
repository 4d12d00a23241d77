#include "policy/host.h"

#include <string.h>

#include "base/memory.h"
#include "policy/domain.h"

static const struct {
    const char *name;
    __u32 grant;
} zones[] = {
    {"in-addr.arpa", HOST_QUIET_ZONE},
    {"ip6.arpa", HOST_QUIET_ZONE},
    {"ipv4only.arpa", HOST_QUIET_ZONE},
    {"localhost", HOST_QUIET_ZONE},
};

static void add_addresses(struct tree *tree, const struct endpoint *addresses, size_t count, struct ports ports,
                          __u32 grant) {
    for (size_t i = 0; i < count; i++) {
        struct network network = network_of(&addresses[i]);

        tree_add_ports(tree, tree_add_network(tree, &network), &ports, grant);
    }
}

void host_compile(const struct host_facts *facts, struct ruleset *ret) {
    cleanup(tree_release) struct tree tree = {0};
    const char *domain = facts->cluster_domain ?: DEFAULT_CLUSTER_DOMAIN;
    cleanup(freep) char *services = format("svc.%s", domain);

    add_addresses(&tree, facts->resolvers, facts->resolver_count, (struct ports){53, 53, PROTOCOL_TCP}, HOST_RESOLVER);
    add_addresses(&tree, facts->node_addresses, facts->node_address_count, (struct ports){0, UINT16_MAX, PROTOCOL_TCP},
                  HOST_NODE);
    tree_add_name(&tree, domain, false, 0)->grant |= GRANT_SUFFIX | HOST_LOCAL_ZONE;
    tree_add_name(&tree, services, false, 0)->grant |= GRANT_SUFFIX;
    for (size_t i = 0; i < COUNT_OF(zones); i++)
        tree_add_name(&tree, zones[i].name, false, 0)->grant |= zones[i].grant;
    for (size_t i = 0; i < facts->search_count; i++) {
        cleanup(freep) char *suffix = must(strdup(facts->search[i]));

        const char *complaint = domain_normalize(suffix);
        if (!complaint)
            tree_add_name(&tree, suffix, false, 0)->grant |= GRANT_SUFFIX;
    }
    *ret = (struct ruleset){.entries = tree_export(&tree), .count = tree.count};
}
