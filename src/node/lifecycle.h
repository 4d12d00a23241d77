#pragma once

/* The steps of a node's start and end, in their order. Features start between them. Each logs why it failed. */

#include "control/server.h"
#include "node/node.h"

/* Takes over the loop. */
struct node *node_new(sd_event *loop, const struct config *config);

/* Makes its directories, and keeps any other daemon from starting. */
int node_claim(struct node *node);

/* Loads the programs aside, and opens the store. */
int node_open(struct node *node);

/* Restores the agents, and puts the programs in force. */
int node_enforce(struct node *node);

/* Opens the record. Whatever is to be masked there must be known by now. */
int node_start_recording(struct node *node);

/* Turns what the hooks did while no daemon ran into holds and alerts, and starts the loop's work. */
int node_catch_up(struct node *node);

int node_serve(struct node *node, request_handler_fn *handler, void *context);

/* Starts to check itself, and says that it is ready. */
void node_announce(struct node *node);

/* Once the loop has ended. Returns whether the kernel will go on enforcing. */
bool node_prepare_to_stop(struct node *node);

/* The last commit. */
void node_stop(struct node *node);

/* The features must be gone by now. */
void node_free(struct node *node);
