#include "kube/sync/reporters.h"

#include <sys/param.h>

#include "base/memory.h"
#include "kube/api/fields.h"

size_t witnesses_count(json_object *spec) {
    json_object *witnesses = json_list(spec, "witnesses");

    return witnesses ? MIN(json_object_array_length(witnesses), MAX_LISTED) : 0;
}

json_object *witnesses_at(json_object *spec, size_t index) {
    return json_object_array_get_idx(json_object_object_get(spec, "witnesses"), index);
}

uint64_t witnesses_latest(json_object *spec) {
    uint64_t latest = 0;

    for (size_t i = 0; i < witnesses_count(spec); i++) {
        uint64_t time = field_time(witnesses_at(spec, i), "time");

        latest = MAX(latest, time);
    }
    return latest;
}

struct reporter reporter(json_object *witness, uint64_t oldest) {
    uint64_t time = field_time(witness, "time");

    return (struct reporter){witness, time, field_time(witness, "started"), field_time(witness, "ended") ?: UINT64_MAX,
                             json_flag(witness, "unlisted") && time > oldest};
}

static bool have_same(const struct reporter *a, const struct reporter *b, const char *key) {
    return field_is(a->witness, key, json_text(b->witness, key));
}

struct reporter *reporters_find(struct reporters *reporters, struct reporter entry) {
    for (size_t i = 0; i < reporters->count; i++)
        if (have_same(&reporters->entries[i], &entry, "uid"))
            return &reporters->entries[i];
    return NULL;
}

/* So each workload counts for the most of its pods that ran at one time. */
unsigned reporters_swarm_size(const struct reporters *reporters) {
    unsigned most[MAX_LISTED] = {0}, size = 0;

    for (size_t i = 0; i < reporters->count; i++) {
        const struct reporter *entry = &reporters->entries[i];
        size_t first = i;
        unsigned together = 1;

        for (size_t j = 0; entry->counts && j < reporters->count; j++) {
            const struct reporter *other = &reporters->entries[j];

            if (j == i || !other->counts || !have_same(entry, other, "workload"))
                continue;
            first = MIN(first, j);
            together += other->started <= entry->started && entry->started < other->ended;
        }
        most[first] = MAX(most[first], entry->counts ? together : 0);
    }
    for (size_t i = 0; i < reporters->count; i++)
        size += most[i];
    return size;
}

bool reporters_add(struct reporters *reporters, struct reporter entry) {
    if (reporters->count >= reporters->limit)
        return false;
    reporters->entries[reporters->count++] = entry;
    return true;
}

/* A swap makes the swarm larger, or else newer: so no two nodes can go on swapping. */
bool reporters_add_to_swarm(struct reporters *reporters, struct reporter entry) {
    if (!entry.counts || reporters_add(reporters, entry))
        return entry.counts;
    unsigned best_size = reporters_swarm_size(reporters);
    uint64_t best_time = entry.time;
    struct reporter *best = NULL;

    for (size_t i = 0; i < reporters->count; i++) {
        struct reporter other = take_value(reporters->entries[i], entry);
        unsigned size = reporters_swarm_size(reporters);

        reporters->entries[i] = other;
        if (size > best_size || (size == best_size && other.time < best_time)) {
            best = &reporters->entries[i];
            best_size = size;
            best_time = other.time;
        }
    }
    if (best)
        *best = entry;
    return best;
}

uint64_t reporters_latest(const struct reporters *reporters) {
    uint64_t latest = 0;

    for (size_t i = 0; i < reporters->count; i++)
        if (reporters->entries[i].counts)
            latest = MAX(latest, reporters->entries[i].time);
    return latest;
}

json_object *reporters_array(const struct reporters *reporters) {
    json_object *array = must(json_object_new_array());

    for (size_t i = 0; i < reporters->count; i++) {
        json_object *copy = NULL;

        json_object_deep_copy(reporters->entries[i].witness, &copy, NULL);
        json_object_array_add(array, copy);
    }
    return array;
}
