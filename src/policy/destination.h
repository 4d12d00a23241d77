#pragma once

#include "policy/network.h"
#include "schema/problem.h"

enum destination_kind {
    DESTINATION_NETWORK,
    DESTINATION_NAME,
    DESTINATION_SOCKET, /* a Unix socket with a path */
    DESTINATION_ABSTRACT,
};

#define PROTOCOL_BOTH 0

struct ports {
    uint16_t first, last;
    uint16_t protocol;
};

struct destination {
    enum destination_kind kind;
    struct ports ports; /* of a network or a name. PROTOCOL_BOTH only where none were written */
    struct network network;
    char *name;       /* a normalized host name or an abstract name, without any `*`; or a socket's path as written */
    bool is_wildcard; /* it was written with a `*` */
};

/* Entries that allow are held to more than those that only mark a refusal. The caller frees `name`. */
int destination_parse(const char *text, bool allows, struct position at, struct destination *ret,
                      struct problem *problem);

/* Orders destinations, and returns 0 for two spellings of one. */
int destination_compare(const struct destination *a, const struct destination *b);

/* For destinations with ports, and for listening ports, whose network is empty. */
bool destination_includes(const struct destination *outer, const struct destination *inner);

/* How many pairs of host and port, or sockets, it covers; more than UINT32_MAX if that many. */
uint64_t destination_count(const struct destination *destination);

/* Reads `80` or `8000-8100`, and leaves the protocol alone. */
bool ports_parse(const char *text, struct ports *ports);
#define PORTS_ADVICE "a port from 1 to 65535, or a rising range such as 8000-8100"

static inline bool ports_include(const struct ports *ports, unsigned port) {
    return ports->first <= port && port <= ports->last;
}
