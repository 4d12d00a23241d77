#include "policy/host.h"

#include <string.h>

#include "base/memory.h"
#include "policy/domain.h"

static const char *const quiet_zones[] = {"in-addr.arpa", "ip6.arpa", "ipv4only.arpa", "localhost"};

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
    for (size_t i = 0; i < COUNT_OF(quiet_zones); i++)
        tree_add_name(&tree, quiet_zones[i], false, 0)->grant |= HOST_QUIET_ZONE;
    for (size_t i = 0; i < facts->search_count; i++) {
        cleanup(freep) char *suffix = must(strdup(facts->search[i]));

        const char *complaint = domain_normalize(suffix);
        if (!complaint)
            tree_add_name(&tree, suffix, false, 0)->grant |= GRANT_SUFFIX;
    }
    *ret = (struct ruleset){.entries = tree_export(&tree), .count = tree.count};
}
