#include "record/selection.h"

#include <uthash.h>

#include "base/clock.h"
#include "base/memory.h"
#include "record/prefilter.h"

#define LEAD_UP (10 * MINUTE) /* the refusals that add up to a swarm or a storm come before it */
#define MAX_KEY_BYTES 1024
/* On each side of an incident: enough for the start and the end of the run that raised it. */
#define NEAR_RUN_LINES 10

/* The time at which an incident was opened. */
struct opening {
    uint64_t time;
    uint64_t run_lines[2]; /* before it and after it; counted anew by each cut */
};

/* An agent of an open incident, or the incident itself. */
struct owner {
    char *key;
    struct opening *openings;
    size_t opening_count;
    uint64_t lines, bytes; /* counted anew by each cut */
    UT_hash_handle hh;
};

/* An owner's lines are kept in this order. */
enum rank {
    RANK_RUN,    /* starts, ends and learning, of which only a few near each incident keep this rank */
    RANK_SIGNAL, /* also incidents and changes of tier */
    RANK_OTHER
};

struct candidate {
    struct owner *owner;
    enum rank rank;
    uint64_t seq, distance; /* from the nearest opening */
    uint64_t *run_lines;    /* that opening's count, on this line's side */
    uint64_t depth;         /* the bytes of its owner's lines, up to and with this one */
    bool is_essential;
    char *text;
    size_t size;
};

struct line_selection {
    struct owner *owners;
    struct candidate *candidates;
    size_t count;
    uint64_t room, bytes, last_seq, lost;
};

struct line_selection *selection_new(uint64_t room) {
    struct line_selection *selection = allocate(struct line_selection);

    selection->room = room;
    return selection;
}

void selection_free(struct line_selection *selection) {
    struct owner *owner = selection->owners;

    HASH_CLEAR(hh, selection->owners);
    while (owner) {
        free(owner->key);
        free(owner->openings);
        free(take_value(owner, owner->hh.next));
    }
    for (size_t i = 0; i < selection->count; i++)
        free(selection->candidates[i].text);
    free(selection->candidates);
    free(selection);
}

/* Each name ends at a quotation mark or a NUL, so it may lie within a line. No name holds anything that JSON escapes.
 */
static void make_key(char key[static MAX_KEY_BYTES], const char *workspace, char kind, const char *name) {
    snprintf(key, MAX_KEY_BYTES, "%.*s%c%.*s", (int)strcspn(workspace, "\"\n"), workspace, kind,
             (int)strcspn(name, "\"\n"), name);
}

static struct owner *find(const struct line_selection *selection, const char *workspace, char kind, const char *name) {
    char key[MAX_KEY_BYTES];
    struct owner *owner;

    if (!workspace || !name)
        return NULL;
    make_key(key, workspace, kind, name);
    HASH_FIND_STR(selection->owners, key, owner);
    return owner;
}

static void want(struct line_selection *selection, const char *workspace, char kind, const char *name,
                 uint64_t opened_at) {
    struct owner *owner = find(selection, workspace, kind, name);
    char key[MAX_KEY_BYTES];

    if (!owner) {
        make_key(key, workspace, kind, name);
        owner = allocate(struct owner);
        owner->key = text_copy(key);
        HASH_ADD_KEYPTR(hh, selection->owners, owner->key, strlen(key), owner);
    }
    *array_append(owner->openings, owner->opening_count) = (struct opening){.time = opened_at};
}

void selection_want_incident(struct line_selection *selection, const char *workspace, const char *id,
                             uint64_t opened_at) {
    want(selection, workspace, '#', id, opened_at);
}

void selection_want_agent(struct line_selection *selection, const char *workspace, const char *agent,
                          uint64_t opened_at) {
    want(selection, workspace, '/', agent, opened_at);
}

bool selection_wants_any(const struct line_selection *selection) {
    return selection->owners != NULL;
}

static int compare(uint64_t left, uint64_t right) {
    return (left > right) - (left < right);
}

static int by_seq(const void *a, const void *b) {
    return compare(((const struct candidate *)a)->seq, ((const struct candidate *)b)->seq);
}

static int by_worth(const void *a, const void *b) {
    const struct candidate *left = a, *right = b;

    return compare(left->rank, right->rank) ?: compare(left->distance, right->distance) ?: by_seq(a, b);
}

static int by_depth(const void *a, const void *b) {
    return compare(((const struct candidate *)a)->depth, ((const struct candidate *)b)->depth) ?: by_seq(a, b);
}

/* A name can have any number of runs. Those far from its incidents must not push out the incidents' own lines. */
static void rank_far_runs_last(struct line_selection *selection) {
    struct candidate *end = selection->candidates + selection->count;

    qsort(selection->candidates, selection->count, sizeof(struct candidate), by_worth);
    for (struct candidate *each = selection->candidates; each < end; each++)
        *each->run_lines = 0;
    for (struct candidate *each = selection->candidates; each < end; each++)
        if (each->rank == RANK_RUN && ++*each->run_lines > NEAR_RUN_LINES)
            each->rank = RANK_OTHER;
}

static void cut_to_room(struct line_selection *selection) {
    if (selection->bytes <= selection->room)
        return;
    for (struct owner *owner = selection->owners; owner; owner = owner->hh.next)
        owner->lines = owner->bytes = 0;
    rank_far_runs_last(selection);
    qsort(selection->candidates, selection->count, sizeof(struct candidate), by_worth);
    for (struct candidate *each = selection->candidates; each < selection->candidates + selection->count; each++) {
        each->depth = each->owner->bytes += each->size;
        each->is_essential = ++each->owner->lines <= ESSENTIAL_LINES;
    }
    qsort(selection->candidates, selection->count, sizeof(struct candidate), by_depth);
    while (selection->bytes > selection->room) {
        struct candidate *last = &selection->candidates[--selection->count];

        selection->bytes -= last->size;
        selection->lost += last->is_essential;
        free(take_ptr(last->text));
    }
    qsort(selection->candidates, selection->count, sizeof(struct candidate), by_seq);
}

static struct owner *owner_of(const struct line_selection *selection, struct line line) {
    const char *workspace = prefilter_text(line, KEY(workspace));

    if (prefilter_type(line) == ENTRY_INCIDENT)
        return find(selection, workspace, '#', prefilter_text(line, KEY(id)));
    return find(selection, workspace, '/', prefilter_text(line, KEY(agent)));
}

static enum rank rank_of(struct line line) {
    enum entry_type type = prefilter_type(line);

    if (type == ENTRY_AGENT || type == ENTRY_LEARN)
        return RANK_RUN;
    if (type == ENTRY_INCIDENT || type == ENTRY_TIER)
        return RANK_SIGNAL;
    return prefilter_after(line, "\"signal\":true") ? RANK_SIGNAL : RANK_OTHER;
}

static uint64_t time_of(struct line line) {
    char text[TIME_TEXT_SIZE] = "";
    uint64_t time;

    memcpy(text, prefilter_time(line), TIME_TEXT_SIZE - 1);
    return time_parse(text, &time) < 0 ? 0 : time;
}

static uint64_t distance_to(const struct opening *opening, uint64_t time) {
    return time > opening->time ? time - opening->time : opening->time - time;
}

static struct opening *nearest_opening(const struct owner *owner, uint64_t time) {
    struct opening *nearest = owner->openings;

    for (size_t i = 1; i < owner->opening_count; i++)
        if (distance_to(&owner->openings[i], time) < distance_to(nearest, time))
            nearest = &owner->openings[i];
    return nearest;
}

static bool precedes_every_incident(const struct owner *owner, uint64_t time) {
    for (size_t i = 0; i < owner->opening_count; i++)
        if (time + LEAD_UP >= owner->openings[i].time)
            return false;
    return true;
}

bool selection_offer(struct line_selection *selection, struct line line) {
    uint64_t seq = prefilter_seq(line);
    struct owner *owner = seq > selection->last_seq ? owner_of(selection, line) : NULL;

    if (!owner)
        return false;
    uint64_t time = time_of(line);
    enum rank rank = rank_of(line);
    if (rank == RANK_OTHER && precedes_every_incident(owner, time))
        return false;
    struct opening *opening = nearest_opening(owner, time);
    *array_append(selection->candidates, selection->count) = (struct candidate){
        .owner = owner,
        .rank = rank,
        .seq = seq,
        .distance = distance_to(opening, time),
        .run_lines = &opening->run_lines[time > opening->time],
        .text = memcpy(must(malloc(line.size)), line.text, line.size),
        .size = line.size,
    };
    selection->last_seq = seq;
    selection->bytes += line.size;
    if (selection->bytes > 2 * selection->room)
        cut_to_room(selection);
    return true;
}

uint64_t selection_take(struct line_selection *selection, struct fields *text) {
    cut_to_room(selection);
    for (size_t i = 0; i < selection->count; i++)
        fields_append(text, selection->candidates[i].text, selection->candidates[i].size);
    return selection->count;
}

uint64_t selection_lost(const struct line_selection *selection) {
    return selection->lost;
}
