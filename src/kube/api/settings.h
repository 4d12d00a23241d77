#pragma once

/* The config's key `kubernetes`. Once it is enabled, no text here is NULL. */

#include <stdbool.h>
#include <stddef.h>

#include "agentmon/endpoint.h"

struct kube_settings {
    bool enabled;
    char *cluster_domain;
    struct endpoint *resolvers; /* with none, the addresses of the Service kube-system/kube-dns */
    size_t resolver_count;
    char *server, *token_file, *ca_file, *node, *namespace;
};
