#include "record/names.h"

#include "base/text.h"

static const char *const types[] = {
    [ENTRY_DECISION] = "decision",
    [ENTRY_RESULT] = "result",
    [ENTRY_APPROVAL] = "approval",
    [ENTRY_AGENT] = "agent",
    [ENTRY_TIER] = "tier",
    [ENTRY_LEARN] = "learn",
    [ENTRY_LOSS] = "loss",
    [ENTRY_UNCONFINED] = "unconfined",
    [ENTRY_NOTE] = "note",
    [ENTRY_STAGE] = "stage",
    [ENTRY_INCIDENT] = "incident",
    [ENTRY_ACK] = "ack",
    [ENTRY_LOCKDOWN] = "lockdown",
    [ENTRY_POLICY] = "policy",
    [ENTRY_CREDENTIAL] = "credential",
    [ENTRY_DRILL] = "drill",
    [ENTRY_DAEMON] = "daemon",
    [ENTRY_CHECKPOINT] = "checkpoint",
    [ENTRY_PRUNE] = "prune",
};

static const char *const actions[] = {
    [ACTION_CONNECT] = "connect", [ACTION_EXEC] = "exec",   [ACTION_READ] = "read",
    [ACTION_WRITE] = "write",     [ACTION_GUARD] = "guard", [ACTION_RESOLVE] = "resolve",
    [ACTION_LISTEN] = "listen",   [ACTION_MAP] = "exec",    [ACTION_REQUEST] = "request",
};

static const char *const verdicts[] = {[VERDICT_ALLOW] = "allow", [VERDICT_DENY] = "deny"};

static const char *const reasons[] = {
    [REASON_LISTED] = "listed",
    [REASON_UNLISTED] = "unlisted",
    [REASON_TIER_TOO_LOW] = "tier-too-low",
    [REASON_NEVER] = "never",
    [REASON_TRIPWIRE] = "tripwire",
    [REASON_QUIET] = "quiet",
    [REASON_PROTECTED_BELOW] = "protected-below",
    [REASON_OUTSIDE_ROOT] = "outside-root",
    [REASON_PATH_TOO_DEEP] = "path-too-deep",
    [REASON_UNSUPPORTED_PROTOCOL] = "unsupported-protocol",
    [REASON_GUARD] = "guard",
    [REASON_FOREIGN_SOCKET] = "foreign-socket",
    [REASON_LAPSED] = "lapsed",
    [REASON_QUIC] = "quic",
    [REASON_SIMULATED] = "simulated",
    [REASON_MISSING_SNI] = "missing-sni",
    [REASON_MALFORMED_QUERY] = "malformed-query",
    [REASON_POSES_AS_RESOLVER] = "poses-as-resolver",
    [REASON_CONNECT_CAP] = "connect-cap",
    [REASON_SEND_CAP] = "send-cap",
    [REASON_CUT] = "cut",
    [REASON_QUIET_GUARD] = "guard",
    [REASON_EXEC_CAP] = "exec-cap",
    [REASON_FILE_TOO_LARGE] = "file-too-large",
    [REASON_LEARN] = "learn",
    [REASON_READ_ONLY] = "read-only",
    [REASON_SECRET] = "secret",
    [REASON_PROTECTED] = "protected",
    [REASON_WITHHELD] = "withheld",
    [REASON_UNKNOWN_RESOLVER] = "unknown-resolver",
    [REASON_UNKNOWN_SUFFIX] = "unknown-suffix",
    [REASON_CLUSTER_ZONE] = "cluster-zone",
    [REASON_BODY_TOO_LARGE] = "body-too-large",
    [REASON_HOLDS_SECRET] = "holds-secret",
    [REASON_UNLISTED_DESTINATION] = "unlisted-destination",
    [REASON_UNLISTED_NAME] = "unlisted-name",
    [REASON_UNLISTED_SNI] = "unlisted-sni",
    [REASON_UNLISTED_PORT] = "unlisted-port",
    [REASON_UNLISTED_PROGRAM] = "unlisted-program",
    [REASON_UNLISTED_LIBRARY] = "unlisted-library",
    [REASON_UNLISTED_PATH] = "unlisted-path",
};

static const char *const guards[] = {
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

/* Of two numbers that share a name, the lower stands for it. */
static unsigned find(const char *const *names, unsigned first, unsigned end, const char *name, unsigned otherwise) {
    for (unsigned i = first; name && i < end; i++)
        if (names[i] && *names[i] == *name && text_equal(names[i], name))
            return i;
    return otherwise;
}

#define DEFINE_NAMES(what, names)                                                                                      \
    const char *what##_name(enum what number) {                                                                        \
        return NAME_IN(names, number);                                                                                 \
    }                                                                                                                  \
    enum what what##_from_name(const char *name) {                                                                     \
        return find(names, 1, COUNT_OF(names), name, 0);                                                               \
    }

DEFINE_NAMES(entry_type, types)
DEFINE_NAMES(action, actions)
DEFINE_NAMES(verdict, verdicts)
DEFINE_NAMES(guard, guards)

const char *reason_name(unsigned reason) {
    return NAME_IN(reasons, reason);
}

unsigned reason_from_name(const char *name) {
    return find(reasons, 0, COUNT_OF(reasons), name,
                name && text_after(name, "unlisted-") ? REASON_UNLISTED : REASON_UNKNOWN);
}
