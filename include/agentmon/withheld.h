/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * The addresses and ports that only a person's own rule opens: learning does not, and `policy suggest` proposes none.
 * src/policy/withheld.h has the rest of what is withheld.
 */

#include "agentmon/address.h"

enum withheld_endpoint {
    ENDPOINT_NOT_WITHHELD,
    WITHHELD_ADDRESS,     /* link-local, multicast or metadata */
    WITHHELD_DNS_PORT,    /* queries sent there are not filtered */
    WITHHELD_ENGINE_PORT, /* Docker's API, which starts programs outside the agent */
};

static inline enum withheld_endpoint port_withheld(__u16 port) {
    if (port == 53 || port == 853)
        return WITHHELD_DNS_PORT;
    return port == 2375 || port == 2376 ? WITHHELD_ENGINE_PORT : ENDPOINT_NOT_WITHHELD;
}

static inline enum withheld_endpoint endpoint_withheld(const struct endpoint *endpoint) {
    if (address_needs_literal_rule(endpoint) && !address_is_loopback(endpoint))
        return WITHHELD_ADDRESS;
    return port_withheld(endpoint->port);
}
