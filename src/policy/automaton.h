#pragma once

/*
 * Matches all of a policy's patterns at once. A state is a set of places within the patterns, and has a number; state 0
 * is the empty set, from which nothing matches. States are made as they are asked for.
 */

#include <stddef.h>

#include "agentmon/rules.h"
#include "policy/path.h"

#define OTHER_BYTE 0 /* no name has it, so it stands for the bytes that no pattern asks for */

/* The part of a rule from the component that has its first wildcard. */
struct pattern {
    __u32 anchor; /* the caller's number for the directory in which it begins */
    __u32 grant;  /* what it allows, or one mark */
    bool is_exception;
    __u16 *tokens;
};

struct patterns {
    struct pattern *all;
    size_t count, token_count;
};

/* `path` has a wildcard. */
void patterns_add(struct patterns *patterns, __u32 anchor, const struct path *path, __u32 grant, bool is_exception);
void patterns_release(struct patterns *patterns);

/* Sorts the patterns. Anchors are below `anchor_count`. */
struct automaton *automaton_new(struct patterns *patterns, size_t anchor_count);
void automaton_free(struct automaton *automaton);

/* Some patterns need a state for each combination of the others. Once this is true, stop and give up. */
bool automaton_is_too_large(const struct automaton *automaton);

/* For any byte but a slash. */
__u32 automaton_step(struct automaton *automaton, __u32 state, __u8 byte);

/* Sets the flag of each byte for which the step may differ from that of OTHER_BYTE. */
void automaton_find_bytes(const struct automaton *automaton, __u32 state, bool wanted[static 256]);

struct arrival {
    __u32 state;
    __u32 grant;
    __u32 lifts; /* the marks for which an exception has matched */
};

/* Ends a component. */
struct arrival automaton_arrive(struct automaton *automaton, __u32 state);

/* Adds the patterns that begin at `anchor`, and drops those of the marks in `lifted`. */
__u32 automaton_enter(struct automaton *automaton, __u32 state, __u32 anchor, __u32 lifted);

/* The part of a state that restricts moving a directory. It is a state too, and 0 if there is none. */
__u32 automaton_class(struct automaton *automaton, __u32 state);

/* Whether a directory may move from a place of one class to a place of another. */
bool automaton_allows_move(struct automaton *automaton, __u32 from, __u32 to);
