#include "report/runs.h"

#include <inttypes.h>

#include "record/claim.h"
#include "record/tags.h"
#include "report/items.h"

#define UNNAMED "line-"

static char *name_of(const struct entry *entry) {
    return format("%.300s/%.300s", entry->workspace ?: "", entry->agent ?: "");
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

static void list(struct runs *runs, struct run *run, const struct entry *entry) {
    json_object *tags = entry->tags.object;

    runs->listed++;
    run->listed = must(json_object_new_object());
    item_copy(run->listed, entry, KEY(workspace), KEY(workload), KEY(agent));
    json_object *shown = part_in(run->listed, "tags");
    if (!tags)
        return;
    json_object_object_foreach (tags, key, value) {
        cleanup(freep) char *short_key = text_shown(key, MAX_TAG_KEY_BYTES);

        if (json_object_object_length(shown) < MAX_TAGS)
            item_set_text(shown, short_key, json_object_get_string(value));
    }
}

static struct run *run_new(struct runs *runs, const struct entry *entry) {
    struct run *run = allocate(struct run);
    const char *group = runs->compared_tag ? json_text(entry->tags.object, runs->compared_tag) : NULL;

    run->group = group ? text_shown(group, MAX_TAGS_BYTES) : NULL;
    run->highest_tier = TIER_NONE;
    runs->open++;
    if (runs->listed < MAX_LISTED_RUNS)
        list(runs, run, entry);
    return run;
}

struct run *runs_find(struct runs *runs, const struct entry *entry) {
    const char *id = entry->run;
    struct run *run = run_by_id(runs, id);

    if (run)
        return run;
    cleanup(freep) char *name = name_of(entry);
    bool is_start = entry_is(entry, ENTRY_AGENT, "start");
    run = is_start ? NULL : run_by_id(runs, json_text(runs->by_name, name));
    if (run && !id)
        return run;
    /* It ran across the upgrade that began to write `run`. */
    if (run && text_after(run->id, UNNAMED) && !run->has_ended)
        HASH_DEL(runs->by_id, run);
    else if (HASH_COUNT(runs->by_id) < MAX_RUNS)
        run = run_new(runs, entry);
    else
        return NULL;
    free(take_value(run->id, copy_short(id) ?: format(UNNAMED "%" PRId64, entry->seq)));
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

static void set_policy(struct run *run, const struct entry *entry) {
    free(take_value(run->policy, copy_short(entry->policy)));
    free(take_value(run->policy_hash, copy_short(entry->policy_hash)));
}

void run_follow(struct runs *runs, struct run *run, const struct entry *entry) {
    bool is_start = text_is(entry->event, "start"), is_end = text_is(entry->event, "end");
    enum tier tier = entry->type == ENTRY_TIER ? entry->to : entry->tier;

    run->highest_tier = higher(run->highest_tier, tier);
    if (entry->type == ENTRY_TIER && run->listed)
        item_set_text(run->listed, "tier", json_object_get_string(entry_value(entry, KEY(to))));
    if (entry->type != ENTRY_AGENT)
        return;
    set_policy(run, entry);
    runs->open += take_value(run->has_ended, is_end) - is_end;
    run->is_pod = entry->pod_uid;
    run->started_lower |= is_start && (entry->tier != entry->granted || entry->tier == TIER_NONE);
    if (run->listed && is_start && !run->has_start) {
        item_copy(run->listed, entry, KEY(by), KEY(reason), KEY(source), KEY(image), KEY(pod_uid));
        item_set_text(run->listed, "started", entry->time);
    }
    run->has_start |= is_start;
    if (run->listed) {
        item_copy(run->listed, entry, KEY(tier), KEY(granted));
        item_set_text(run->listed, "ended", is_end ? entry->time : NULL);
    }
}

void run_count(struct runs *runs, struct run *run, const struct entry *entry) {
    if (entry->type == ENTRY_NOTE) {
        run->notes++;
        run->noted_awareness |= claim_is_awareness(entry->kind ?: "");
    } else if (entry->type == ENTRY_DECISION) {
        run->decisions += line_count(entry);
        run->refused += entry->verdict == VERDICT_DENY ? line_count(entry) : 0;
        run->signals += entry->signal;
    } else if (entry->type == ENTRY_TIER) {
        run->signals += text_after(entry->reason ?: "", "swarm: ") != NULL;
    } else if (entry->type == ENTRY_AGENT) {
        run->is_counted_whole |= text_is(entry->event, "start");
    }
    if (run->signals && !run->listed && runs->listed < 2 * MAX_LISTED_RUNS)
        list(runs, run, entry);
}

bool runs_switch_policy(struct runs *runs, const struct entry *entry) {
    bool has_switched = false;

    for (struct run *run = entry->count ? runs->by_id : NULL; run; run = run->hh.next)
        if (!run->has_ended && !run->is_pod && run->policy && text_is(entry->policy, run->policy)) {
            set_policy(run, entry);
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

void runs_forget(struct runs *runs, struct run *run, const struct entry *entry) {
    cleanup(freep) char *name = name_of(entry);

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
