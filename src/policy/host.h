#pragma once

/* The host's own ruleset: what agents' hooks need to know of the machine. */

#include "policy/compile.h"

#define DEFAULT_CLUSTER_DOMAIN "cluster.local"

/* Only the addresses of the endpoints count. */
struct host_facts {
    struct endpoint *resolvers, *node_addresses;
    char **search; /* suffixes as resolv.conf has them; any that is no name is skipped */
    size_t resolver_count, node_address_count, search_count;
    const char *cluster_domain; /* normalized; NULL for the default */
    /* Those of `resolvers` that have the cluster's zone, beside any on the node itself. With none, all may have it. */
    const struct endpoint *cluster_resolvers;
    size_t cluster_resolver_count;
};

void host_compile(const struct host_facts *facts, struct ruleset *ret);
