#pragma once

/* One request of an agent, from when the gateway asks about it until the gateway reports its result. */

#include "broker/broker.h"
#include "node/agents.h"
#include "policy/route_ruling.h"

#define GATEWAY_REQUEST_ID_SIZE 13

enum gateway_request_state {
    GATEWAY_REQUEST_NEW,
    GATEWAY_REQUEST_WAITING, /* for a person */
    GATEWAY_REQUEST_OPEN,
    GATEWAY_REQUEST_CUT,
};

struct gateway_request {
    int64_t number;                   /* the gateway's */
    char id[GATEWAY_REQUEST_ID_SIZE]; /* the record's, and the one that a person approves */
    enum gateway_request_state state;
    json_object *message;
    struct routed_request routed; /* borrows from `message` */
    const char *arguments;        /* likewise; of an MCP call, or NULL */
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

struct gateway_request *gateway_requests_first(struct broker *broker);

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared */
#define for_each_gateway_request(broker, name)                                                                         \
    for (struct gateway_request *name = gateway_requests_first(broker), *next_; name && (next_ = name->hh.next, true); \
         name = next_)
/* NOLINTEND(bugprone-macro-parentheses) */

struct gateway_request *gateway_request_new(struct broker *broker, const struct managed_agent *managed,
                                            json_object *message);
void gateway_request_free(struct broker *broker, struct gateway_request *request);

/* The one that a message of the gateway is about, or NULL. */
struct gateway_request *gateway_request_of(struct broker *broker, json_object *message);

/* NULL once its agent has ended. */
struct managed_agent *gateway_request_agent(struct broker *broker, const struct gateway_request *request);

/* Judges it at the agent's tier and under its policy as they are now, and keeps both. */
struct route_ruling gateway_request_judge(struct broker *broker, struct gateway_request *request);

/* The tier in force, also once a timed promotion has run out. */
enum tier gateway_request_tier_now(struct broker *broker, const struct gateway_request *request);

/*
 * Sets in the entry who asked, and for what. `tool` may be NULL. Returns an object that owns the texts that were cut
 * short; the caller puts it when done with the entry.
 */
json_object *gateway_request_describe(const struct gateway_request *request, const char *tool, struct entry *entry);
