#pragma once

/* A transit is one request, from when the gateway asks about it until its last word. */

#include <uthash.h>

#include "daemon/residents.h"
#include "policy/route_ruling.h"

#define TRANSIT_ID_SIZE 13

enum transit_state {
    TRANSIT_NEW,
    TRANSIT_WAITING, /* for a person */
    TRANSIT_OPEN,
    TRANSIT_CUT,
};

struct transit {
    int64_t number;           /* the gateway's */
    char id[TRANSIT_ID_SIZE]; /* the record's, and the one that a person approves */
    enum transit_state state;
    json_object *message;
    struct routed_request request; /* borrows from `message` */
    char *masked_path, *target;
    /* Its result may come after its agent's end. */
    unsigned slot;
    uint64_t serial;
    struct fields identity;
    /* As it was last judged. */
    enum tier tier;
    unsigned policy_version;
    char *upstream, *credential; /* NULL if its route has none */
    /* Of one that waits, or has. */
    int shown;         /* what would be sent; -1 until the gateway has handed that over */
    uint64_t asked_at; /* wall time */
    uint64_t deadline; /* boot time */
    char *approved_by;
    const char *cut_for;
    UT_hash_handle hh;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared */
#define for_each_transit(daemon, name)                                                                                 \
    for (struct transit *name = (daemon)->transits, *next_; name && (next_ = name->hh.next, true); name = next_)
/* NOLINTEND(bugprone-macro-parentheses) */

struct transit *transit_new(struct daemon *daemon, const struct resident *resident, json_object *message);
void transit_free(struct daemon *daemon, struct transit *transit);

/* The one that a message of the gateway is about, or NULL. */
struct transit *transit_of(const struct daemon *daemon, json_object *message);

/* NULL once its agent has ended. */
struct resident *transit_resident(const struct daemon *daemon, const struct transit *transit);

/* Judges it at the agent's tier and under its policy as they are now, and keeps both. */
struct route_ruling transit_judge(const struct daemon *daemon, struct transit *transit);

/* The tier in force, also once a timed promotion has run out. */
enum tier transit_tier_now(const struct daemon *daemon, const struct transit *transit);

/* What was asked for, as its lines in the record and `agentmon approvals` have it. `tool` may be NULL. */
void transit_describe(const struct transit *transit, const char *tool, struct fields *fields);
