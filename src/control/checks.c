#include "control/checks.h"

#include "base/clock.h"
#include "tiers/tier.h"

#define MAX_REASON_BYTES 4096
#define MAX_PROMOTION (30 * DAY)

bool check_tier(struct call *call, const char *name) {
    return !name || tier_from_name(name) != TIER_NONE ||
           call_fail(call, EXIT_USAGE, "'%s' is not a tier: use practice, leashed or live", name);
}

bool check_reason(struct call *call, const char *reason) {
    if (reason && reason[strspn(reason, " \t\r\n")] == '\0')
        return call_fail(call, EXIT_USAGE, "--reason is empty: say why, for the record");
    if (reason && strlen(reason) > MAX_REASON_BYTES)
        return call_fail(call, EXIT_USAGE, "--reason is longer than %d bytes", MAX_REASON_BYTES);
    return true;
}

bool check_time_limit(struct call *call, const char *text, uint64_t *ret) {
    return !text || (duration_parse(text, ret) == 0 && *ret >= SECOND && *ret <= MAX_PROMOTION) ||
           call_fail(call, EXIT_USAGE, "--for takes a time such as 1h, from 1s to 30d, not '%s'", text);
}

bool check_lockdown_scope(struct call *call, json_object *request, const char *workspace) {
    return json_flag(request, "all") != (workspace != NULL) ||
           call_fail(call, EXIT_USAGE, "lockdown takes either a WORKSPACE or --all");
}

bool check_lift_reason(struct call *call, const char *reason) {
    return reason || call_fail(call, EXIT_USAGE, "lockdown --lift needs --reason TEXT");
}

bool check_found_once(struct call *call, const char *name, const char *found_in, const char *also_in) {
    if (!found_in)
        return call_fail(call, EXIT_NO, "no agent or hold is named '%s'", name);
    return !also_in ||
           call_fail(call, EXIT_USAGE, "'%s' is ambiguous: say %s/%s or %s/%s", name, found_in, name, also_in, name);
}
