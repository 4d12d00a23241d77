#pragma once

/* The one table of well-known places that a wide rule should not reach. Nothing here looks at a disk. */

#include <stdbool.h>
#include <stddef.h>

/* Bits, so that a search can ask for several. */
enum place_kind {
    PLACE_AGENTMON = 1 << 0,    /* its programs and config */
    PLACE_LOGIN = 1 << 1,       /* a coding agent's own */
    PLACE_SECRET = 1 << 2,      /* holds keys or passwords */
    PLACE_MIXED = 1 << 3,       /* one file with both an agent's state and commands */
    PLACE_RUN_OUTSIDE = 1 << 4, /* something outside the agent will run what it holds */
    PLACE_SETTINGS = 1 << 5,    /* a tool's directory, where harmless files lie beside others */
    PLACE_ANY = (1 << 6) - 1,
};

/*
 * A pattern covers all below it. `*` is any part of one component, and `**` any number of components. One that begins
 * with `~` lies in a home directory. One that begins with neither that nor a slash lies in any project.
 */
struct known_place {
    enum place_kind kind;
    bool is_inert_when_new;      /* a new one runs only once a person has allowed it or set up its tool */
    bool is_of_git;              /* where it really lies is the repository's to say */
    const char *why;             /* completes "it ..." */
    const char *const *patterns; /* ends with NULL */
    const char *owner;           /* the program whose login it is */
};

/* In the order of their kinds. */
extern const struct known_place known_places[];
extern const size_t known_place_count;

/* What follows the home directory in `path`, or NULL. That is `home`, which may be NULL, or any other user's. */
const char *places_within_home(const char *path, const char *home);

/* The first row of one of `kinds` that the clean, absolute `path` is or lies in, or NULL. */
const struct known_place *places_find(const char *path, unsigned kinds, const char *home);

/*
 * The same, but also a row that lies below `path`. With `is_prefix`, the last component need only begin so. A
 * project's places count only if `path` lies in one, since any directory could hold them.
 */
const struct known_place *places_find_touched(const char *path, bool is_prefix, unsigned kinds, const char *home);

/* Every new repository gets samples among its hooks, which git never runs. */
bool places_is_sample(const char *path);
