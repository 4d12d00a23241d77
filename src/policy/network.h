#pragma once

/* A range of IPv4 or IPv6 addresses. */

#include <stdbool.h>
#include <stdint.h>

#include "agentmon/endpoint.h"

struct network {
    uint8_t address[16];  /* network order; zero past `bits` */
    uint8_t address_bits; /* 32 or 128 */
    uint8_t bits;         /* how many of them must match */
};

/* Reads ADDRESS or ADDRESS/BITS, and cuts up `text`. Returns NULL, or the rest of a sentence on what is wrong. */
const char *network_parse(char *text, struct network *ret);

/* The network that holds only the endpoint's address. */
struct network network_of(const struct endpoint *endpoint);

/* With no port. */
struct endpoint network_first_address(const struct network *network);

bool network_has_public_address(const struct network *network);
