#pragma once

/* What this host's settings say about the network. Its endpoints are bare addresses: port and protocol are 0. */

#include <stdbool.h>
#include <stddef.h>

#include "agentmon/endpoint.h"

#define NODE_ROOT "/proc/1/root" /* as the daemon's pod sees it */
#define RESOLV_CONF "/etc/resolv.conf"
/* The servers behind systemd-resolved's stub. Container engines hand these out in its place. */
#define UPSTREAM_RESOLV_CONF "/run/systemd/resolve/resolv.conf"

/* The definitions of Podman's networks, for netavark and for CNI. A network's resolver listens at its gateway. */
#define PODMAN_NETWORKS "/etc/containers/networks"
#define CNI_NETWORKS "/etc/cni/net.d"

/* No list has repeats. Node addresses are sorted; the others keep the order of the files. */
struct network_facts {
    struct endpoint *resolvers, *node_addresses;
    char **search; /* in lower case, without the last dot */
    size_t resolver_count, node_address_count, search_count;
};

/* Logs a source that exists but cannot be read, and goes on without it. */
void network_facts_read(struct network_facts *ret);
void network_facts_release(struct network_facts *facts);

/* Adds what a resolv.conf says. Given a `host_name`, it also adds glibc's defaults for what the text leaves out. */
void network_facts_add_resolv_conf(struct network_facts *facts, const char *text, const char *host_name);

/* Neither adds what is there. */
void network_facts_add_resolver(struct network_facts *facts, struct endpoint resolver);
void network_facts_add_suffix(struct network_facts *facts, const char *text);

/* Adds the resolvers of one of Podman's networks, if it has any. */
void network_facts_add_podman(struct network_facts *facts, const char *text, size_t size);

/*
 * For a daemon in a pod. The kubelet gives it the resolv.conf that other pods get, whatever serves the cluster's DNS.
 * If that has the cluster's zone, its resolvers go to `ret_cluster`, and the node's own are added to `facts`.
 */
void network_facts_read_cluster(struct network_facts *facts, const char *domain, struct network_facts *ret_cluster);

/* Reads an IPv4 or IPv6 address. A %zone is ignored. */
bool address_parse(const char *text, struct endpoint *ret);
