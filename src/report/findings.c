#include "report/findings.h"

#include <inttypes.h>
#include <sys/param.h>

#include "report/items.h"

static void add(json_object *report, const char *level, const char *text) {
    json_object *finding = item_add(report, "findings");

    json_set_text(finding, "level", level);
    json_set_text(finding, "text", text);
}

static void add_count(json_object *report, const char *level, int64_t count, const char *one, const char *many,
                      const char *rest) {
    cleanup(freep) char *text = format("%" PRId64 " %s %s.", count, count == 1 ? one : many, rest);

    if (count > 0)
        add(report, level, text);
}

/* A drill at one tier says nothing of what the tiers above it add. */
static bool is_drilled(json_object *policy, json_object *report) {
    enum tier needed = TIER_PRACTICE;
    bool has_run = false;

    for_each_element (list_in(report, "runs"), run) {
        if (!field_is(run, "policyHash", json_text(policy, "hash")) || !json_text(run, "highestTier"))
            continue;
        needed = MAX(needed, tier_from_name(json_text(run, "highestTier")));
        has_run = true;
    }
    /* Its runs have moved on to another policy, or may be among those that are not listed. */
    if (!has_run || json_number(part_in(report, "omitted"), "runs"))
        needed = tier_from_name((json_text(part_in(report, "totals"), "highestTier") ?: "live"));
    for_each_element (list_in(policy, "drills"), drill)
        if (tier_from_name(json_text(drill, "tier")) >= needed)
            return true;
    return false;
}

void findings_write(json_object *report) {
    json_object *totals = part_in(report, "totals"), *chain = part_in(report, "chain");
    int64_t unacknowledged = 0, undrilled = 0, failed = 0;

    for_each_element (list_in(report, "incidents"), incident)
        unacknowledged += !json_text(incident, "acknowledgedAt");
    for_each_element (list_in(report, "policies"), policy) {
        undrilled += !is_drilled(policy, report);
        for_each_element (list_in(policy, "drills"), drill)
            failed += !field_is(drill, "result", "passed");
    }
    if (!json_flag(chain, "intact"))
        add(report, "bad",
            "The record fails its check. Nothing in this report can be relied on until that is explained.");
    add_count(report, "bad", failed, "drill", "drills",
              "of a policy in this report failed, with no later pass at that tier");
    add_count(report, "bad", unacknowledged, "incident has", "incidents have", "no acknowledgement in this record");
    add_count(report, "warning", json_number(totals, "signals"), "refusal", "refusals",
              "counted as a signal, which costs a tier or raises an alert");
    add_count(report, "warning", json_number(totals, "learned"), "unlisted action", "unlisted actions",
              "passed because a person had turned on learning");
    add_count(report, "warning", undrilled, "policy has", "policies have",
              "no drill in this record at the highest tier that its runs had");
    add_count(report, "warning", json_number(totals, "unrecorded"), "refusal or line was", "refusals or lines were",
              "counted, but not recorded");
    add_count(report, "warning", json_number(totals, "outages"), "outage", "outages",
              "of the daemon or its disk fell within these runs; the kernel's rules hold meanwhile");
    add_count(report, "warning", json_number(chain, "pruned"), "early line was", "early lines were",
              "pruned from the record, and cannot be counted here");
}
