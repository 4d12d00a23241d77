#pragma once

/* Each agent with routes has a listener. The daemon opens it in the agent's network namespace, and the gateway serves
 * it. */

#include <sys/types.h>

#include "broker/broker.h"
#include "node/agents.h"

#define UPSTREAM_REFUSALS 5 /* answers of 401 or 403 within a minute are a signal */

struct listener {
    struct policy *routing; /* only the name, the routes and the environment; NULL until it has had a route */
    unsigned version;       /* counts its policies */
    unsigned told_version;  /* the last that the gateway has heard of */
    struct loopback *loopback;
    ino_t namespace;
    int64_t number; /* the gateway's name for the listener */
    int error;      /* why it has none */
    unsigned waiting_requests;
    uint64_t refused_at[UPSTREAM_REFUSALS], refusal_count;
};

void listener_take_policy(struct listener *listener, const struct policy *policy);
void listener_release(struct listener *listener);

/* Returns the name, routes and environment of its policy; or NULL if it has never had a route. */
const struct policy *listener_routes(struct broker *broker, const struct managed_agent *managed);

/* Returns why it has no listener, as a negative errno, or 0. */
int listener_error(struct broker *broker, const struct managed_agent *managed);

/* Opens, moves or closes the listener to match the agent's processes. Returns why it has none though it needs one. */
int listener_follow(struct broker *broker, struct managed_agent *managed);

/* `http://127.0.0.1:PORT`, or NULL if it has no routes. */
char *listener_url(struct broker *broker, const struct managed_agent *managed);

/* NAME=VALUE for its gateway, and for each route that has `env`. */
json_object *listener_environment(struct broker *broker, const struct managed_agent *managed);

/* Follows the agents that have ended or have a new policy. */
void listeners_reconcile(struct broker *broker);

/* Follows all. */
void listeners_tick(struct broker *broker);

/* Gives every listener to a gateway that has just started. */
void listeners_hand_over(struct broker *broker);

/* The running agent whose listener a message of the gateway names, or NULL. */
struct managed_agent *listeners_agent_of(struct broker *broker, json_object *message);

void listeners_on_peer(struct broker *broker, json_object *message);
