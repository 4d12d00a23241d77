#include "broker/listeners.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/log.h"
#include "broker/placeholder_key.h"
#include "broker/private.h"
#include "broker/supervisor.h"
#include "host/cgroup.h"
#include "host/engines.h"
#include "host/loopback.h"
#include "host/namespaces.h"
#include "kernel/gateway.h"

/* Nothing is bound to these ports, nor to LABELLED_GATEWAY_PORT: see union gateway_word. */
#define FIRST_RUN_GATEWAY_PORT 61000

void listener_take_policy(struct listener *listener, const struct policy *policy) {
    if (!listener->routing && policy->route_count == 0)
        return;
    policy_free(take_value(listener->routing, policy_copy_routes(policy)));
    listener->version++;
}

void listener_release(struct listener *listener) {
    loopback_closep(&listener->loopback);
    policy_free(listener->routing);
    *listener = (struct listener){0};
}

const struct policy *listener_routes(struct broker *broker, const struct managed_agent *managed) {
    return listener_of(broker, managed)->routing;
}

int listener_error(struct broker *broker, const struct managed_agent *managed) {
    return listener_of(broker, managed)->error;
}

static uint16_t named_port(const struct managed_agent *managed) {
    return managed->spec.labelled ? LABELLED_GATEWAY_PORT : FIRST_RUN_GATEWAY_PORT + managed->spec.slot;
}

char *listener_url(struct broker *broker, const struct managed_agent *managed) {
    return listener_of(broker, managed)->routing ? format("http://127.0.0.1:%u", named_port(managed)) : NULL;
}

json_object *listener_environment(struct broker *broker, const struct managed_agent *managed) {
    const struct policy *routing = listener_of(broker, managed)->routing;
    json_object *variables = must(json_object_new_object());
    cleanup(freep) char *url = listener_url(broker, managed);

    if (url)
        json_set_text(variables, "AGENTMON_GATEWAY", url);
    for (size_t i = 0; routing && i < routing->route_count; i++) {
        cleanup(freep) char *route_url = format("%s/%s", url, routing->routes[i].name);

        if (routing->routes[i].env)
            json_set_text(variables, routing->routes[i].env, route_url);
    }
    return variables;
}

static json_object *describe_route(const struct route *route) {
    json_object *item = must(json_object_new_object()), *patterns = must(json_object_new_array());

    for (size_t i = 0; i < route->redaction_count; i++) {
        json_object *pattern = must(json_object_new_object());

        json_set_text(pattern, "name", route->redactions[i].name);
        json_set_text(pattern, "pattern", route->redactions[i].pattern);
        json_object_array_add(patterns, pattern);
    }
    json_set_text(item, "name", route->name);
    json_set_text(item, "upstream", route->upstream);
    json_set_text(item, "secrets", route_secrets_name(route->secrets));
    json_set_text(item, "credentialHeader", route->credential.header);
    json_set_number(item, "maxBody", route->max_body[TIER_LIVE]);
    json_object_object_add(item, "redact", patterns);
    return item;
}

/* `fd` is -1 if the gateway has the listener already. */
static void tell_gateway(struct broker *broker, const struct managed_agent *managed, int fd) {
    const struct listener *listener = listener_of(broker, managed);
    cleanup(freep) char *key =
        managed->agent ? placeholder_key(managed->agent->workspace, managed->agent->workload) : NULL;
    json_object *message = channel_message("listen", 0), *routes = must(json_object_new_array());

    for (size_t i = 0; i < listener->routing->route_count; i++)
        json_object_array_add(routes, describe_route(&listener->routing->routes[i]));
    json_set_number(message, "listener", listener->number);
    json_set_text(message, "key", key);
    json_object_object_add(message, "routes", routes);
    /* A message that is too long would be dropped, and the gateway would go on under the last policy's terms. */
    if (strlen(json_line(message)) > MAX_CHANNEL_MESSAGE) {
        log_line("the routes of %s forward nothing: their upstreams and patterns are too long in all",
                 listener->routing->name);
        json_object_object_del(message, "routes");
    }
    supervisor_send(broker, message, fd);
}

void listeners_hand_over(struct broker *broker) {
    for_each_managed (broker->node, managed)
        if (listener_of(broker, managed)->loopback)
            tell_gateway(broker, managed, listener_of(broker, managed)->loopback->listener);
}

static void shut(struct broker *broker, struct managed_agent *managed) {
    struct listener *listener = listener_of(broker, managed);

    slot_close_gateway(node_kernel(broker->node), managed->spec.slot, named_port(managed));
    if (!listener->loopback)
        return;
    json_object *message = channel_message("close", 0);
    json_set_number(message, "listener", take_value(listener->number, 0));
    supervisor_send(broker, message, -1);
    loopback_close(take_ptr(listener->loopback));
}

static int open_in(struct broker *broker, struct managed_agent *managed, int namespace_fd) {
    cleanup(loopback_closep) struct loopback *loopback = NULL;
    struct listener *listener = listener_of(broker, managed);
    unsigned slot = managed->spec.slot;
    int r = loopback_open(namespace_fd, &loopback);

    if (r >= 0)
        r = slot_open_gateway(node_kernel(broker->node), slot, named_port(managed), loopback->listener, loopback->port);
    if (r < 0)
        return r;
    supervisor_ensure(broker);
    listener->loopback = take_ptr(loopback);
    listener->number = (int64_t)(++broker->listeners_opened * MAX_AGENTS + slot);
    tell_gateway(broker, managed, listener->loopback->listener);
    return 0;
}

/*
 * A unit or a cgroup that has yet to start gets its listener beforehand, where it most likely will need it. A pod's
 * cgroup also holds its runtime's processes, which are in the host's network.
 */
static int open_namespace(const struct managed_agent *managed) {
    if (managed_pod_uid(managed) && !managed->shares_host_network)
        return cgroup_open_other_network(managed->spec.cgroup);
    int fd = cgroup_open_network(managed->spec.cgroup);

    if (fd >= 0 || managed_pod_uid(managed) || engine_of(managed->spec.source, NULL) != ENGINE_NONE)
        return fd;
    return open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
}

int listener_follow(struct broker *broker, struct managed_agent *managed) {
    struct listener *listener = listener_of(broker, managed);
    struct stat info;

    if (!listener->routing)
        return 0;
    bool has_news = take_value(listener->told_version, listener->version) != listener->version;
    cleanup(closep) int namespace_fd = managed->agent ? open_namespace(managed) : -1;
    /* Without a pause container, a pod has no process between two containers, and its network stays. */
    bool stays = namespace_fd < 0 && listener->loopback && managed->agent && managed_pod_uid(managed);
    if (!stays && (namespace_fd < 0 || fstat(namespace_fd, &info) < 0)) {
        shut(broker, managed);
        return -ESRCH;
    }
    if (stays || (listener->loopback && listener->namespace == info.st_ino)) {
        if (has_news)
            tell_gateway(broker, managed, -1);
        return 0;
    }
    shut(broker, managed);
    listener->namespace = info.st_ino;
    int r = open_in(broker, managed, namespace_fd);
    if (take_value(listener->error, r) != r && r < 0)
        log_line("%s/%s has no gateway: cannot listen on its loopback: %s", managed->agent->workspace,
                 managed->agent->name, strerror(-r));
    return r;
}

void listeners_reconcile(struct broker *broker) {
    for_each_managed (broker->node, managed)
        if (listener_of(broker, managed)->version != listener_of(broker, managed)->told_version ||
            (!managed->agent && listener_of(broker, managed)->loopback))
            listener_follow(broker, managed);
}

void listeners_tick(struct broker *broker) {
    for_each_managed (broker->node, managed)
        if (managed->spec.labelled || !listener_of(broker, managed)->loopback)
            listener_follow(broker, managed);
}

struct managed_agent *listeners_agent_of(struct broker *broker, json_object *message) {
    int64_t number = json_number(message, "listener");
    struct managed_agent *managed = number > 0 ? node_slots(broker->node)[number % MAX_AGENTS] : NULL;

    return managed && managed->agent && listener_of(broker, managed)->number == number ? managed : NULL;
}

static bool is_inside(struct broker *broker, const struct managed_agent *managed, json_object *peer) {
    uint64_t cgroup;

    return loopback_peer_cgroup(listener_of(broker, managed)->loopback, json_text(peer, "address") ?: "",
                                json_number(peer, "port"), &cgroup) == 0 &&
           (cgroup == managed->cgroup_id || cgroup_holds(managed->spec.cgroup, cgroup));
}

void listeners_on_peer(struct broker *broker, json_object *message) {
    const struct managed_agent *managed = listeners_agent_of(broker, message);
    json_object *answer = channel_message("admit", json_number(message, "id"));

    json_set_flag(answer, "ok", managed && is_inside(broker, managed, message));
    supervisor_send(broker, answer, -1);
}
