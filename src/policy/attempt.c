#include "policy/attempt.h"

#include "agentmon/address.h"
#include "policy/domain.h"
#include "policy/links.h"
#include "redact/masks.h"

static const struct {
    const char *name;
    enum rule_list list;
} actions[] = {
    [ATTEMPT_READ] = {"read", LIST_READ},
    [ATTEMPT_WRITE] = {"write", LIST_WRITE},
    [ATTEMPT_EXEC] = {"exec", LIST_PROGRAMS},
    [ATTEMPT_MAP] = {"map", LIST_PROGRAMS},
    [ATTEMPT_RESOLVE] = {"resolve", LIST_DESTINATIONS},
    [ATTEMPT_CONNECT] = {"connect", LIST_DESTINATIONS},
    [ATTEMPT_LISTEN] = {"listen", LIST_LISTEN},
};

const char *attempt_action_name(enum attempt_action action) {
    return actions[action].name;
}

enum rule_list attempt_list(const struct attempt *attempt) {
    return actions[attempt->action].list;
}

struct endpoint attempt_endpoint(const struct attempt *attempt) {
    const struct destination *destination = &attempt->destination;
    struct endpoint endpoint = network_first_address(&destination->network);

    endpoint.port = destination->ports.first;
    endpoint.protocol = destination->ports.protocol;
    return endpoint;
}

static int make_absolute(const char *typed, const struct policy_place *place, struct path *ret,
                         struct problem *problem) {
    if (text_after(typed, "${")) {
        int r = path_expand(typed, NOWHERE, place, ret, problem);

        return r < 0 || !ret->is_prefix ? r
                                        : problem_at(problem, NOWHERE, QUOTED " is a pattern; name one file", typed);
    }
    if (*typed != '/' && (!*typed || !place->workdir))
        return problem_at(problem, NOWHERE, QUOTED " is not an absolute path", typed);

    cleanup(freep) char *whole = *typed == '/' ? text_copy(typed) : format("%s/%s", place->workdir, typed);
    if (strlen(whole) >= sizeof(ret->text))
        return problem_at(problem, NOWHERE, "the path " QUOTED " is over %d bytes", typed, MAX_PATH_BYTES - 1);
    ret->is_prefix = false;
    memcpy(ret->text, whole, strlen(whole) + 1);
    return 0;
}

static int parse_path(struct attempt *attempt, const char *scheme, const char *typed, const struct policy_place *place,
                      struct problem *problem) {
    struct path absolute, real, clean = {.text = "/"};

    int r = make_absolute(typed, place, &absolute, problem);
    if (r < 0)
        return r;
    if (!links_resolve(&(struct link_rules){.root_fd = place->root_fd}, &absolute, &real))
        return problem_at(problem, NOWHERE,
                          "the path " QUOTED " leads nowhere: a loop of links, a name too long, or "
                          "a .. after a missing directory",
                          typed);
    if (path_within(real.text, "/dev/fd") || text_after(real.text, "/dev/std"))
        return problem_at(problem, NOWHERE, QUOTED " stands for an open file; name that file", typed);

    /* These are links into /proc/self on every machine. */
    if (text_equal(real.text, "/proc/mounts") || path_within(real.text, "/proc/net"))
        attempt->target = format("%s/proc/self%s", scheme, text_after(real.text, "/proc"));
    else
        attempt->target = format("%s%s", scheme, real.text);
    attempt->path = attempt->target + strlen(scheme);
    if (attempt->action == ATTEMPT_EXEC && strchr("/$", *typed) && path_append(&clean, absolute.text) >= 0)
        attempt->called = text_copy(clean.text);
    return 0;
}

static int parse_remote(struct attempt *attempt, const char *target, struct problem *problem) {
    struct destination *destination = &attempt->destination;

    attempt->target = text_copy(target);
    if (attempt->action == ATTEMPT_RESOLVE) {
        const char *complaint = domain_normalize(attempt->target);

        *destination = (struct destination){.kind = DESTINATION_NAME, .name = text_copy(attempt->target)};
        return complaint ? problem_at(problem, NOWHERE, "the name " QUOTED " %s", target, complaint) : 0;
    }
    if (attempt->action == ATTEMPT_LISTEN) {
        destination->ports.protocol = PROTOCOL_TCP;
        if (!ports_parse(target, &destination->ports) || destination_count(destination) != 1)
            return problem_at(problem, NOWHERE, "listen takes one port, not " QUOTED, target);
        return 0;
    }
    int r = destination_parse(target, true, NOWHERE, destination, problem);
    if (r >= 0 && destination_count(destination) != 1)
        return problem_at(problem, NOWHERE, QUOTED " stands for many destinations; name one", target);
    return r;
}

int attempt_parse(const char *action, const char *target, const struct policy_place *place, struct attempt *ret,
                  struct problem *problem) {
    cleanup(attempt_release) struct attempt attempt = {0};
    const char *socket = strncasecmp(target, "unix:", strlen("unix:")) == 0 ? target + strlen("unix:") : NULL;
    int r;

    while (attempt.action < COUNT_OF(actions) && !text_equal(actions[attempt.action].name, action))
        attempt.action++;
    if (attempt.action == COUNT_OF(actions))
        return problem_at(problem, NOWHERE, "unknown action " QUOTED "; use " ATTEMPT_ACTIONS, action);
    if (attempt.action <= ATTEMPT_MAP)
        r = parse_path(&attempt, "", target, place, problem);
    else if (attempt.action == ATTEMPT_CONNECT && socket && *socket != '@')
        r = parse_path(&attempt, "unix:", socket, place, problem);
    else
        r = parse_remote(&attempt, target, problem);
    if (r >= 0)
        *ret = take_value(attempt, (struct attempt){0});
    return r;
}

/* `NAME` of `_http._tcp.NAME` or `_grpc_config.NAME`, as bpf/net/lookup.c finds it. */
static const char *past_service_labels(const char *name) {
    for (int count = 0; count < 2 && *name == '_' && strchr(name, '.'); count++)
        name = strchr(name, '.') + 1;
    return name;
}

int attempt_of_decision(const struct entry *decision, struct attempt *ret, struct problem *problem) {
    static const struct policy_place nowhere = {.root_fd = -1};
    const char *action = decision->mapping ? "map" : action_name(decision->action), *target = decision->target ?: "";
    const char *port = strrchr(target, ':'), *name = decision->name;
    const char *scheme = text_is(decision->protocol, "udp") ? "udp://" : "";
    cleanup(attempt_release) struct attempt by_address = {0};

    if (has_mask(target) || has_mask(name))
        return problem_at(problem, NOWHERE, "a part of " QUOTED " is masked", has_mask(name) ? name : target);
    if (decision->action == ACTION_RESOLVE && reason_from_name(decision->reason) == REASON_QUIET)
        return problem_at(problem, NOWHERE, "the lookup of " QUOTED " is one that clients do without", target);
    if (decision->action == ACTION_RESOLVE)
        target = past_service_labels(target);
    if (decision->action == ACTION_LISTEN && port)
        return attempt_parse(action, port + 1, &nowhere, ret, problem);
    if (decision->action != ACTION_CONNECT || !port || text_after(target, "unix:"))
        return attempt_parse(action, target, &nowhere, ret, problem);

    cleanup(freep) char *address = format("%s%s", scheme, target);
    int r = attempt_parse(action, address, &nowhere, &by_address, problem);
    if (r < 0)
        return r;
    struct endpoint endpoint = attempt_endpoint(&by_address);
    if (!name || address_needs_literal_rule(&endpoint)) {
        *ret = take_value(by_address, (struct attempt){0});
        return 0;
    }
    cleanup(freep) char *by_name = format("%s%s%s", scheme, name, port);
    return attempt_parse(action, by_name, &nowhere, ret, problem);
}

void attempt_release(struct attempt *attempt) {
    free(attempt->target);
    free(attempt->called);
    free(attempt->destination.name);
}
