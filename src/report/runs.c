#include "report/runs.h"

#include <inttypes.h>

#include "record/claim.h"
#include "record/tags.h"
#include "report/items.h"

#define UNNAMED "line-"

static char *name_of(json_object *line) {
    return format("%.300s/%.300s", text_or(line, "workspace", ""), text_or(line, "agent", ""));
}

static char *copy_short(const char *text) {
    return text ? text_shown(text, MAX_SHOWN_BYTES) : NULL;
}

/* TIER_NONE stands for one that is not known. */
static enum tier higher(enum tier one, enum tier other) {
    return one == TIER_NONE || (other != TIER_NONE && other > one) ? other : one;
}

static struct run *run_by_id(const struct runs *runs, const char *id) {
    struct run *run = NULL;

    if (id)
        HASH_FIND_STR(runs->by_id, id, run);
    return run;
}

static void list(struct runs *runs, struct run *run, json_object *line) {
    json_object *tags = json_field(line, "tags", json_type_object);

    runs->listed++;
    run->listed = new_object();
    item_copy(run->listed, line, "workspace", "workload", "agent");
    json_object *shown = part_in(run->listed, "tags");
    if (!tags)
        return;
    json_object_object_foreach (tags, key, value) {
        cleanup(freep) char *short_key = text_shown(key, MAX_TAG_KEY_BYTES);

        if (json_object_object_length(shown) < MAX_TAGS)
            item_set_text(shown, short_key, json_object_get_string(value));
    }
}

static struct run *run_new(struct runs *runs, json_object *line) {
    struct run *run = allocate(struct run);
    const char *group =
        runs->compared_tag ? json_text(json_field(line, "tags", json_type_object), runs->compared_tag) : NULL;

    run->group = group ? text_shown(group, MAX_TAGS_BYTES) : NULL;
    run->highest_tier = TIER_NONE;
    runs->open++;
    if (runs->listed < MAX_LISTED_RUNS)
        list(runs, run, line);
    return run;
}

struct run *runs_find(struct runs *runs, json_object *line) {
    const char *id = json_text(line, "run");
    struct run *run = run_by_id(runs, id);

    if (run)
        return run;
    cleanup(freep) char *name = name_of(line);
    bool is_start = field_is(line, "type", "agent") && field_is(line, "event", "start");
    run = is_start ? NULL : run_by_id(runs, json_text(runs->by_name, name));
    if (run && !id)
        return run;
    /* It ran across the upgrade that began to write `run`. */
    if (run && text_after(run->id, UNNAMED) && !run->has_ended)
        HASH_DEL(runs->by_id, run);
    else if (HASH_COUNT(runs->by_id) < MAX_RUNS)
        run = run_new(runs, line);
    else
        return NULL;
    free(take_value(run->id, copy_short(id) ?: format(UNNAMED "%" PRId64, json_number(line, "seq"))));
    HASH_ADD_KEYPTR(hh, runs->by_id, run->id, strlen(run->id), run);
    json_set_text(runs->by_name, name, run->id);
    return run;
}

bool runs_have_id(const struct runs *runs, const char *id) {
    return run_by_id(runs, id);
}

bool runs_have_name(const struct runs *runs, const char *workspace, const char *agent) {
    cleanup(freep) char *name = format("%.300s/%.300s", workspace, agent);

    return json_text(runs->by_name, name);
}

static void set_policy(struct run *run, json_object *line) {
    free(take_value(run->policy, copy_short(json_text(line, "policy"))));
    free(take_value(run->policy_hash, copy_short(json_text(line, "policyHash"))));
}

void run_follow(struct runs *runs, struct run *run, json_object *line) {
    bool is_start = field_is(line, "event", "start"), is_end = field_is(line, "event", "end");
    enum tier tier = tier_from_name(json_text(line, "to") ?: json_text(line, "tier"));

    run->highest_tier = higher(run->highest_tier, tier);
    if (field_is(line, "type", "tier") && run->listed)
        item_set_text(run->listed, "tier", json_text(line, "to"));
    if (!field_is(line, "type", "agent"))
        return;
    set_policy(run, line);
    runs->open += take_value(run->has_ended, is_end) - is_end;
    run->is_pod = json_text(line, "podUID");
    run->started_lower |= is_start && !field_is(line, "tier", text_or(line, "granted", ""));
    if (run->listed && is_start && !run->has_start) {
        item_copy(run->listed, line, "by", "reason", "source", "image", "podUID");
        item_set_text(run->listed, "started", json_text(line, "time"));
    }
    run->has_start |= is_start;
    if (run->listed) {
        item_copy(run->listed, line, "tier", "granted");
        item_set_text(run->listed, "ended", is_end ? json_text(line, "time") : NULL);
    }
}

void run_count(struct runs *runs, struct run *run, json_object *line) {
    if (field_is(line, "type", "note")) {
        run->notes++;
        run->noted_awareness |= claim_is_awareness(text_or(line, "kind", ""));
    } else if (field_is(line, "type", "decision")) {
        run->decisions += line_count(line);
        run->refused += field_is(line, "verdict", "deny") ? line_count(line) : 0;
        run->signals += json_flag(line, "signal");
    } else if (field_is(line, "type", "tier")) {
        run->signals += text_after(text_or(line, "reason", ""), "swarm: ") != NULL;
    } else if (field_is(line, "type", "agent")) {
        run->is_counted_whole |= field_is(line, "event", "start");
    }
    if (run->signals && !run->listed && runs->listed < 2 * MAX_LISTED_RUNS)
        list(runs, run, line);
}

bool runs_switch_policy(struct runs *runs, json_object *line) {
    bool has_switched = false;

    for (struct run *run = json_number(line, "count") ? runs->by_id : NULL; run; run = run->hh.next)
        if (!run->has_ended && !run->is_pod && run->policy && field_is(line, "policy", run->policy)) {
            set_policy(run, line);
            has_switched = true;
        }
    return has_switched;
}

static void run_free(struct run *run) {
    json_object_put(run->listed);
    free(run->id);
    free(run->policy);
    free(run->policy_hash);
    free(run->group);
    free(run);
}

void runs_forget(struct runs *runs, struct run *run, json_object *line) {
    cleanup(freep) char *name = name_of(line);

    json_object_object_del(runs->by_name, name);
    runs->listed -= run->listed != NULL;
    HASH_DEL(runs->by_id, run);
    run_free(run);
}

void runs_write(const struct runs *runs, json_object *report) {
    enum tier highest = TIER_NONE;

    for (const struct run *run = runs->by_id; run; run = run->hh.next) {
        highest = higher(highest, run->highest_tier);
        if (!run->listed) {
            item_increase(part_in(report, "omitted"), "runs", 1);
            continue;
        }
        json_set_text(run->listed, "run", run->id);
        json_set_text(run->listed, "highestTier", tier_name(run->highest_tier));
        json_set_text(run->listed, "policy", run->policy);
        json_set_text(run->listed, "policyHash", run->policy_hash);
        json_set_number(run->listed, "decisions", run->decisions);
        json_set_number(run->listed, "refused", run->refused);
        json_set_number(run->listed, "signals", run->signals);
        json_set_number(run->listed, "notes", run->notes);
        list_in(run->listed, "processes");
        json_object_array_add(list_in(report, "runs"), json_object_get(run->listed));
    }
    json_set_number(part_in(report, "totals"), "runs", HASH_COUNT(runs->by_id));
    json_set_text(part_in(report, "totals"), "highestTier", tier_name(highest));
}

void runs_release(struct runs *runs) {
    struct run *run = runs->by_id;

    HASH_CLEAR(hh, runs->by_id);
    while (run)
        run_free(take_value(run, run->hh.next));
    json_object_put(runs->by_name);
}
