#pragma once

/* A policy together with the bytes that it came from, which are what the store keeps. */

#include "node/node.h"

struct policy_source {
    char *text;
    size_t size;
    char *hash;
    struct policy *policy;
};

void policy_source_release(struct policy_source *source);

/* Puts its text in the store's transaction, and beside the record, where it outlasts the agents that use it. */
void policy_source_keep(struct node *node, const struct policy_source *source);

/* The same for every agent's, after the record's directory was deleted. */
void policy_sources_keep_again(struct node *node);

int policy_source_load(struct store *store, const char *hash, struct policy_source *ret, struct problem *problem);
