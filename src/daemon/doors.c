#include "daemon/doors.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/log.h"
#include "daemon/gateway_keeper.h"
#include "daemon/kubernetes.h"
#include "daemon/placeholder_key.h"
#include "host/cgroup.h"
#include "host/loopback.h"
#include "host/namespaces.h"
#include "kernel/gateway.h"

/* Nothing is bound to these ports, nor to LABELLED_GATEWAY_PORT: see union gateway_word. */
#define FIRST_RUN_GATEWAY_PORT 61000

void door_take_policy(struct door *door, const struct policy *policy) {
    if (!door->routing && policy->route_count == 0)
        return;
    policy_free(take_value(door->routing, policy_copy_routes(policy)));
    door->version++;
}

void door_release(struct door *door) {
    loopback_closep(&door->loopback);
    policy_free(door->routing);
}

static uint16_t named_port(const struct resident *resident) {
    return resident->placement.labelled ? LABELLED_GATEWAY_PORT : FIRST_RUN_GATEWAY_PORT + resident->placement.slot;
}

char *door_url(const struct resident *resident) {
    return resident->door.routing ? format("http://127.0.0.1:%u", named_port(resident)) : NULL;
}

json_object *door_environment(const struct resident *resident) {
    const struct policy *routing = resident->door.routing;
    json_object *variables = must(json_object_new_object());
    cleanup(freep) char *url = door_url(resident);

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
static void tell_gateway(struct daemon *daemon, const struct resident *resident, int fd) {
    const struct door *door = &resident->door;
    cleanup(freep) char *key =
        resident->agent ? placeholder_key(resident->agent->workspace, resident->agent->workload) : NULL;
    json_object *message = channel_message("listen", 0), *routes = must(json_object_new_array());

    for (size_t i = 0; i < door->routing->route_count; i++)
        json_object_array_add(routes, describe_route(&door->routing->routes[i]));
    json_set_number(message, "listener", door->number);
    json_set_text(message, "key", key);
    json_object_object_add(message, "routes", routes);
    /* A message that is too long would be dropped, and the gateway would go on under the last policy's terms. */
    if (strlen(json_line(message)) > MAX_CHANNEL_MESSAGE) {
        log_line("the routes of %s forward nothing: their upstreams and patterns are too long in all",
                 door->routing->name);
        json_object_object_del(message, "routes");
    }
    keeper_send(daemon, message, fd);
}

void doors_hand_over(struct daemon *daemon) {
    for_each_resident (daemon, resident)
        if (resident->door.loopback)
            tell_gateway(daemon, resident, resident->door.loopback->listener);
}

static void shut(struct daemon *daemon, struct resident *resident) {
    struct door *door = &resident->door;

    slot_close_gateway(daemon->kernel, resident->placement.slot, named_port(resident));
    if (!door->loopback)
        return;
    json_object *message = channel_message("close", 0);
    json_set_number(message, "listener", take_value(door->number, 0));
    keeper_send(daemon, message, -1);
    loopback_close(take_ptr(door->loopback));
}

static int open_in(struct daemon *daemon, struct resident *resident, int namespace_fd) {
    cleanup(loopback_closep) struct loopback *loopback = NULL;
    struct door *door = &resident->door;
    unsigned slot = resident->placement.slot;
    int r = loopback_open(namespace_fd, &loopback);

    if (r >= 0)
        r = slot_open_gateway(daemon->kernel, slot, named_port(resident), loopback->listener, loopback->port);
    if (r < 0)
        return r;
    keeper_ensure(daemon);
    door->loopback = take_ptr(loopback);
    door->number = (int64_t)(++daemon->doors_opened * MAX_AGENTS + slot);
    tell_gateway(daemon, resident, door->loopback->listener);
    return 0;
}

/*
 * A unit or a cgroup that has yet to start gets its listener beforehand, where it most likely will need it. A pod's
 * cgroup also holds its runtime's processes, which are in the host's network.
 */
static int open_namespace(const struct resident *resident) {
    if (resident_pod_uid(resident) && !resident->door.shares_host_network)
        return cgroup_open_other_network(resident->placement.cgroup);
    int fd = cgroup_open_network(resident->placement.cgroup);

    if (fd >= 0 || resident_pod_uid(resident) || engine_of(resident->placement.source, NULL) != ENGINE_NONE)
        return fd;
    return open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
}

int door_follow(struct daemon *daemon, struct resident *resident) {
    struct door *door = &resident->door;
    struct stat info;

    if (!door->routing)
        return 0;
    bool has_news = take_value(door->told_version, door->version) != door->version;
    cleanup(closep) int namespace_fd = resident->agent ? open_namespace(resident) : -1;
    /* Without a pause container, a pod has no process between two containers, and its network stays. */
    bool stays = namespace_fd < 0 && door->loopback && resident->agent && resident_pod_uid(resident);
    if (!stays && (namespace_fd < 0 || fstat(namespace_fd, &info) < 0)) {
        shut(daemon, resident);
        return -ESRCH;
    }
    if (stays || (door->loopback && door->namespace == info.st_ino)) {
        if (has_news)
            tell_gateway(daemon, resident, -1);
        return 0;
    }
    shut(daemon, resident);
    door->namespace = info.st_ino;
    int r = open_in(daemon, resident, namespace_fd);
    if (take_value(door->error, r) != r && r < 0)
        log_line("%s/%s has no gateway: cannot listen on its loopback: %s", resident->agent->workspace,
                 resident->agent->name, strerror(-r));
    return r;
}

void doors_reconcile(struct daemon *daemon) {
    for_each_resident (daemon, resident)
        if (resident->door.version != resident->door.told_version || (!resident->agent && resident->door.loopback))
            door_follow(daemon, resident);
}

void doors_tick(struct daemon *daemon) {
    for_each_resident (daemon, resident)
        if (resident->placement.labelled || !resident->door.loopback)
            door_follow(daemon, resident);
}

struct resident *doors_resident_of(const struct daemon *daemon, json_object *message) {
    int64_t number = json_number(message, "listener");
    struct resident *resident = number > 0 ? daemon->residents[number % MAX_AGENTS] : NULL;

    return resident && resident->agent && resident->door.number == number ? resident : NULL;
}

static bool is_inside(const struct resident *resident, json_object *peer) {
    uint64_t cgroup;

    return loopback_peer_cgroup(resident->door.loopback, json_text(peer, "address") ?: "", json_number(peer, "port"),
                                &cgroup) == 0 &&
           (cgroup == resident->cgroup_id || cgroup_holds(resident->placement.cgroup, cgroup));
}

void doors_on_peer(struct daemon *daemon, json_object *message) {
    const struct resident *resident = doors_resident_of(daemon, message);
    json_object *answer = channel_message("admit", json_number(message, "id"));

    json_set_flag(answer, "ok", resident && is_inside(resident, message));
    keeper_send(daemon, answer, -1);
}
