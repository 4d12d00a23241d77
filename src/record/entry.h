#pragma once

/* One line of the record. The struct, the writer and the parser all come from the table in keys.h. */

#include "base/json.h"
#include "record/fields.h"
#include "record/keys.h"
#include "record/lines.h"
#include "record/names.h"
#include "tiers/tier.h"

/* A number that a line may lack, and for which 0 is a value. */
struct optional {
    int64_t value;
    bool is_set;
};

#define OPTIONAL(number) ((struct optional){(number), true})

/* A writer sets `items` or `array`; the parser sets `array`. With neither, the line has no such list. */
struct text_list {
    const char *const *items;
    json_object *array;
    size_t count;
};

/* Returns a list that borrows the items. It is written even if it is empty. */
static inline struct text_list text_list_of(char *const *items, size_t count) {
    static const char *const none[1];

    return (struct text_list){.items = count ? (const char *const *)items : none, .count = count};
}

/* A writer sets `spelled`, to what tags_spell returned; the parser sets `object`. */
struct entry_tags {
    const char *spelled;
    json_object *object;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): these make declarations */
#define MEMBER_TEXT const char *
#define MEMBER_NUMBER int64_t
#define MEMBER_OPTIONAL struct optional
#define MEMBER_FLAG bool
#define MEMBER_TEXTS struct text_list
#define MEMBER_TAGS struct entry_tags
#define MEMBER_TYPE enum entry_type
#define MEMBER_TIER enum tier
#define MEMBER_ACTION enum action
#define MEMBER_VERDICT enum verdict
#define AS_MEMBER(kind, member, spelling) MEMBER_##kind member;
#define AS_KEY(kind, member, spelling) KEY(member),
#define AS_SPELLING(kind, member, spelling) spelling,
/* NOLINTEND(bugprone-macro-parentheses) */

/* It borrows all its texts. What a parsed line lacks, or has in another form, is zero; but a tier is TIER_NONE. */
struct entry { /* NOLINT(clang-analyzer-optin.performance.Padding): the members are in the order of the table */
    ENTRY_KEYS(AS_MEMBER)
    const struct fields *identity; /* for the writer: an agent's names, as entry_write_identity spelled them once */
    json_object *json;             /* from the parser: the whole line, with what this release does not know */
};

#define KEY(member) ENTRY_KEY_##member

enum entry_key {
    ENTRY_KEYS(AS_KEY) ENTRY_KEY_COUNT
};

/* Inline, so that the spelling of a constant key is a constant. */
static inline const char *entry_key_name(enum entry_key key) {
    static const char *const spellings[] = {ENTRY_KEYS(AS_SPELLING)};

    return spellings[key];
}

/* Appends the keys of the entry's type, in their order. Those up to `node` are the recorder's to write. */
void entry_write(const struct entry *entry, struct fields *fields);

/* Each appends one part alone: an agent's names with its policy, or what a request asked for. */
void entry_write_identity(const struct entry *entry, struct fields *fields);
void entry_write_request(const struct entry *entry, struct fields *fields);

/* Returns an entry that borrows from `json`, which may be NULL or no object. */
struct entry entry_of(json_object *json);

/* Returns an entry that owns its `json` until entry_release. That is NULL if the line is no JSON object. */
struct entry entry_parse(struct line line);
void entry_release(struct entry *entry);
#define scoped_entry cleanup(entry_release) struct entry

/* Returns a parsed line's value as it stands there, in whatever form, or NULL. It is borrowed. */
static inline json_object *entry_value(const struct entry *entry, enum entry_key key) {
    return json_object_object_get(entry->json, entry_key_name(key));
}

/* Returns the same as text, or "". So a name that this release does not know can still be shown. */
static inline const char *entry_shown(const struct entry *entry, enum entry_key key) {
    return json_object_get_string(entry_value(entry, key)) ?: "";
}

/* Returns a borrowed item, or NULL for JSON's null. */
static inline const char *text_list_at(const struct text_list *list, size_t index) {
    return list->items ? list->items[index] : json_object_get_string(json_object_array_get_idx(list->array, index));
}

/* Returns whether both are there, and equal. */
static inline bool text_is(const char *text, const char *other) {
    return text && other && text_equal(text, other);
}

static inline bool entry_is(const struct entry *entry, enum entry_type type, const char *event) {
    return entry->type == type && text_is(entry->event, event);
}

/* Returns the wall time of the segment's first line, or 0 if it has none. */
uint64_t entry_first_time(int directory_fd, uint64_t segment);
