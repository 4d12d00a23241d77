#include "control/checks.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "tiers/tier.h"

#define MAX_REASON_BYTES 4096
#define MAX_PROMOTION (30 * DAY)

char *tier_problem(const char *name) {
    if (name && tier_from_name(name) == TIER_NONE)
        return format("'%s' is not a tier: use practice, leashed or live", name);
    return NULL;
}

char *reason_problem(const char *reason) {
    if (reason && reason[strspn(reason, " \t\r\n")] == '\0')
        return format("--reason is empty: say why, for the record");
    if (reason && strlen(reason) > MAX_REASON_BYTES)
        return format("--reason is longer than %d bytes", MAX_REASON_BYTES);
    return NULL;
}

char *time_limit_problem(const char *text, uint64_t *ret) {
    uint64_t duration;

    if (!text)
        return NULL;
    if (duration_parse(text, &duration) < 0 || duration < SECOND || duration > MAX_PROMOTION)
        return format("--for takes a time such as 1h, from 1s to 30d, not '%s'", text);
    *ret = duration;
    return NULL;
}
