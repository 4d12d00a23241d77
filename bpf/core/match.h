/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Walks a compiled policy. Touches nothing but the rule map, so the unit tests run this same code natively. */

#include "agentmon/endpoint.h"
#include "agentmon/rules.h"

struct cursor {
    __u64 ruleset;
    __u32 node;     /* 0 once no rule lies further down */
    __u32 grant;    /* all that was passed, plus the GRANT_LOCAL bits of `node` */
    __u32 prefixes; /* the low word of the node's `lengths` */
    __u32 pattern;  /* the automaton's state, or 0. Once the path has left the tree, `node` is the same */
    __u32 alike;    /* as in rule_step_extras */
    __u32 lifted;   /* all that exceptions on the way have taken from the grant */
};

/* Whether a rename just below could change a verdict: a pattern can match there, or the agent can write there. */
static inline int cursor_minds_renames(const struct cursor *cursor) {
    return cursor->pattern | (cursor->grant & GRANT(ACCESS_WRITE, TIER_PRACTICE));
}

int match_root(struct cursor *cursor, __u64 ruleset, enum rule_step root);

/* Takes one step down. `text` is the kernel address of `length` bytes. */
int match_component(struct cursor *cursor, __u64 text, __u32 length);

/* One step within a component. Returns 1 if another must follow. */
int match_part(struct cursor *cursor, __u64 text, __u32 length);

/* Takes the automaton through a whole component, from the state `pattern`. */
int match_pattern(struct cursor *cursor, __u32 pattern, __u64 text, __u32 length);

/* Whether the patterns let a directory move between two places, given the automaton's state at each. */
int match_move(__u64 ruleset, __u32 from, __u32 to);

int begins_as_volume_stamp(__u64 text);

/* Returns the grant. */
__u32 match_endpoint(__u64 ruleset, const struct endpoint *endpoint);

/* Puts the first `bits` bits of the endpoint's address in `key`. */
int name_network(struct rule_key *key, const struct endpoint *endpoint, int bits);

/* The grant of a port, below the node `parent` whose low word of `lengths` is given. */
__u32 match_port(__u64 ruleset, __u32 parent, __u32 lengths, const struct endpoint *endpoint);

/* The grant of a listening port. */
__u32 match_listen(__u64 ruleset, const struct endpoint *local);

/* The grant of the abstract socket whose name is at kernel address `text`. */
__u32 match_abstract(__u64 ruleset, __u64 text, __u32 length);

#define MAX_SUFFIXES 4

struct name_walk {
    struct cursor cursor;
    __u64 text;
    __u32 length;
    __u32 end;   /* of the label being read */
    __u64 piece; /* of the text: a call of the helper costs as much for a byte as for a word */
};

struct name_match {
    __u32 rule;  /* the id of the most specific rule that fits, or 0 */
    __u32 grant; /* that rule's */
    /* For the host's rules. */
    __u32 passed; /* the grants of the nodes on the way */
    __u32 stems;  /* a byte for each GRANT_SUFFIX passed: the length of the name before it. The shortest is lowest */
    struct name_walk walk; /* match_name's own: here, to keep it off the stack */
};

/* `text` is the kernel address of a name in lower case, without its last dot. */
int match_name(struct name_match *match, __u64 ruleset, __u64 text, __u32 length);

/* The grant of the endpoint's port under the name rule `rule`. */
__u32 match_name_port(__u64 ruleset, __u32 rule, const struct endpoint *endpoint);
