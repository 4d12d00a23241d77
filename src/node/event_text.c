#include "node/event_text.h"

#include <arpa/inet.h>
#include <linux/capability.h>
#include <string.h>

#include "agentmon/guard.h"
#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "control/protocol.h"
#include "policy/domain.h"
#include "record/action.h"
#include "redact/arguments.h"
#include "redact/target.h"
#include "tiers/tier.h"

#define TARGET_TEXT_SIZE (MAX_PATH_BYTES + 16)

static const char *const unlisted_names[] = {
    [ACTION_CONNECT] = "unlisted-destination", [ACTION_EXEC] = "unlisted-program", [ACTION_READ] = "unlisted-path",
    [ACTION_WRITE] = "unlisted-path",          [ACTION_MAP] = "unlisted-library",  [ACTION_RESOLVE] = "unlisted-name",
    [ACTION_LISTEN] = "unlisted-port",
};

static const char *const guard_names[] = {
    [GUARD_NONE] = "own-files", /* the control socket */
    [GUARD_LEAVE_CGROUP] = "leave-cgroup",
    [GUARD_BPF] = "bpf",
    [GUARD_MODULE] = "module",
    [GUARD_TRACE] = "trace",
    [GUARD_OWN_FILES] = "own-files",
    [GUARD_MOUNT] = "mount",
    [GUARD_USER_NAMESPACE] = "user-namespace",
    [GUARD_CAPABILITY] = "capability",
    [GUARD_SIGNAL] = "signal",
    [GUARD_INSPECT] = "inspect",
    [GUARD_STEER] = "steer",
    [GUARD_SHARE_MEMORY] = "share-memory",
    [GUARD_KERNEL_SETTING] = "kernel-setting",
    [GUARD_BLOCK_DEVICE] = "block-device",
    [GUARD_TERMINAL_INPUT] = "terminal-input",
    [GUARD_SNAPSHOT] = "snapshot",
    [GUARD_KEYRING] = "keyring",
    [GUARD_CREDENTIAL] = "credential",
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

#define NAME_IN(names, number) ((number) < COUNT_OF(names) && (names)[number] ? (names)[number] : "unknown")

static bool is_in_cluster_zone(const struct event *event) {
    return event->target_kind == TARGET_IS_NAME && event->endpoint.port == NAME_IN_CLUSTER_ZONE;
}

static const char *reason_name(const struct event *event) {
    if (reason_allows(event->reason) && is_in_cluster_zone(event))
        return "cluster-zone";
    if (event->reason == REASON_UNLISTED && event->target_kind == TARGET_IS_SERVER_NAME)
        return "unlisted-sni";
    return event->reason == REASON_UNLISTED ? NAME_IN(unlisted_names, event->action) : reason_word(event->reason);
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

/* Gives the end. inet_ntop would print an IPv4 address through sprintf, which costs as much as the rest of a line. */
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
            snprintf(text, TARGET_TEXT_SIZE, endpoint->address[0] ? "%s process %u" : "%s",
                     NAME_IN(guard_names, endpoint->port), endpoint->address[0]);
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
        return must(strdup(reason_name(event)));
    if (event->reason == REASON_GUARD) {
        subject = NAME_IN(guard_names, event->endpoint.port);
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
    return format("%s: %s %s", event->signal == SIGNAL_STORM ? "storm" : reason_name(event), action_name(event->action),
                  masked ?: target);
}

static void add_target(const struct event *event, const struct known_values *known, struct fields *fields) {
    char text[TARGET_TEXT_SIZE];

    spell_target(event, text);
    cleanup(freep) char *masked = mask_target(event, text, known);
    fields_text(fields, "target", masked ?: text);
}

static void add_host_name(const struct event *event, const char *key, const struct known_values *known,
                          struct fields *fields) {
    char text[UINT8_MAX + 1];
    cleanup(freep) char *masked = redact_host_name(spell_name(event, event->name_size, text), known);

    fields_text(fields, key, masked ?: text);
}

static void add_program(const struct event *event, const struct known_values *known, struct fields *fields) {
    char text[TARGET_TEXT_SIZE];

    spell_path(text_of(event) + event->target_size, event->program_size, event->flags & EVENT_PROGRAM_CUT, text);
    cleanup(freep) char *masked = redact_path(text, known);
    fields_text(fields, "program", event->flags & EVENT_NO_TASK ? NULL : masked ?: text);
}

/* Not of a name that holds a secret, which may reach into it. */
static void add_suffix(const struct event *event, const struct known_values *known, struct fields *fields) {
    char text[UINT8_MAX + 1];
    cleanup(freep) char *masked = redact_host_name(spell_name(event, event->name_size, text), known);

    if (!masked && event->endpoint.address[0] < event->name_size)
        fields_text(fields, "suffix", text + event->endpoint.address[0] + 1);
}

static void add_network_fields(const struct event *event, const struct known_values *known, struct fields *fields) {
    bool has_endpoint = event->target_kind == TARGET_IS_ENDPOINT || event->target_kind == TARGET_IS_SERVER_NAME;
    int protocol = event->endpoint.protocol;

    if (event->reason == REASON_UNKNOWN_SUFFIX)
        add_suffix(event, known, fields);
    if (has_endpoint)
        fields_text(fields, "protocol", protocol == PROTOCOL_TCP ? "tcp" : protocol == PROTOCOL_UDP ? "udp" : "other");
    if (event->action == ACTION_LISTEN && event->name_size) {
        struct endpoint peer = {0};
        char text[INET6_ADDRSTRLEN];

        memcpy(peer.address, name_of(event), sizeof(peer.address));
        spell_address(&peer, text);
        fields_text(fields, "peer", text);
    } else if (has_endpoint && event->name_size) {
        add_host_name(event, "name", known, fields);
    } else if (event->target_kind == TARGET_IS_NAME && queried_size(event) != event->name_size) {
        add_host_name(event, "query", known, fields);
    }
}

static void add_arguments(const struct event *event, const struct known_values *known, struct fields *fields) {
    const char *start = name_of(event) + event->name_size, *end = start + event->arguments_size;
    char **arguments = NULL;
    size_t count = 0;

    for (const char *at = start; at < end; at += strnlen(at, end - at) + 1)
        *array_append(arguments, count) = must(strndup(at, end - at));
    redact_arguments_knowing(arguments, count, known);
    fields_texts(fields, "arguments", (const char *const *)arguments, count);
    if (event->flags & EVENT_ARGUMENTS_CUT)
        fields_flag(fields, "argumentsCut", true);
    while (count)
        free(arguments[--count]);
    free(arguments);
}

void event_fields(const struct event *event, uint64_t count, const struct known_values *known, struct fields *fields) {
    fields_text(fields, "tier", tier_name(event->tier));
    fields_text(fields, "action", action_name(event->action));
    add_target(event, known, fields);
    add_network_fields(event, known, fields);
    if (event->reason == REASON_GUARD || event->reason == REASON_QUIET_GUARD)
        fields_text(fields, "guard", NAME_IN(guard_names, event->endpoint.port));
    if (event->action == ACTION_MAP)
        fields_flag(fields, "mapping", true);
    if (event->arguments_size)
        add_arguments(event, known, fields);
    fields_text(fields, "verdict", reason_allows(event->reason) ? "allow" : "deny");
    fields_text(fields, "reason", reason_name(event));
    fields_text(fields, "allowedAt", tier_name(event->allowed_at));
    fields_number(fields, "count", count);
    fields_number(fields, "pid", event->pid);
    if (event->parent_pid)
        fields_number(fields, "parentPid", event->parent_pid);
    add_program(event, known, fields);
    if (event->signal != SIGNAL_NONE)
        fields_flag(fields, "signal", true);
}
