#include "policy/hazards.h"

#include <fnmatch.h>

#include "base/text.h"
#include "policy/covers.h"
#include "policy/domain.h"
#include "policy/upstream.h"

/* Whoever reaches one of these can have a program started outside the agent. */
static const struct {
    const char *usual;   /* a rule may cover it from above */
    const char *pattern; /* or name it in another place */
} control_sockets[] = {
    {"/run/docker.sock", "*/docker.sock"},
    {"/run/containerd/containerd.sock", "*/containerd.sock*"},
    {"/run/crio/crio.sock", "*/crio.sock"},
    {"/run/cri-dockerd.sock", "*/cri-dockerd.sock"},
    {"/run/podman/podman.sock", "*/podman.sock"},
    {"/run/buildkit/buildkitd.sock", "*/buildkitd.sock"},
    {"/run/dbus/system_bus_socket", "*/system_bus_socket"},
    {"/run/user/1000/bus", "/run/user/*/bus"},
    {"/run/systemd/private", "*/systemd/private"},
    {"/tmp/dbus-", "/tmp/dbus-*"},
    {"/containerd-shim/", "/containerd-shim/*"},
};

/* A path that ends in a slash stands for whatever lies there. */
static bool covers(const struct path *rule, const char *path) {
    cleanup(freep) char *example = format("%s%s", path, path[strlen(path) - 1] == '/' ? "any" : "");

    /* Only a wildcard over all abstract names has no text. */
    return *rule->text ? path_covers(rule, example) : rule->is_prefix;
}

/* An abstract name is taken for a path, since those of D-Bus and containerd look like paths. */
static bool socket_path(const struct destination *destination, struct path *ret) {
    struct problem unused;
    struct path twin;

    if (destination->kind == DESTINATION_ABSTRACT) {
        *ret = (struct path){.is_prefix = destination->is_wildcard};
        snprintf(ret->text, sizeof(ret->text), "%s", destination->name);
        return true;
    }
    if (destination->kind != DESTINATION_SOCKET ||
        path_expand(destination->name, NOWHERE, &symbolic_place, ret, &unused) < 0)
        return false;
    if (text_after(ret->text, "/var/") && path_twin(ret, &twin))
        *ret = twin;
    return true;
}

bool hazard_is_control_socket(const char *name) {
    for (size_t i = 0; i < COUNT_OF(control_sockets); i++)
        if (fnmatch(control_sockets[i].pattern, name, 0) == 0)
            return true;
    return false;
}

static bool covers_control_socket(const struct destination *destination) {
    struct path path;

    if (!socket_path(destination, &path))
        return false;
    for (size_t i = 0; i < COUNT_OF(control_sockets); i++)
        if (covers(&path, control_sockets[i].usual))
            return true;
    cleanup(freep) char *shortest = path_example(&path, "", 0);
    return hazard_is_control_socket(shortest);
}

/* SOCKS, Squid, Privoxy and Tor. A range that happens to hold one says nothing of what listens. */
static bool is_proxy_port(const struct ports *ports) {
    static const uint16_t usual[] = {1080, 3128, 8118, 9050, 9150};

    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (ports->protocol == PROTOCOL_TCP && ports->first == usual[i] && ports->last == usual[i])
            return true;
    return false;
}

static bool covers_dns_port(const struct ports *ports) {
    return ports_include(ports, 53) || ports_include(ports, 853);
}

static void warn_of_allowed(struct policy *policy, const struct policy_rule *rule) {
    const struct destination *destination = &rule->destination;

    if (destination->kind == DESTINATION_NAME && destination->is_wildcard && domain_is_public_suffix(destination->name))
        policy_warn(policy, rule->at,
                    QUOTED " is a wildcard over a public suffix, where anyone can get a name; list the hosts",
                    rule->text);
    if (covers_control_socket(destination))
        policy_warn(policy, rule->at,
                    QUOTED " covers a container runtime or D-Bus socket, which can start programs outside the agent",
                    rule->text);
    if (is_proxy_port(&destination->ports))
        policy_warn(policy, rule->at, QUOTED " is likely a proxy, so the agent can reach all that the proxy can",
                    rule->text);
    if (covers_dns_port(&destination->ports))
        policy_warn(policy, rule->at,
                    QUOTED
                    " covers port 53 or 853, and DNS sent there is not filtered; allowed names need no such rule",
                    rule->text);
    if (policy->simulated && destination->kind == DESTINATION_NETWORK &&
        network_has_public_address(&destination->network))
        policy_warn(policy, rule->at, QUOTED " covers a public address, and opens none in a simulated environment",
                    rule->text);
}

/* A mark on a path holds for every use of it, so a broad one reaches further than `unix:` suggests. */
static void warn_of_marked(struct policy *policy, const struct policy_rule *rule) {
    static const char *const not_only_sockets[] = {
        "/bin/",  "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/local/bin/", "/usr/lib/",     "/opt/",     "/etc/",
        "/home/", "/root/", "/tmp/",     "/var/tmp/",  "/dev/shm/",       "/run/secrets/", "/${HOME}/", "/${WORKDIR}/",
    };
    struct path path;

    if (rule->destination.kind != DESTINATION_SOCKET || !socket_path(&rule->destination, &path))
        return;
    for (size_t i = 0; i < COUNT_OF(not_only_sockets); i++)
        if (covers(&path, not_only_sockets[i])) {
            policy_warn(policy, rule->at,
                        QUOTED " also marks the programs and files there; name the sockets themselves", rule->text);
            return;
        }
}

static void warn_of_route(struct policy *policy, const struct route *route) {
    struct destination peer = upstream_peer(route->upstream);

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct policy_rule *rule = &policy->rules[i];

        if (rule->list == LIST_DESTINATIONS && destination_includes(&rule->destination, &peer)) {
            policy_warn(policy, rule->at,
                        QUOTED " covers the upstream of the route " QUOTED ", so the agent can go round the gateway",
                        rule->text, route->name);
            break;
        }
    }
    free(peer.name);
    if (route->credential.name && text_after(route->upstream, "http://") && upstream_is_public(route->upstream))
        policy_warn(policy, route->at, "the route " QUOTED " sends its credential to a public address in the clear",
                    route->name);
    if (policy->simulated && upstream_is_public(route->upstream))
        policy_warn(policy, route->at,
                    "the route " QUOTED " leads to a public address, and opens none in a simulated environment",
                    route->name);
}

/* Presets are left out: their wildcards cover one company's hosts, and nobody could act on the warning. */
void hazards_warn(struct policy *policy) {
    for (size_t i = 0; i < policy->route_count; i++)
        warn_of_route(policy, &policy->routes[i]);
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct policy_rule *rule = &policy->rules[i];

        if (rule->target != TARGET_DESTINATION || rule->preset)
            continue;
        if (rule->list == LIST_DESTINATIONS)
            warn_of_allowed(policy, rule);
        else
            warn_of_marked(policy, rule);
    }
}
