#include "kube/roll.h"

#include <sys/param.h>

#include "base/memory.h"
#include "kube/fields.h"

size_t witnesses_count(json_object *spec) {
    json_object *witnesses = json_field(spec, "witnesses", json_type_array);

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

struct roll_entry roll_entry(json_object *witness, uint64_t oldest) {
    uint64_t time = field_time(witness, "time");

    return (struct roll_entry){witness, time, field_time(witness, "started"),
                               field_time(witness, "ended") ?: UINT64_MAX,
                               json_flag(witness, "unlisted") && time > oldest};
}

static bool have_same(const struct roll_entry *a, const struct roll_entry *b, const char *key) {
    return field_is(a->witness, key, json_text(b->witness, key));
}

struct roll_entry *roll_find(struct roll *roll, struct roll_entry entry) {
    for (size_t i = 0; i < roll->count; i++)
        if (have_same(&roll->entries[i], &entry, "uid"))
            return &roll->entries[i];
    return NULL;
}

/* So each workload counts for the most of its pods that ran at one time. */
unsigned roll_swarm_size(const struct roll *roll) {
    unsigned most[MAX_LISTED] = {0}, size = 0;

    for (size_t i = 0; i < roll->count; i++) {
        const struct roll_entry *entry = &roll->entries[i];
        size_t first = i;
        unsigned together = 1;

        for (size_t j = 0; entry->counts && j < roll->count; j++) {
            const struct roll_entry *other = &roll->entries[j];

            if (j == i || !other->counts || !have_same(entry, other, "workload"))
                continue;
            first = MIN(first, j);
            together += other->started <= entry->started && entry->started < other->ended;
        }
        most[first] = MAX(most[first], entry->counts ? together : 0);
    }
    for (size_t i = 0; i < roll->count; i++)
        size += most[i];
    return size;
}

bool roll_add(struct roll *roll, struct roll_entry entry) {
    if (roll->count >= roll->limit)
        return false;
    roll->entries[roll->count++] = entry;
    return true;
}

/* A swap makes the swarm larger, or else newer: so no two nodes can go on swapping. */
bool roll_add_to_swarm(struct roll *roll, struct roll_entry entry) {
    if (!entry.counts || roll_add(roll, entry))
        return entry.counts;
    unsigned best_size = roll_swarm_size(roll);
    uint64_t best_time = entry.time;
    struct roll_entry *best = NULL;

    for (size_t i = 0; i < roll->count; i++) {
        struct roll_entry other = take_value(roll->entries[i], entry);
        unsigned size = roll_swarm_size(roll);

        roll->entries[i] = other;
        if (size > best_size || (size == best_size && other.time < best_time)) {
            best = &roll->entries[i];
            best_size = size;
            best_time = other.time;
        }
    }
    if (best)
        *best = entry;
    return best;
}

uint64_t roll_latest(const struct roll *roll) {
    uint64_t latest = 0;

    for (size_t i = 0; i < roll->count; i++)
        if (roll->entries[i].counts)
            latest = MAX(latest, roll->entries[i].time);
    return latest;
}

json_object *roll_array(const struct roll *roll) {
    json_object *array = must(json_object_new_array());

    for (size_t i = 0; i < roll->count; i++) {
        json_object *copy = NULL;

        json_object_deep_copy(roll->entries[i].witness, &copy, NULL);
        json_object_array_add(array, copy);
    }
    return array;
}
