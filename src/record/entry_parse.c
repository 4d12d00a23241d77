#include <pthread.h>

#include "base/clock.h"
#include "record/entry.h"

#define INDEX_SIZE 512

/* By the hash of a spelling: a key plus one, or 0 for a free place. */
static uint8_t key_index[INDEX_SIZE];

static size_t place_of(const char *spelling) {
    size_t hash = 0;

    while (*spelling)
        hash = 31 * hash + (uint8_t)*spelling++;
    return hash % INDEX_SIZE;
}

static void fill_index(void) {
    for (enum entry_key key = 0; key < ENTRY_KEY_COUNT; key++) {
        size_t place = place_of(entry_key_name(key));

        while (key_index[place])
            place = (place + 1) % INDEX_SIZE;
        key_index[place] = key + 1;
    }
}

/* For each kind, the JSON type that a value must have, and what its member then holds. */
#define PARSE_TEXT json_type_string, json_object_get_string(value)
#define PARSE_NUMBER json_type_int, json_object_get_int64(value)
#define PARSE_OPTIONAL json_type_int, OPTIONAL(json_object_get_int64(value))
#define PARSE_FLAG json_type_boolean, json_object_get_boolean(value)
#define PARSE_TEXTS json_type_array, ((struct text_list){.array = value, .count = json_object_array_length(value)})
#define PARSE_TAGS json_type_object, ((struct entry_tags){.object = value})
#define PARSE_TYPE json_type_string, entry_type_from_name(json_object_get_string(value))
#define PARSE_TIER json_type_string, tier_from_name(json_object_get_string(value))
#define PARSE_ACTION json_type_string, action_from_name(json_object_get_string(value))
#define PARSE_VERDICT json_type_string, verdict_from_name(json_object_get_string(value))
#define SET_IF(member, wanted, result) (type == (wanted) ? (void)(entry->member = (result)) : (void)0)
#define SET(...) SET_IF(__VA_ARGS__)
#define AS_CASE(kind, member, spelling)                                                                                \
    case KEY(member):                                                                                                  \
        SET(member, PARSE_##kind);                                                                                     \
        break;

static void set_member(struct entry *entry, enum entry_key key, json_object *value) {
    json_type type = json_object_get_type(value);

    switch (key) {
        ENTRY_KEYS(AS_CASE)
    default:
        break;
    }
}

struct entry entry_of(json_object *json) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct entry entry = {.json = json};

    entry.tier = entry.granted = entry.allowed_at = entry.from = entry.to = TIER_NONE;
    if (!json_object_is_type(json, json_type_object))
        return entry;
    pthread_once(&once, fill_index);
    /* It goes on past a match, since two members of different kinds may share a spelling. */
    json_object_object_foreach (json, spelling, value)
        for (size_t place = place_of(spelling); key_index[place]; place = (place + 1) % INDEX_SIZE)
            if (text_equal(entry_key_name(key_index[place] - 1), spelling))
                set_member(&entry, key_index[place] - 1, value);
    return entry;
}

struct entry entry_parse(struct line line) {
    return entry_of(line.size ? json_parse_object(line.text, line.size - 1) : NULL);
}

void entry_release(struct entry *entry) {
    json_object_put(entry->json);
}

uint64_t entry_first_time(int directory_fd, uint64_t segment) {
    cleanup(lines_closep) struct lines *lines = NULL;
    struct line line;
    uint64_t time = 0;

    if (lines_open(directory_fd, segment, &lines) < 0 || lines_next(lines, &line) <= 0)
        return 0;
    scoped_entry entry = entry_parse(line);
    time_parse(entry.time ?: "", &time);
    return time;
}
