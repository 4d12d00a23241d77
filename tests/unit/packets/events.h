#pragma once

/*
 * Feeds the parsers segment by segment, as bpf/net/dns.c and bpf/net/sni.c do, and lists their events as text, such as
 * `question 7 1 example.com, 192.0.2.1 300, end`. Aborts if a parser needs more turns than those programs give it.
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A first segment of `first` bytes, then ones of up to `most` bytes that `seed` picks. 0 sets no bound. */
struct split {
    size_t first, most;
    unsigned seed;
};

#define UNSPLIT ((struct split){0})

/* The list ends in `waiting` if the input ends within a message. */
char *dns_datagram_events(const uint8_t *bytes, size_t size);
char *dns_stream_events(const uint8_t *bytes, size_t size, struct split split);
char *tls_events(const uint8_t *bytes, size_t size, struct split split);
/* Of a stream off port 443. Another protocol gives only `end`, and a hello or request with no name `malformed`. */
char *hello_events(const uint8_t *bytes, size_t size, struct split split);

/* Whether a query may go on so after its question. */
bool edns_passes(const uint8_t *bytes, size_t size);

bool events_end_in(const char *events, const char *last);
