/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "match.h"
#include "agentmon/limits.h"
#include "portable.h"

#ifdef __bpf__
#include "maps.h"
#define rule_find(key) ((const struct rule_node *)bpf_map_lookup_elem(&rules, key))
#else
const struct rule_node *rule_find(const struct rule_key *key);
#endif

static __always_inline void cursor_move(struct cursor *cursor, const struct rule_node *node) {
    cursor->grant &= ~GRANT_LOCAL;
    cursor->node = 0;
    cursor->prefixes = 0;
    cursor->pattern = cursor->alike = 0;
    if (node) {
        cursor->lifted |= rule_extras(node)->lifts;
        cursor->grant = (cursor->grant | node->grant) & ~cursor->lifted;
        cursor->pattern = rule_extras(node)->pattern;
        cursor->alike = rule_extras(node)->alike;
        cursor->node = node->id;
        cursor->prefixes = (__u32)node->lengths[0];
    }
}

SUBPROGRAM int match_root(struct cursor *cursor, __u64 ruleset, enum rule_step root) {
    struct rule_key key = {.ruleset = ruleset, .step = root};

    if (!cursor)
        return 0;
    *cursor = (struct cursor){.ruleset = ruleset};
    cursor_move(cursor, rule_find(&key));
    return 0;
}

struct prefix_search {
    struct rule_key key;
    __u32 lengths;
    __u32 grant;
};

/* Goes from the longest prefix to the shortest, clearing one more byte each time. */
static long match_prefix(__u32 index, struct prefix_search *search) {
    __u64 length = RULE_STEP_BYTES - 1 - index;

    keep_bounds(length);
    if (length >= RULE_STEP_BYTES)
        return 1;
    search->key.bytes[length] = 0;
    search->key.length = length;
    const struct rule_node *node = (search->lengths >> length) & 1 ? rule_find(&search->key) : 0;
    if (node)
        search->grant |= node->grant;
    return 0;
}

/* Takes the first RULE_STEP_BYTES of the text, or its end. `key` is left as that step's. */
static __always_inline void take_part(struct cursor *cursor, struct rule_key *key, __u64 text, __u64 size) {
    *key = (struct rule_key){.ruleset = cursor->ruleset, .parent = cursor->node};
    keep_bounds(size);
    if (size > RULE_STEP_BYTES)
        size = RULE_STEP_BYTES;
    key->step = size == RULE_STEP_BYTES ? RULE_TEXT_PART : RULE_TEXT_END;
    key->length = size;
    read_kernel(key->bytes, size, text);
    cursor_move(cursor, rule_find(key));
}

/* Apart, so that the verifier does not check it once for each part. */
SUBPROGRAM int match_part(struct cursor *cursor, __u64 text, __u32 length) {
    if (!cursor)
        return 0;
    if (!cursor->node) {
        cursor_move(cursor, 0);
        return 0;
    }
    struct prefix_search search = {.lengths = cursor->prefixes};

    take_part(cursor, &search.key, text, length);
    if (search.lengths) {
        search.key.step = RULE_TEXT_PREFIX;
        bounded_loop(RULE_STEP_BYTES, match_prefix, &search);
        cursor->grant |= search.grant;
    }
    return length >= RULE_STEP_BYTES;
}

/* Inline, since a host name is matched deep in the stack. */
static __always_inline void take_label(struct cursor *cursor, struct rule_key *key, __u64 text, __u32 length) {
    for (__u32 at = 0; at <= MAX_LABEL_BYTES && cursor->node; at += RULE_STEP_BYTES) {
        take_part(cursor, key, text + at, length - at);
        if (key->step == RULE_TEXT_END)
            return;
    }
    cursor_move(cursor, 0);
}

SUBPROGRAM int begins_as_volume_stamp(__u64 text) {
    char start[VOLUME_STAMP_BYTES] = {0};

    read_kernel(start, sizeof(start), text);
    return is_volume_stamp(start);
}

struct pattern_walk {
    struct rule_key key; /* its parent is the state */
    __u64 text;
    __u64 word; /* of the text: a call of the helper costs as much for a byte as for a word */
    __u32 edges;
    __u16 length;
    __u16 stays;
};

static __always_inline const struct rule_node *find_edge(struct rule_key *key, enum rule_step step, __u8 byte) {
    key->step = step;
    key->length = step == RULE_BYTE ? 8 : 0;
    key->bytes[0] = byte;
    return rule_find(key);
}

static long take_byte(__u32 at, struct pattern_walk *walk) {
    if (at % sizeof(walk->word) == 0) {
        __u64 size = walk->length - at;

        keep_bounds(size);
        if (size > sizeof(walk->word))
            size = sizeof(walk->word);
        read_kernel(&walk->word, size, walk->text + at);
    }
    __u8 byte = walk->word >> 8 * (at % sizeof(walk->word));
    const struct rule_node *edge = walk->edges & BYTE_BIT(byte) ? find_edge(&walk->key, RULE_BYTE, byte) : 0;

    if (!edge && walk->stays)
        return 0;
    if (!edge)
        edge = find_edge(&walk->key, RULE_OTHER_BYTE, 0);
    if (!edge) {
        walk->key.parent = 0;
        return 1;
    }
    walk->key.parent = edge->id;
    walk->edges = rule_extras(edge)->edges;
    walk->stays = rule_extras(edge)->stays;
    /* The rest of the name cannot matter. */
    if (walk->stays && !walk->edges)
        return 1;
    return 0;
}

SUBPROGRAM int match_pattern(struct cursor *cursor, __u32 pattern, __u64 text, __u32 length) {
    if (!cursor)
        return 0;
    struct pattern_walk walk = {
        .key = {.ruleset = cursor->ruleset, .parent = pattern},
        .text = text,
        .edges = ~0U,
        .length = length,
    };

    if (pattern)
        bounded_loop(length, take_byte, &walk);
    cursor_move(cursor, walk.key.parent ? find_edge(&walk.key, RULE_BYTE, '/') : 0);
    return 0;
}

SUBPROGRAM int match_component(struct cursor *cursor, __u64 text, __u32 length) {
    if (!cursor || (length >= VOLUME_STAMP_BYTES && begins_as_volume_stamp(text)))
        return 0;
    __u32 pattern = cursor->pattern;

    if (cursor->node != pattern && length <= MAX_COMPONENT_BYTES) {
        for (__u32 at = 0; at <= MAX_COMPONENT_BYTES && match_part(cursor, text + at, length - at);)
            at += RULE_STEP_BYTES;
        if (cursor->node || !pattern)
            return 0;
    }
    return match_pattern(cursor, pattern, text, length);
}

static __always_inline __u32 class_of(struct rule_key *key, __u32 pattern) {
    key->parent = pattern;
    const struct rule_node *class = rule_find(key);

    return class ? class->id : PATTERN_ID;
}

SUBPROGRAM int match_move(__u64 ruleset, __u32 from, __u32 to) {
    struct rule_key key = {.ruleset = ruleset, .step = RULE_CLASS};

    if (from == to)
        return 1;
    __u32 to_class = class_of(&key, to);
    key.parent = class_of(&key, from);
    key.step = RULE_MOVE;
    key.length = 8 * sizeof(to_class);
    __builtin_memcpy(key.bytes, &to_class, sizeof(to_class));
    return key.parent == to_class || rule_find(&key);
}

struct port_search {
    struct rule_key key;
    __u32 lengths;
    __u32 grant;
    __u32 port;
};

static long match_port_block(__u32 turn __attribute__((unused)), struct port_search *search) {
    if (!search->lengths)
        return 1;
    __u32 bits = lowest_bit(search->lengths), block = search->port & (0xffff0000U >> bits);

    search->lengths &= search->lengths - 1;
    search->key.length = bits;
    search->key.bytes[0] = block >> 8;
    search->key.bytes[1] = block;
    const struct rule_node *node = rule_find(&search->key);
    if (node)
        search->grant |= node->grant;
    return 0;
}

static __always_inline __u32 search_ports(struct port_search *search, const struct endpoint *endpoint) {
    search->key.step = endpoint->protocol == PROTOCOL_UDP ? RULE_UDP_PORTS : RULE_TCP_PORTS;
    search->port = endpoint->port;
    bounded_loop(17, match_port_block, search);
    return search->grant;
}

SUBPROGRAM __u32 match_port(__u64 ruleset, __u32 parent, __u32 lengths, const struct endpoint *endpoint) {
    struct port_search search = {.key = {.ruleset = ruleset, .parent = parent}, .lengths = lengths};

    return endpoint ? search_ports(&search, endpoint) : 0;
}

struct network_search {
    struct rule_key key;
    const struct rule_node *root;
    const struct endpoint *endpoint;
    __u32 grant;
};

/* Sets a word of the key to the first `bits` bits of `word`, which is in network order. */
static __always_inline void put_address_word(struct rule_key *key, int index, __u32 word, int bits) {
    __u32 mask = bits <= 0 ? 0 : bits >= 32 ? ~0U : ~(~0U >> bits);
    const __u8 *bytes = (const __u8 *)&word;

    for (int i = 0; i < 4; i++)
        key->bytes[4 * index + i] = bytes[i] & (mask >> (24 - 8 * i));
}

SUBPROGRAM int name_network(struct rule_key *key, const struct endpoint *endpoint, int bits) {
    if (!key || !endpoint)
        return 0;
    key->length = bits;
    if (endpoint_is_ipv4(endpoint)) {
        put_address_word(key, 0, endpoint->address[3], bits);
        return 0;
    }
    put_address_word(key, 0, endpoint->address[0], bits);
    put_address_word(key, 1, endpoint->address[1], bits - 32);
    put_address_word(key, 2, endpoint->address[2], bits - 64);
    put_address_word(key, 3, endpoint->address[3], bits - 96);
    return 0;
}

/* Tries the shortest length from `key.length` on that some rule has. */
static long match_network(__u32 turn __attribute__((unused)), struct network_search *search) {
    __u64 from = search->key.length;

    keep_bounds(from);
    if (from > 128)
        return 1;
    __u64 lengths = search->root->lengths[from / 64] >> (from % 64);
    if (!lengths) {
        search->key.length = (from | 63) + 1;
        return 0;
    }
    name_network(&search->key, search->endpoint, from + lowest_bit(lengths));
    const struct rule_node *node = rule_find(&search->key);
    if (node)
        search->grant |= match_port(search->key.ruleset, node->id, (__u32)node->lengths[0], search->endpoint);
    search->key.length++;
    return 0;
}

SUBPROGRAM __u32 match_endpoint(__u64 ruleset, const struct endpoint *endpoint) {
    if (!endpoint)
        return 0;
    int ipv4 = endpoint_is_ipv4(endpoint);
    struct network_search search = {
        .key = {.ruleset = ruleset, .step = ipv4 ? RULE_ROOT_IPV4 : RULE_ROOT_IPV6},
        .endpoint = endpoint,
    };

    search.root = rule_find(&search.key);
    if (!search.root)
        return 0;
    search.key.parent = search.root->id;
    search.key.step = RULE_NETWORK;
    bounded_loop(129, match_network, &search);
    return search.grant;
}

SUBPROGRAM __u32 match_listen(__u64 ruleset, const struct endpoint *local) {
    struct cursor cursor = {0};

    match_root(&cursor, ruleset, RULE_ROOT_LISTEN);
    return cursor.node ? match_port(ruleset, cursor.node, cursor.prefixes, local) : 0;
}

SUBPROGRAM __u32 match_abstract(__u64 ruleset, __u64 text, __u32 length) {
    struct cursor cursor = {0};

    match_root(&cursor, ruleset, RULE_ROOT_ABSTRACT);
    match_component(&cursor, text, length);
    return cursor.grant;
}

static __always_inline const struct rule_node *wildcard_below(const struct cursor *cursor, struct rule_key *key) {
    *key = (struct rule_key){.ruleset = cursor->ruleset, .parent = cursor->node, .step = RULE_ANY_BELOW};
    return rule_find(key);
}

/* For positions in falling order, beginning with the last but one. */
static __always_inline char byte_at(struct name_walk *walk, __u32 position) {
    __u64 within = position % sizeof(walk->piece);

    if (within == sizeof(walk->piece) - 1 || position + 2 == walk->length)
        read_kernel(&walk->piece, within + 1, walk->text + position - within);
    return walk->piece >> 8 * within;
}

/* Reads backwards, and takes a step at the start of each label. */
static long walk_name(__u32 index, struct name_match **state) {
    struct name_match *match = *state;
    struct name_walk *walk = &match->walk;
    __u32 start = walk->length - 1 - index;
    struct rule_key key;

    if (start > 0 && byte_at(walk, start - 1) != '.')
        return 0;

    const struct rule_node *wildcard = walk->cursor.grant & GRANT_WILDCARD ? wildcard_below(&walk->cursor, &key) : 0;
    if (wildcard) {
        match->rule = wildcard->id;
        match->grant = wildcard->grant;
    }
    walk->cursor.grant = 0;
    take_label(&walk->cursor, &key, walk->text + start, walk->end - start);
    walk->end = start - 1;
    match->passed |= walk->cursor.grant;
    if (start > 0 && (walk->cursor.grant & GRANT_SUFFIX))
        match->stems = match->stems << 8 | (start - 1);
    if (start == 0 && (walk->cursor.node & NAME_RULE)) {
        match->rule = walk->cursor.node;
        match->grant = walk->cursor.grant;
    }
    return !walk->cursor.node;
}

SUBPROGRAM int match_name(struct name_match *match, __u64 ruleset, __u64 text, __u32 length) {
    if (!match)
        return 0;
    match->rule = match->grant = match->passed = match->stems = 0;
    match->walk.text = text;
    match->walk.length = match->walk.end = length;
    match_root(&match->walk.cursor, ruleset, RULE_ROOT_NAMES);
    bounded_loop(length, walk_name, &match);
    return 0;
}

SUBPROGRAM __u32 match_name_port(__u64 ruleset, __u32 rule, const struct endpoint *endpoint) {
    struct port_search search = {.key = {.ruleset = ruleset, .parent = rule, .step = RULE_SELF}};
    const struct rule_node *node = rule_find(&search.key);

    if (!node || !endpoint)
        return 0;
    search.lengths = node->lengths[0];
    return search_ports(&search, endpoint);
}
