/*
 * The patterns of one anchor and one list make a trie, in which equal branches are one node. That keeps a state small
 * however many patterns there are, and lets two patterns that end alike count as one from there on.
 */

#include "policy/automaton.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "policy/numbering.h"

#define MAX_WORK 30000000 /* about a second */
#define WORK_OF_A_STATE 16

/* A token is a byte, or one of these. A slash follows each component, and 0 the pattern. */
enum {
    ANY_TEXT = 256,
    ANY_COMPONENTS
};

/* The words of a node. Pairs of a token and a node follow, in the order of the tokens. */
enum {
    ROLE,
    WILDCARD_BEFORE,
    ACCEPTS,
    EDGES
};

/* A role is 0 for the patterns that allow. Otherwise it is a mark, with this bit for that mark's exceptions. */
#define EXCEPTS (1U << 28)

/* A place is twice a node's number. This bit means: within a component that the `**` before the node passes over. */
#define PASSING 1U

struct automaton {
    struct numbering nodes, states;
    __u32 *starts; /* the state of each anchor */
    size_t work;
};

static __u16 *tokenize(const struct path *path) {
    const char *start = strrchr(path->text, '/') + 1;
    cleanup(freep) char *rest = format("*%s/", path->rest);
    __u16 *tokens = must(calloc(strlen(start) + strlen(rest) + 1, sizeof(*tokens))), *end = tokens;

    while (*start)
        *end++ = (__u8)*start++;
    for (const char *at = rest; *at; at++) {
        if (text_after(at, "**/")) {
            *end++ = ANY_COMPONENTS;
            at += 2;
        } else {
            *end++ = *at == '*' ? ANY_TEXT : (__u8)(*at == '\\' ? *++at : *at);
        }
    }
    return tokens;
}

void patterns_add(struct patterns *patterns, __u32 anchor, const struct path *path, __u32 grant, bool is_exception) {
    __u16 *tokens = tokenize(path);

    *array_append(patterns->all, patterns->count) = (struct pattern){anchor, grant, is_exception, tokens};
    while (*tokens++)
        patterns->token_count++;
}

void patterns_release(struct patterns *patterns) {
    for (size_t i = 0; i < patterns->count; i++)
        free(patterns->all[i].tokens);
    free(patterns->all);
}

static __u32 role_of(const struct pattern *pattern) {
    return (pattern->grant & GRANT_MARKS) | (pattern->is_exception ? EXCEPTS : 0);
}

static int compare_tries(const struct pattern *a, const struct pattern *b) {
    return (int)a->anchor - (int)b->anchor ?: (int)role_of(a) - (int)role_of(b);
}

static int compare_patterns(const void *first, const void *second) {
    const struct pattern *a = first, *b = second;
    size_t same = 0;

    while (a->tokens[same] && a->tokens[same] == b->tokens[same])
        same++;
    return compare_tries(a, b) ?: a->tokens[same] - b->tokens[same];
}

/*
 * Whether the tokens up to `depth` end in a directory that the pattern names, as `.vscode` in a rule for its tasks at
 * any depth. A link in that directory's place would show outsiders a file that the agent wrote elsewhere.
 */
static bool needs_shelter(const struct pattern *pattern, size_t depth) {
    const __u16 *end = pattern->tokens + depth;

    if (pattern->is_exception || !(pattern->grant & GRANT_NO_CHANGE) || depth < 2 || end[-1] != '/')
        return false;
    return end[-2] != ANY_TEXT || (depth > 2 && end[-3] != '/' && end[-3] != ANY_COMPONENTS);
}

/* The patterns from `first` to `end` share their first `depth` tokens. MAX_PATTERN_BYTES bounds the recursion. */
static __u32 make_node(struct automaton *automaton, const struct pattern *first, // NOLINT(*recursion)
                       const struct pattern *end, size_t depth) {
    cleanup(words_release) struct words node = {0};

    words_add(&node, role_of(first));
    words_add(&node, depth > 0 && first->tokens[depth - 1] >= ANY_TEXT ? first->tokens[depth - 1] : 0);
    words_add(&node, 0);
    for (; first < end && !first->tokens[depth]; first++)
        node.all[ACCEPTS] |= first->grant;
    if (first < end && needs_shelter(first, depth))
        node.all[ACCEPTS] |= GRANT_SHELTERS;
    for (const struct pattern *next = first; first < end; first = next) {
        while (next < end && next->tokens[depth] == first->tokens[depth])
            next++;
        words_add(&node, first->tokens[depth]);
        words_add(&node, make_node(automaton, first, next, depth + 1));
    }
    return numbering_add(&automaton->nodes, node);
}

static struct words node_at(const struct automaton *automaton, __u32 place) {
    return numbering_get(&automaton->nodes, place / 2);
}

/* Adds the node's place, and those that follow it if a wildcard matches nothing. */
static void reach(const struct automaton *automaton, struct words *places, __u32 number) { // NOLINT(*recursion)
    struct words node = node_at(automaton, 2 * number);
    size_t end = node.count;

    for (; end > EDGES && node.all[end - 2] >= ANY_TEXT; end -= 2)
        reach(automaton, places, node.all[end - 1]);
    if (end > EDGES || node.all[WILDCARD_BEFORE] || node.all[ACCEPTS])
        words_add(places, 2 * number);
}

static __u32 make_state(struct automaton *automaton, struct words *places) {
    automaton->work += WORK_OF_A_STATE + places->count;
    words_make_set(places);
    return numbering_add(&automaton->states, *places);
}

/* Adds the places of a state, but for those of the marks in `lifted`. */
static void add_places(const struct automaton *automaton, struct words *places, __u32 state, __u32 lifted) {
    struct words more = numbering_get(&automaton->states, state);

    for (size_t i = 0; i < more.count; i++)
        if (!(node_at(automaton, more.all[i]).all[ROLE] & lifted))
            words_add(places, more.all[i]);
}

struct automaton *automaton_new(struct patterns *patterns, size_t anchor_count) {
    struct automaton *automaton = allocate(struct automaton);

    automaton->starts = must(calloc(anchor_count, sizeof(*automaton->starts)));
    make_state(automaton, &(struct words){0});
    if (patterns->count)
        qsort(patterns->all, patterns->count, sizeof(*patterns->all), compare_patterns);
    for (size_t first = 0, end = 0; first < patterns->count; first = end) {
        cleanup(words_release) struct words places = {0};
        __u32 *start = &automaton->starts[patterns->all[first].anchor];

        while (end < patterns->count && compare_tries(&patterns->all[first], &patterns->all[end]) == 0)
            end++;
        add_places(automaton, &places, *start, 0);
        reach(automaton, &places, make_node(automaton, patterns->all + first, patterns->all + end, 0));
        *start = make_state(automaton, &places);
    }
    return automaton;
}

void automaton_free(struct automaton *automaton) {
    numbering_release(&automaton->nodes);
    numbering_release(&automaton->states);
    free(automaton->starts);
    free(automaton);
}

bool automaton_is_too_large(const struct automaton *automaton) {
    return automaton->work > MAX_WORK;
}

static void follow(struct automaton *automaton, __u32 state, __u8 byte, struct words *ret) {
    struct words places = numbering_get(&automaton->states, state);

    automaton->work += places.count;
    for (size_t i = 0; i < places.count; i++) {
        __u32 place = places.all[i];
        struct words node = node_at(automaton, place);

        if (byte != '/' && node.all[WILDCARD_BEFORE])
            words_add(ret, place | (node.all[WILDCARD_BEFORE] == ANY_COMPONENTS ? PASSING : 0));
        if (byte == '/' && (place & PASSING))
            reach(automaton, ret, place / 2);
        for (size_t edge = EDGES; !(place & PASSING) && edge < node.count; edge += 2)
            if (node.all[edge] == byte)
                reach(automaton, ret, node.all[edge + 1]);
    }
}

__u32 automaton_step(struct automaton *automaton, __u32 state, __u8 byte) {
    cleanup(words_release) struct words places = {0};

    if (!state)
        return 0;
    follow(automaton, state, byte, &places);
    return make_state(automaton, &places);
}

void automaton_find_bytes(const struct automaton *automaton, __u32 state, bool wanted[static 256]) {
    struct words places = numbering_get(&automaton->states, state);

    for (size_t i = 0; i < places.count; i++) {
        struct words node = node_at(automaton, places.all[i]);

        for (size_t edge = EDGES; !(places.all[i] & PASSING) && edge < node.count; edge += 2)
            if (node.all[edge] < ANY_TEXT && node.all[edge] != '/')
                wanted[node.all[edge]] = true;
    }
}

struct arrival automaton_arrive(struct automaton *automaton, __u32 state) {
    cleanup(words_release) struct words reached = {0}, going_on = {0};
    struct arrival arrival = {0};

    if (!state)
        return arrival;
    follow(automaton, state, '/', &reached);
    for (size_t i = 0; i < reached.count; i++) {
        struct words node = node_at(automaton, reached.all[i]);

        *(node.all[ROLE] & EXCEPTS ? &arrival.lifts : &arrival.grant) |= node.all[ACCEPTS];
    }
    /* A match covers all that lies below it. So only an exception can still change a mark, and nothing an exception. */
    for (size_t i = 0; i < reached.count; i++) {
        struct words node = node_at(automaton, reached.all[i]);
        __u32 role = node.all[ROLE], settled = arrival.lifts | (role & EXCEPTS ? 0 : arrival.grant & GRANT_MARKS);

        if (node.count > EDGES && !(role & settled))
            words_add(&going_on, reached.all[i]);
    }
    arrival.state = make_state(automaton, &going_on);
    return arrival;
}

__u32 automaton_enter(struct automaton *automaton, __u32 state, __u32 anchor, __u32 lifted) {
    cleanup(words_release) struct words places = {0};

    if (!state && !automaton->starts[anchor])
        return 0;
    add_places(automaton, &places, state, lifted);
    add_places(automaton, &places, automaton->starts[anchor], lifted);
    return make_state(automaton, &places);
}

/* The marks that some place of the set can still put on a file. */
static __u32 live_marks(const struct automaton *automaton, struct words places) {
    __u32 marks = 0;

    for (size_t i = 0; i < places.count; i++) {
        __u32 role = node_at(automaton, places.all[i]).all[ROLE];

        marks |= role & EXCEPTS ? 0 : role;
    }
    return marks;
}

__u32 automaton_class(struct automaton *automaton, __u32 state) {
    struct words places = numbering_get(&automaton->states, state);
    cleanup(words_release) struct words kept = {0};
    __u32 marks = live_marks(automaton, places);

    for (size_t i = 0; i < places.count; i++)
        if (node_at(automaton, places.all[i]).all[ROLE] & marks)
            words_add(&kept, places.all[i]);
    return make_state(automaton, &kept);
}

/* Whether `in` lacks a place of `set` that is a pattern of one of `marks`, or an exception to one of `excepted`. */
static bool lacks(const struct automaton *automaton, struct words in, struct words set, __u32 marks, __u32 excepted) {
    for (size_t i = 0; i < set.count; i++) {
        __u32 role = node_at(automaton, set.all[i]).all[ROLE];

        if ((role & (role & EXCEPTS ? excepted : marks)) && !words_has(in, set.all[i]))
            return true;
    }
    return false;
}

/*
 * No file may lose a mark. Nor may one gain a mark that refuses changes: the agent would write it elsewhere, and move
 * its directory into place.
 */
bool automaton_allows_move(struct automaton *automaton, __u32 from, __u32 to) {
    struct words old = numbering_get(&automaton->states, from), new = numbering_get(&automaton->states, to);
    const __u32 against_changes = GRANT_NO_CHANGE | GRANT_WITHHELD_CHANGES;

    automaton->work += 1 + old.count + new.count;
    return !lacks(automaton, new, old, GRANT_MARKS, against_changes) &&
           !lacks(automaton, old, new, against_changes, live_marks(automaton, old));
}
