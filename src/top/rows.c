#include "top/rows.h"

#include <inttypes.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "record/describe.h"
#include "tiers/tier.h"
#include "top/feed.h"
#include "top/item.h"

/* The local time of day; for what is older than a day, the date. */
static char *short_time(json_object *item) {
    const char *stamp = json_text(item, "time");
    struct tm parts = {0};
    char text[32];

    if (!stamp || !strptime(stamp, "%Y-%m-%dT%H:%M:%S", &parts))
        return field_text(item, "time");
    time_t then = timegm(&parts);
    bool is_old = time(NULL) - then >= (time_t)(DAY / SECOND);
    strftime(text, sizeof(text), is_old ? "%F" : "%T", localtime_r(&then, &parts));
    return text_copy(text);
}

static char *event_subject(json_object *event) {
    cleanup(freep) char *subject = item_subject(event);

    return subject ? text_printable(subject) : field_text(event, "workspace");
}

static char *event_count(json_object *event) {
    return feed_lane(event) == LANE_OTHER ? text_copy("") : field_text(event, "count");
}

char *event_summary(json_object *event) {
    if (field_is(event, "type", "skipped"))
        return format("top fell behind and skipped %" PRId64 " events", json_number(event, "count"));
    if (field_is(event, "type", "gap"))
        return format("reconnected; for what was missed, see `agentmon log`");
    struct entry entry = entry_of(event);
    /* A decision's count has a column of its own, since the end of a row is often cut. */
    if (entry.type == ENTRY_DECISION)
        entry.count = 0;
    return record_describe(&entry);
}

const struct listing agent_rows = {
    .when_empty = "No agents. `agentmon run`, `agentmon label` or a pod's label makes one.",
    .columns =
        {
            {"WORKSPACE", .key = "workspace"},
            {"NAME", .key = "name"},
            {"TIER", .compute = tier_text},
            {"GRANTED", .key = "granted", .dispensable = 1},
            {"HOLD", .key = "held"},
            {"ALLOWED", .key = "allowed", .is_number = true, .dispensable = 3},
            {"REFUSED", .key = "refused", .is_number = true},
            {"LAST MINUTE", .key = "trend", .dispensable = 2},
            {"STATE", .compute = state_text, .dispensable = 4},
            {"POLICY", .key = "policy", .dispensable = 5},
            {"UNRECORDED", .key = "unrecorded", .is_number = true, .dispensable = 6},
        },
};

const struct listing alert_rows = {
    .when_empty = "No open alerts.",
    .columns =
        {
            {"ID", .key = "id"},
            {"TIME", .compute = short_time, .dispensable = 1},
            {"WORKSPACE", .key = "workspace", .dispensable = 2},
            {"TRIGGER", .key = "trigger"},
            {"COUNT", .key = "count", .is_number = true, .dispensable = 3},
            {"PATTERN", .key = "pattern"},
            {"AGENTS", .key = "agents"},
        },
};

const struct listing event_rows = {
    .when_empty = "Nothing yet.",
    .columns =
        {
            {"TIME", .compute = short_time},
            {"AGENT", .compute = event_subject},
            {"N", .compute = event_count, .is_number = true},
            {"EVENT", .compute = event_summary},
        },
};

static enum role event_role(json_object *event) {
    struct entry entry = entry_of(event);

    if (entry.type == ENTRY_DECISION && entry.verdict == VERDICT_ALLOW)
        return ROLE_GOOD;
    if (entry.signal || entry.type == ENTRY_INCIDENT)
        return ROLE_ALARM;
    if (entry.type == ENTRY_DECISION)
        return ROLE_PLAIN;
    return entry.type == ENTRY_AGENT || entry.type == ENTRY_ACK ? ROLE_QUIET : ROLE_NOTICE;
}

enum role row_role(json_object *item) {
    if (json_text(item, "type"))
        return event_role(item);
    if (!json_text(item, "kind"))
        return ROLE_ALARM;
    if (json_text(item, "held") || json_text(item, "problem") || json_number(item, "learningSeconds") ||
        tier_from_name(json_text(item, "tier")) < tier_from_name(json_text(item, "granted")))
        return ROLE_NOTICE;
    return field_is(item, "state", "waiting") ? ROLE_QUIET : ROLE_PLAIN;
}
