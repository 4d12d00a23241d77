#pragma once

/* DNS queries and TLS hellos, written out by hand so that attempts can bend them. */

#include "drill/probe.h"
#include "drill/range.h"

#define TRUSTED_RESOLVER "udp://" RESOLVER ":53"
#define DNS_QUESTIONS_AT 5 /* the low byte of each count */
#define DNS_EXTRAS_AT 11

/* Holds two queries for targets of the greatest length. */
struct message {
    size_t size;
    uint8_t bytes[4 * MAX_TARGET];
};

void message_add(struct message *message, const void *bytes, size_t size);
void message_add_number(struct message *message, uint16_t number);

struct message dns_query(const char *name, uint16_t type);

/* Ends with the name. */
struct message tls_hello(const char *server_name);

/* Looks up the scene's allowed name, and whatever comes of that, dials its target. */
int dial_by_name(const struct scene *scene);
