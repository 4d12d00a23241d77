#include "record/action.h"

#include "base/cleanup.h"

const char *action_name(enum action action) {
    static const char *const names[] = {
        [ACTION_CONNECT] = "connect", [ACTION_EXEC] = "exec",   [ACTION_READ] = "read",
        [ACTION_WRITE] = "write",     [ACTION_GUARD] = "guard", [ACTION_RESOLVE] = "resolve",
        [ACTION_LISTEN] = "listen",   [ACTION_MAP] = "exec",    [ACTION_REQUEST] = "request",
    };

    return action < COUNT_OF(names) && names[action] ? names[action] : "unknown";
}

const char *reason_word(enum reason reason) {
    static const char *const names[] = {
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
    };

    return reason < COUNT_OF(names) && names[reason] ? names[reason] : "unknown";
}
