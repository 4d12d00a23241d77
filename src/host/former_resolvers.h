#pragma once

/* Many programs read resolv.conf only once. So the resolvers and suffixes that it had stay trusted for a while. */

#include <stdint.h>

#include "host/network.h"

#define MAX_FORMER_SETTINGS 16

/* Starts zeroed. */
struct former_resolvers {
    struct network_facts present;
    struct {
        struct network_facts facts;
        uint64_t replaced_at;
    } earlier[MAX_FORMER_SETTINGS]; /* oldest first */
    size_t count;
};

/* Takes note of `facts`, and adds to them the resolvers and suffixes that they had less than `grace` ago. */
void former_resolvers_add(struct former_resolvers *former, struct network_facts *facts, uint64_t now, uint64_t grace);

/* Whether some of those have run out since. */
bool former_resolvers_are_due(const struct former_resolvers *former, uint64_t now, uint64_t grace);

void former_resolvers_release(struct former_resolvers *former);
