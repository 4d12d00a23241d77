#include "policy/path_tree.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "policy/numbering.h"

static void add_path(struct tree *tree, const struct path *path, __u32 grant, bool is_exception) {
    struct rule_node *node = tree_add_root(tree, RULE_ROOT_PATHS);
    const char *self = path_within(path->text, "/proc/self") ? path->text + strlen("/proc/") : NULL;
    const char *end = path->is_prefix ? strrchr(path->text, '/') : path->text + strlen(path->text);
    __u32 shelters = grant & (GRANT_MARKS | GRANT_OWN_COPY) ? GRANT_SHELTERS : 0;
    size_t length;

    for (const char *name = path->text + 1; name < end; name += length + 1) {
        length = strcspn(name, "/");
        if (length >= VOLUME_STAMP_BYTES && is_volume_stamp(name))
            continue;
        node->grant |= shelters | (name == self ? GRANT_PROC_SELF : 0);
        node = tree_add_text(tree, node, name, length, false);
    }
    if (path->is_prefix) {
        node->grant |= shelters;
        patterns_add(&tree->patterns, node->id, path, grant, is_exception);
    } else if (is_exception) {
        rule_extras(node)->lifts |= grant;
    } else {
        node->grant |= grant;
    }
}

void tree_add_path(struct tree *tree, const struct path *path, __u32 grant) {
    add_path(tree, path, grant, false);
}

void tree_add_exception(struct tree *tree, const struct path *path, __u32 mark) {
    add_path(tree, path, mark, true);
}

/* What is known of one of the automaton's states. */
struct state {
    bool is_queued, has_class, is_class, is_described;
    __u32 edges, stays; /* as in rule_step_extras */
};

struct building {
    struct tree *tree;
    struct automaton *automaton;
    struct state *states;
    size_t state_count;
    struct words queue, classes;
};

static void building_release(struct building *building) {
    automaton_free(building->automaton);
    free(building->states);
    words_release(&building->queue);
    words_release(&building->classes);
}

static bool is_too_large(const struct building *building) {
    return building->tree->count > MAX_RULE_NODES || automaton_is_too_large(building->automaton);
}

/* The pointer holds until the next call. */
static struct state *state_at(struct building *building, __u32 state) {
    while (building->state_count <= state)
        array_append(building->states, building->state_count);
    return &building->states[state];
}

/* The state's id in the kernel. Its edges will be added. */
static __u32 need_state(struct building *building, __u32 state) {
    if (state && !take_value(state_at(building, state)->is_queued, true))
        words_add(&building->queue, state);
    return state ? PATTERN_ID | state : 0;
}

static struct rule_node *add_below(struct building *building, __u32 state, enum rule_step step, const void *bytes,
                                   unsigned bits) {
    return tree_add_node(building->tree, &(struct rule_node){.id = PATTERN_ID | state}, step, bytes, bits);
}

/* As need_state, for a state in which a component begins: a directory can be moved from there. */
static __u32 need_directory_state(struct building *building, __u32 state) {
    if (!state || take_value(state_at(building, state)->has_class, true))
        return need_state(building, state);

    __u32 class = automaton_class(building->automaton, state);
    if (class)
        add_below(building, state, RULE_CLASS, "", 0)->id = PATTERN_ID | class;
    if (class && !take_value(state_at(building, class)->is_class, true))
        words_add(&building->classes, class);
    return need_state(building, state);
}

/* The pointer holds until the next call. */
static const struct state *describe(struct building *building, __u32 number) {
    struct state *state = state_at(building, number);
    bool wanted[256] = {0};

    if (take_value(state->is_described, true))
        return state;
    automaton_find_bytes(building->automaton, number, wanted);
    for (unsigned byte = 0; byte < COUNT_OF(wanted); byte++)
        state->edges |= wanted[byte] ? BYTE_BIT(byte) : 0;
    state->stays = automaton_step(building->automaton, number, OTHER_BYTE) == number;
    return state;
}

/* Fills in the node at the end of a component. A volume's stamp begins with a dot, and is like no other name. */
static void set_arrival(struct building *building, struct rule_node *node, struct arrival arrival) {
    const struct state *other = describe(building, automaton_step(building->automaton, arrival.state, OTHER_BYTE));

    if (other->stays && !other->edges)
        rule_extras(node)->alike = ~(describe(building, arrival.state)->edges | BYTE_BIT('.'));
    node->grant |= arrival.grant;
    rule_extras(node)->lifts = arrival.lifts;
    rule_extras(node)->pattern = need_directory_state(building, arrival.state);
}

/* Runs the automaton along each path of the tree. A parent was added before its children. */
static void match_tree(struct building *building) {
    struct proxied_request {
        bool is_path;
        __u32 state, lifted;
    };
    size_t count = building->tree->count;
    cleanup(freep) struct proxied_request *passed = must(calloc(count + 1, sizeof(*passed)));

    for (size_t i = 0; i < count && !is_too_large(building); i++) {
        struct rule_entry *entry = building->tree->items[i].entry;
        struct rule_node *node = &entry->node;

        if (entry->key.step != RULE_ROOT_PATHS && (entry->key.parent > count || !passed[entry->key.parent].is_path))
            continue;
        struct proxied_request *here = &passed[node->id];
        *here = passed[entry->key.parent];
        here->is_path = true;
        if (entry->key.parent)
            rule_extras(&building->tree->items[entry->key.parent - 1].entry->node)->alike &=
                ~BYTE_BIT(entry->key.bytes[0]);
        for (unsigned at = 0; at < entry->key.length; at++)
            here->state = automaton_step(building->automaton, here->state, entry->key.bytes[at]);
        if (entry->key.step == RULE_TEXT_PART)
            continue;

        struct arrival arrival = automaton_arrive(building->automaton, here->state);
        here->lifted |= arrival.lifts | rule_extras(node)->lifts;
        here->state = automaton_enter(building->automaton, arrival.state, node->id, here->lifted);
        set_arrival(building, node, (struct arrival){here->state, arrival.grant, here->lifted});
    }
}

static void add_edge(struct building *building, __u32 from, __u8 byte, __u32 to) {
    struct rule_node *edge = add_below(building, from, byte ? RULE_BYTE : RULE_OTHER_BYTE, &byte, byte ? 8 : 0);
    const struct state *target = describe(building, to);

    rule_extras(edge)->edges = target->edges;
    rule_extras(edge)->stays = target->stays;
    edge->id = need_state(building, to);
}

static void add_edges(struct building *building, __u32 state) {
    __u32 otherwise = automaton_step(building->automaton, state, OTHER_BYTE);
    struct arrival arrival = automaton_arrive(building->automaton, state);
    bool wanted[256] = {0};

    if (otherwise)
        add_edge(building, state, OTHER_BYTE, otherwise);
    automaton_find_bytes(building->automaton, state, wanted);
    for (unsigned byte = 0; byte < COUNT_OF(wanted); byte++) {
        __u32 next = wanted[byte] ? automaton_step(building->automaton, state, byte) : otherwise;

        if (next != otherwise)
            add_edge(building, state, byte, next);
    }
    if (!arrival.state && !arrival.grant && !arrival.lifts)
        return;
    struct rule_node *end = add_below(building, state, RULE_BYTE, "/", 8);
    set_arrival(building, end, arrival);
    end->id = rule_extras(end)->pattern;
}

/* A move to where no mark can match is never allowed from another class, so that one is only a source. */
static void add_moves(struct building *building) {
    for (size_t i = 0; i <= building->classes.count && !is_too_large(building); i++) {
        __u32 from = i < building->classes.count ? building->classes.all[i] : 0;

        for (size_t j = 0; j < building->classes.count; j++) {
            __u32 to = building->classes.all[j];

            if (from != to && automaton_allows_move(building->automaton, from, to))
                add_below(building, from, RULE_MOVE, &(__u32){PATTERN_ID | to}, 32);
        }
    }
}

int tree_finish(struct tree *tree, struct ruleset *ret, struct problem *problem) {
    cleanup(building_release) struct building building = {tree, automaton_new(&tree->patterns, tree->count + 1),
                                                          .states = NULL};

    match_tree(&building);
    for (size_t i = 0; i < building.queue.count && !is_too_large(&building); i++)
        add_edges(&building, building.queue.all[i]);
    add_moves(&building);
    if (is_too_large(&building))
        return problem_at(problem, NOWHERE,
                          "the patterns can overlap in too many ways for the kernel's %d entries; use fewer that have "
                          "several wildcards",
                          MAX_RULE_NODES);
    *ret = (struct ruleset){tree_export(tree), tree->count};
    return 0;
}
