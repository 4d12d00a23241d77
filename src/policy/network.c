#include "policy/network.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/param.h>

#include "agentmon/address.h"
#include "schema/number.h"

/* An endpoint keeps an IPv4 address in its last bytes. */
static uint8_t *address_in(struct endpoint *endpoint, unsigned width) {
    return (uint8_t *)endpoint->address + (128 - width) / 8;
}

struct network network_of(const struct endpoint *endpoint) {
    unsigned width = endpoint_is_ipv4(endpoint) ? 32 : 128;
    struct network network = {.address_bits = width, .bits = width};
    struct endpoint copy = *endpoint;

    memcpy(network.address, address_in(&copy, width), width / 8);
    return network;
}

const char *network_parse(char *text, struct network *ret) {
    const char *address_text = strsep(&text, "/");
    unsigned width = strchr(address_text, ':') ? 128 : 32, bits = width;
    struct endpoint endpoint = {.address[2] = IPV4_MAPPED_WORD};
    uint8_t *address = address_in(&endpoint, width);

    if (inet_pton(width == 32 ? AF_INET : AF_INET6, address_text, address) != 1)
        return "has no valid IPv4 or IPv6 address";
    if (text && !number_parse(text, 0, width, &bits))
        return "needs a prefix length of at most 32 for IPv4, or 128 for IPv6";
    for (unsigned bit = bits; bit < width; bit++)
        if (address[bit / 8] & (0x80 >> bit % 8))
            return "is unclear: give the range's first address, or leave out the prefix length for this one address";
    *ret = network_of(&endpoint);
    ret->bits -= width - bits;
    return NULL;
}

struct endpoint network_first_address(const struct network *network) {
    struct endpoint endpoint = {.address[2] = IPV4_MAPPED_WORD};

    memcpy(address_in(&endpoint, network->address_bits), network->address, network->address_bits / 8);
    return endpoint;
}

/* Whether the address is public that has the network's first `count` free bits set. */
static bool is_public_at(const struct network *network, unsigned count) {
    struct endpoint endpoint = network_first_address(network);
    uint8_t *address = address_in(&endpoint, network->address_bits);

    for (unsigned bit = network->bits; bit < MIN(network->bits + count, network->address_bits); bit++)
        address[bit / 8] |= 0x80 >> bit % 8;
    return address_is_public(&endpoint);
}

/* The ends alone would miss 0.0.0.0/1, which has loopback at both. */
bool network_has_public_address(const struct network *network) {
    return is_public_at(network, 0) || is_public_at(network, 1) || is_public_at(network, network->address_bits);
}
