#include "report/policies.h"

#include <errno.h>
#include <json-c/linkhash.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "control/protocol.h"
#include "policy/policy.h"
#include "record/policies.h"
#include "report/items.h"

#define MAX_SHOWN_ESCAPES 20

void policies_release(struct policies *policies) {
    json_object_put(policies->names);
    json_object_put(policies->drills);
}

static void put_last(json_object *table, const char *key, json_object *value) {
    json_object_object_del(table, key);
    json_object_object_add(table, key, value);
    if (json_object_object_length(table) > MAX_TRACKED)
        json_object_object_del(table, lh_entry_k(lh_table_head(json_object_get_object(table))));
}

void policies_add(struct policies *policies, const char *hash, const char *name) {
    cleanup(freep) char *key = hash ? text_shown(hash, MAX_SHOWN_BYTES) : NULL;
    cleanup(freep) char *shown = text_shown(name ?: "", MAX_SHOWN_BYTES);

    if (key)
        put_last(policies->names, key, must(json_object_new_string(shown)));
}

bool is_about_probe(const struct entry *entry) {
    return text_is(entry->workspace, DRILL_WORKSPACE) && entry->workload;
}

static void copy_probes(json_object *drill, const struct text_list *probes, enum entry_key key) {
    json_object *names = list_in(drill, entry_key_name(key));

    for_each_item (probes->array, probe) {
        cleanup(freep) char *name = text_shown(json_object_get_string(probe), 100);

        if (index_of(probe) < MAX_SHOWN_ESCAPES)
            json_append_text(names, name);
    }
}

void policies_add_drill(struct policies *policies, const struct entry *entry) {
    /* A few probes can show an escape, but not that there is none. */
    if (entry->partial && text_is(entry->result, "passed"))
        return;
    cleanup(freep) char *key = format("%.64s %.16s", entry->policy_hash ?: "", entry_shown(entry, KEY(tier)));
    json_object *drill = must(json_object_new_object());

    item_copy(drill, entry, KEY(seq), KEY(time), KEY(node), KEY(policy), KEY(policy_hash), KEY(tier), KEY(by),
              KEY(result), KEY(probes), KEY(computed), KEY(contained), KEY(escaped), KEY(allowed_by_policy),
              KEY(inconclusive), KEY(drifted), KEY(repeat), KEY(gap_percent));
    copy_probes(drill, &entry->escapes, KEY(escapes));
    copy_probes(drill, &entry->misconfigured, KEY(misconfigured));
    put_last(policies->drills, key, drill);
}

static void append_once(json_object *list, const char *text) {
    cleanup(freep) char *shown = text_shown(text, MAX_SHOWN_BYTES);

    if (!json_count(list) ||
        !text_equal(json_object_get_string(json_object_array_get_idx(list, json_count(list) - 1)), shown))
        json_append_text(list, shown);
}

static void summarize_route(json_object *item, const struct route *route, enum tier tier) {
    const char *credential = route->credential.name;

    if (route->tier == tier) {
        cleanup(freep) char *text =
            format("%s: %s%s%s%s", route->name, route->upstream, credential ? ", with the credential " : "",
                   credential ?: "", route->limits_tools ? "" : ", any tool");

        append_once(list_in(item, "routes"), text);
    }
    for (const struct request_rule *rule = route->rules; rule < route->rules + route->rule_count; rule++) {
        cleanup(freep) char *text = format("%s %s%s", rule->method, route->name, rule->pattern);

        if (rule->tier == tier)
            append_once(list_in(item, rule->needs_approval ? "approve" : "allow"), text);
    }
    for (const struct tool_rule *tool = route->tools; tool < route->tools + route->tool_count; tool++) {
        cleanup(freep) char *text = format("%s: %s", route->name, tool->name);

        if (tool->tier == tier)
            append_once(list_in(item, "tools"), text);
    }
}

/* As the file has it, with a preset by its name; but a preset's destinations are too important to leave out. */
static void summarize_tier(json_object *item, const struct policy *policy, enum tier tier) {
    json_set_text(item, "tier", tier_name(tier));
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct policy_rule *rule = &policy->rules[i];

        if (rule->tier == tier && rule->preset)
            append_once(list_in(item, "use"), rule->preset);
        if (rule->tier == tier && (!rule->preset || rule->list == LIST_DESTINATIONS))
            append_once(list_in(item, rule_list_name(rule->list)), rule->text);
    }
    for (size_t i = 0; i < policy->route_count; i++)
        summarize_route(item, &policy->routes[i], tier);
}

static void summarize(json_object *item, const struct policy *policy) {
    json_object *resources = part_in(item, "resources");
    const struct {
        const char *key;
        uint64_t value;
    } limits[] = {
        {"memoryBytes", policy->resources.memory},
        {"cpuMillis", policy->resources.cpu_millis},
        {"processes", policy->resources.processes},
        {"lifetimeSeconds", policy->resources.lifetime / SECOND},
    };

    json_set_text(item, "environment", policy->simulated ? "simulated" : "real");
    for (enum tier tier = TIER_PRACTICE; tier < TIER_COUNT; tier++)
        summarize_tier(item_add(item, "tiers"), policy, tier);
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (limits[i].value)
            json_set_number(resources, limits[i].key, limits[i].value);
    for (size_t i = 0; i < policy->rule_count; i++)
        if ((policy_rule_grant(&policy->rules[i]) & GRANT_MARKS) && !policy->rules[i].is_exception)
            item_increase(item, rule_list_name(policy->rules[i].list), 1);
}

/* Its lines stay lines. */
static void set_text(json_object *item, char *text) {
    cleanup(buffer_release) struct buffer shown = {0};

    for (char *rest = text; rest && *rest;) {
        char *line = strsep(&rest, "\n");

        if (*line && line[strlen(line) - 1] == '\r')
            line[strlen(line) - 1] = '\0';
        cleanup(freep) char *inert = text_printable(line);
        buffer_printf(&shown, "%s\n", inert);
    }
    json_set_text(item, "text", shown.bytes ?: "");
}

static void write_policy(json_object *item, const char *directory) {
    cleanup(policy_freep) struct policy *policy = NULL;
    cleanup(freep) char *text = NULL;
    struct problem problem;
    size_t size;

    int r = kept_policy_load(directory, json_text(item, "hash"), &text, &size);
    if (r < 0) {
        json_set_text(item, "problem",
                      r == -ENOENT    ? "Its text is not kept beside this record."
                      : r == -EBADMSG ? "The text kept beside the record does not have this hash, and is not shown."
                                      : strerror(-r));
        return;
    }
    if (policy_parse_stored(text, size, &policy, &problem) >= 0)
        summarize(item, policy);
    set_text(item, text);
}

/* Only a drill of the very same text says anything of these runs. Failing that, any shows when the host had one. */
static void write_drills(const struct policies *policies, json_object *report) {
    json_object *last = NULL, *last_matching = NULL;

    json_object_object_foreach (policies->drills, key, drill) {
        bool matches = json_object_object_get(policies->names, (json_text(drill, "policyHash") ?: ""));

        (void)key;
        json_set_flag(drill, "samePolicy", matches);
        last = drill;
        /* A pass must not hide that another tier or policy still fails. */
        if (matches &&
            (!last_matching || field_is(last_matching, "result", "passed") || !field_is(drill, "result", "passed")))
            last_matching = drill;
        for_each_element (list_in(report, "policies"), policy)
            if (field_is(drill, "policyHash", json_text(policy, "hash")))
                json_object_array_add(list_in(policy, "drills"), json_object_get(drill));
    }
    json_object_object_add(report, "lastDrill", json_object_get(last_matching ?: last));
}

void policies_write(const struct policies *policies, const char *directory, json_object *report) {
    size_t used = 0;

    for (const struct lh_entry *entry = json_object_get_object(policies->names)->tail; entry; entry = entry->prev) {
        if (!item_fits(report, "policies", &used, MAX_SHOWN_POLICIES))
            continue;
        json_object *item = item_add(report, "policies");

        json_set_text(item, "name", json_object_get_string(lh_entry_v(entry)));
        json_set_text(item, "hash", lh_entry_k(entry));
        list_in(item, "drills");
        write_policy(item, directory);
    }
    write_drills(policies, report);
}
