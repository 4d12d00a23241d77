#include "node/event_text.h"

#include <arpa/inet.h>
#include <linux/capability.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "control/protocol.h"
#include "policy/domain.h"
#include "record/entry.h"
#include "redact/arguments.h"
#include "redact/target.h"
#include "tiers/tier.h"

#define TARGET_TEXT_SIZE (MAX_PATH_BYTES + 16)

static const unsigned unlisted_reasons[] = {
    [ACTION_CONNECT] = REASON_UNLISTED_DESTINATION, [ACTION_EXEC] = REASON_UNLISTED_PROGRAM,
    [ACTION_READ] = REASON_UNLISTED_PATH,           [ACTION_WRITE] = REASON_UNLISTED_PATH,
    [ACTION_MAP] = REASON_UNLISTED_LIBRARY,         [ACTION_RESOLVE] = REASON_UNLISTED_NAME,
    [ACTION_LISTEN] = REASON_UNLISTED_PORT,
};

#define CAPABILITY(name) [name] = #name

static const char *const capability_names[] = {
    CAPABILITY(CAP_SYS_ADMIN),
    CAPABILITY(CAP_SYS_CHROOT),
    CAPABILITY(CAP_SYS_MODULE),
    CAPABILITY(CAP_SYS_RAWIO),
    CAPABILITY(CAP_SYS_BOOT),
    CAPABILITY(CAP_SYS_TIME),
    CAPABILITY(CAP_SYS_PACCT),
    CAPABILITY(CAP_SYS_RESOURCE),
    CAPABILITY(CAP_SYS_TTY_CONFIG),
    CAPABILITY(CAP_SYS_NICE),
    CAPABILITY(CAP_NET_ADMIN),
    CAPABILITY(CAP_NET_RAW),
    CAPABILITY(CAP_MKNOD),
    CAPABILITY(CAP_LINUX_IMMUTABLE),
    CAPABILITY(CAP_AUDIT_CONTROL),
    CAPABILITY(CAP_AUDIT_READ),
    CAPABILITY(CAP_MAC_ADMIN),
    CAPABILITY(CAP_MAC_OVERRIDE),
    CAPABILITY(CAP_SYSLOG),
    CAPABILITY(CAP_PERFMON),
    CAPABILITY(CAP_BPF),
    CAPABILITY(CAP_CHECKPOINT_RESTORE),
};

static bool is_in_cluster_zone(const struct event *event) {
    return event->target_kind == TARGET_IS_NAME && event->endpoint.port == NAME_IN_CLUSTER_ZONE;
}

static const char *reason_of(const struct event *event) {
    if (reason_allows(event->reason) && is_in_cluster_zone(event))
        return reason_name(REASON_CLUSTER_ZONE);
    if (event->reason != REASON_UNLISTED)
        return reason_name(event->reason);
    if (event->target_kind == TARGET_IS_SERVER_NAME)
        return reason_name(REASON_UNLISTED_SNI);
    return reason_name((event->action < COUNT_OF(unlisted_reasons) ? unlisted_reasons[event->action] : 0)
                           ?: REASON_UNKNOWN);
}

static const char *text_of(const struct event *event) {
    return (const char *)event + event->header_size;
}

static const char *name_of(const struct event *event) {
    return text_of(event) + event->target_size + event->program_size;
}

/* An abstract socket's name may hold NULs, which are shown as `@`, as ss and /proc show them. */
static char *spell_name(const struct event *event, size_t size, char *text) {
    for (size_t i = 0; i < size; i++)
        text[i] = name_of(event)[i] ?: '@';
    text[size] = '\0';
    return text;
}

/* Without its search suffix, unless a bare word would remain of a refused name, or the suffix is why it may be asked.
 */
static size_t queried_size(const struct event *event) {
    if (is_in_cluster_zone(event))
        return event->name_size;
    return event->allowed_at != TIER_NONE || memchr(name_of(event), '.', event->stem_size) ? event->stem_size
                                                                                           : event->name_size;
}

/* Turns `c/b/a/` into `/a/b/c`. A path that lacks its beginning starts with `...`. */
static void spell_path(const char *reversed, size_t size, bool cut, char *text) {
    char *out = stpcpy(text, cut ? "..." : size ? "" : "/");

    while (size > 0) {
        const char *slash = memrchr(reversed, '/', size - 1);
        size_t start = slash ? slash + 1 - reversed : 0;

        *out++ = '/';
        out = mempcpy(out, reversed + start, size - 1 - start);
        size = start;
    }
    *out = '\0';
}

/* Returns the end. inet_ntop would print an IPv4 address through sprintf, which costs as much as the rest of a line. */
static char *spell_address(const struct endpoint *endpoint, char text[static INET6_ADDRSTRLEN]) {
    const uint8_t *bytes = (const uint8_t *)&endpoint->address[3];

    if (!endpoint_is_ipv4(endpoint))
        return strchr(inet_ntop(AF_INET6, endpoint->address, text, INET6_ADDRSTRLEN), '\0');
    for (int i = 0; i < 4; i++) {
        text = text_put_number(text, bytes[i]);
        *text++ = i < 3 ? '.' : '\0';
    }
    return text - 1;
}

static void spell_endpoint(const struct endpoint *endpoint, char *text) {
    if (endpoint_is_ipv4(endpoint))
        text = stpcpy(spell_address(endpoint, text), ":");
    else
        text = stpcpy(spell_address(endpoint, stpcpy(text, "[")), "]:");
    *text_put_number(text, endpoint->port) = '\0';
}

static void spell_target(const struct event *event, char text[static TARGET_TEXT_SIZE]) {
    const struct endpoint *endpoint = &event->endpoint;

    switch (event->target_kind) {
    case TARGET_IS_PATH:
        spell_path(text_of(event), event->target_size, event->flags & EVENT_TARGET_CUT,
                   stpcpy(text, event->action == ACTION_CONNECT ? "unix:" : ""));
        break;
    case TARGET_IS_ABSTRACT:
        spell_name(event, event->name_size, stpcpy(text, "unix:@"));
        break;
    case TARGET_IS_NAME:
        spell_name(event, queried_size(event), text);
        break;
    case TARGET_IS_SERVER_NAME:
    case TARGET_IS_ENDPOINT:
        spell_endpoint(endpoint, text);
        break;
    case TARGET_IS_GUARD:
        if (endpoint->port == GUARD_CAPABILITY)
            snprintf(text, TARGET_TEXT_SIZE, "%s", NAME_IN(capability_names, endpoint->address[0]));
        else
            snprintf(text, TARGET_TEXT_SIZE, endpoint->address[0] ? "%s process %u" : "%s", guard_name(endpoint->port),
                     endpoint->address[0]);
        break;
    case TARGET_IS_SOCKET_KIND:
        snprintf(text, TARGET_TEXT_SIZE, "socket(family %u, type %u, protocol %u)", endpoint->port,
                 endpoint->address[0], endpoint->protocol);
        break;
    default:
        snprintf(text, TARGET_TEXT_SIZE, "%s", event->target_kind == TARGET_IS_CONTROL_SOCKET ? CONTROL_SOCKET : "");
    }
}

/* Returns the spelled target with masks, or NULL if it has no secret. The other kinds are agentmon's own words. */
static char *mask_target(const struct event *event, const char *text, const struct known_values *known) {
    if (event->target_kind == TARGET_IS_NAME)
        return redact_host_name(text, known);
    if (event->target_kind == TARGET_IS_PATH || event->target_kind == TARGET_IS_ABSTRACT)
        return redact_path(text, known);
    return NULL;
}

char *event_pattern(const struct event *event, const struct known_values *known) {
    cleanup(freep) char *masked = NULL;
    char text[TARGET_TEXT_SIZE];
    const char *subject = text;

    if (reason_is_cap(event->reason))
        return text_copy(reason_of(event));
    if (event->reason == REASON_GUARD) {
        subject = guard_name(event->endpoint.port);
    } else if (event->target_kind == TARGET_IS_NAME || event->target_kind == TARGET_IS_SERVER_NAME) {
        spell_name(event, event->target_kind == TARGET_IS_NAME ? queried_size(event) : event->name_size, text);
        /* The whole name first: the domain may hold only the end of a key. */
        masked = redact_host_name(text, known);
        subject = registrable_domain(masked ?: text);
    } else if (event->target_kind == TARGET_IS_ENDPOINT) {
        spell_address(&event->endpoint, text);
    } else {
        spell_target(event, text);
        masked = mask_target(event, text, known);
        subject = masked ?: text;
    }
    return format("%s %s", action_name(event->action), subject);
}

char *event_cause(const struct event *event, const struct known_values *known) {
    char target[TARGET_TEXT_SIZE];

    spell_target(event, target);
    cleanup(freep) char *masked = mask_target(event, target, known);
    return format("%s: %s %s", event->signal == SIGNAL_STORM ? "storm" : reason_of(event), action_name(event->action),
                  masked ?: target);
}

/* The entry borrows from `text` and from the result: the host name with masks, or NULL if it has no secret. */
static char *add_network(const struct event *event, const struct known_values *known, char text[static UINT8_MAX + 1],
                         struct entry *entry) {
    bool has_endpoint = event->target_kind == TARGET_IS_ENDPOINT || event->target_kind == TARGET_IS_SERVER_NAME;
    bool has_peer = event->action == ACTION_LISTEN && event->name_size;
    bool has_name = !has_peer && has_endpoint && event->name_size;
    bool has_query = !has_peer && event->target_kind == TARGET_IS_NAME && queried_size(event) != event->name_size;
    int protocol = event->endpoint.protocol;

    if (has_endpoint)
        entry->protocol = protocol == PROTOCOL_TCP ? "tcp" : protocol == PROTOCOL_UDP ? "udp" : "other";
    if (has_peer) {
        struct endpoint peer = {0};

        memcpy(peer.address, name_of(event), sizeof(peer.address));
        spell_address(&peer, text);
        entry->peer = text;
        return NULL;
    }
    if (!has_name && !has_query && event->reason != REASON_UNKNOWN_SUFFIX)
        return NULL;
    char *masked = redact_host_name(spell_name(event, event->name_size, text), known);
    entry->name = has_name ? masked ?: text : NULL;
    entry->query = has_query ? masked ?: text : NULL;
    /* Not of a name that holds a secret, which may reach into it. */
    if (event->reason == REASON_UNKNOWN_SUFFIX && !masked && event->endpoint.address[0] < event->name_size)
        entry->suffix = text + event->endpoint.address[0] + 1;
    return masked;
}

/* Returns them masked, in a heap array of heap texts. */
static char **arguments_of(const struct event *event, const struct known_values *known, size_t *count) {
    const char *start = name_of(event) + event->name_size, *end = start + event->arguments_size;
    char **arguments = NULL;

    for (const char *at = start; at < end; at += strnlen(at, end - at) + 1)
        *array_append(arguments, *count) = must(strndup(at, end - at));
    redact_arguments_knowing(arguments, *count, known);
    return arguments;
}

void event_write(const struct event *event, uint64_t count, const struct fields *identity,
                 const struct known_values *known, struct fields *fields) {
    char target[TARGET_TEXT_SIZE], program[TARGET_TEXT_SIZE], name[UINT8_MAX + 1];
    size_t argument_count = 0;

    spell_target(event, target);
    spell_path(text_of(event) + event->target_size, event->program_size, event->flags & EVENT_PROGRAM_CUT, program);
    cleanup(freep) char *masked_target = mask_target(event, target, known),
                        *masked_program = redact_path(program, known);
    char **arguments = event->arguments_size ? arguments_of(event, known, &argument_count) : NULL;
    struct entry entry = {
        .type = ENTRY_DECISION,
        .identity = identity,
        .tier = event->tier,
        .action = event->action,
        .target = masked_target ?: target,
        .guard = event->reason == REASON_GUARD || event->reason == REASON_QUIET_GUARD ? guard_name(event->endpoint.port) : NULL,
        .mapping = event->action == ACTION_MAP,
        .arguments = {.items = (const char *const *)arguments, .count = argument_count},
        .arguments_cut = arguments && (event->flags & EVENT_ARGUMENTS_CUT),
        .verdict = reason_allows(event->reason) ? VERDICT_ALLOW : VERDICT_DENY,
        .reason = reason_of(event),
        .allowed_at = event->allowed_at,
        .count = count,
        .pid = event->pid,
        .parent_pid = event->parent_pid,
        .program = event->flags & EVENT_NO_TASK ? NULL : masked_program ?: program,
        .signal = event->signal != SIGNAL_NONE,
    };
    char *masked_name = add_network(event, known, name, &entry);

    entry_write(&entry, fields);
    free(masked_name);
    texts_free(arguments, argument_count);
}
