#pragma once

/* A policy together with the bytes that it came from, which are what the store keeps. */

#include "daemon/requests.h"

struct policy_source {
    char *text;
    size_t size;
    char *hash;
    struct policy *policy;
};

void policy_source_release(struct policy_source *source);

/* The file that came with the request, or the applied policy that it names. Answers with the error itself. */
bool request_policy(const struct request *request, struct policy_source *ret);
bool request_reject_policy(const struct request *request, const struct problem *problem);

/* Puts its text in the store's transaction, and beside the record, where it outlasts the agents that use it. */
void policy_source_keep(struct daemon *daemon, const struct policy_source *source);

/* The same for every agent's, after the record's directory was deleted. */
void policy_sources_keep_again(struct daemon *daemon);

int policy_source_load(struct store *store, const char *hash, struct policy_source *ret, struct problem *problem);
