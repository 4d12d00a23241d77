#pragma once

/* An agent's door is its listener: the daemon opens it in the agent's network namespace, and the gateway serves it. */

#include <sys/types.h>

#include "base/json.h"
#include "daemon/daemon.h"
#include "policy/policy.h"

#define UPSTREAM_REFUSALS 5 /* answers of 401 or 403 within a minute are a signal */

struct door {
    struct policy *routing; /* only the name, the routes and the environment; NULL until it has had a route */
    unsigned version;       /* counts its policies */
    unsigned told_version;  /* the last that the gateway has heard of */
    struct loopback *loopback;
    ino_t namespace;
    int64_t number;           /* the gateway's name for the listener */
    int error;                /* why it has none */
    bool shares_host_network; /* of a pod, once the API has said so */
    unsigned waiting_requests;
    uint64_t refused_at[UPSTREAM_REFUSALS], refusal_count;
};

void door_take_policy(struct door *door, const struct policy *policy);
void door_release(struct door *door);

/* Opens, moves or closes the listener to match the agent's processes. Gives why it has none though it needs one. */
int door_follow(struct daemon *daemon, struct resident *resident);

/* `http://127.0.0.1:PORT`, or NULL if it has no routes. */
char *door_url(const struct resident *resident);

/* NAME=VALUE for its gateway, and for each route that has `env`. */
json_object *door_environment(const struct resident *resident);

/* Follows the agents that have ended or have a new policy. */
void doors_reconcile(struct daemon *daemon);

/* Follows all. */
void doors_tick(struct daemon *daemon);

/* Gives every listener to a gateway that has just started. */
void doors_hand_over(struct daemon *daemon);

/* The running agent whose listener a message of the gateway names, or NULL. */
struct resident *doors_resident_of(const struct daemon *daemon, json_object *message);

void doors_on_peer(struct daemon *daemon, json_object *message);
