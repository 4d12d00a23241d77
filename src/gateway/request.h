#pragma once

/* Turns what an agent sent into what would be forwarded, and describes that to the daemon. No I/O. */

#include "gateway/secrets.h"
#include "gateway/uri.h"

#define MAX_METHOD_BYTES 32
#define MAX_ARGUMENT_BYTES 1024 /* of an MCP call, in the record */

/* It starts zeroed. */
struct request {
    char *method;
    struct uri target;
    struct headers headers;
    struct buffer body;
    uint64_t size;            /* of the body, even if that was not kept */
    const char *fault;        /* the first one found: a FAULT_ name, or NULL */
    const char *message;      /* explains the fault */
    struct vault_lease lease; /* taken if it is a model request whose secrets are swapped */
};

void request_release(struct request *request);

/* Does nothing if `message` is NULL. */
void request_fail(struct request *request, const char *fault, const char *message);

/* Once the headers have been added. */
void request_begin(struct request *request, const char *method, const char *target);

/*
 * Once the body is there. Filters it and deals with its secrets, then adds the fields of a `request` message. `route`
 * may be NULL.
 */
void request_finish(struct request *request, const struct route_terms *route, struct known_secrets *known,
                    json_object *question);

/* Empty if it has none. */
const char *request_content_type(const struct request *request);

bool request_has_body(const struct request *request);

/* Appends the header lines that are sent, less Host and the credential, and the empty line. */
void request_write_head(const struct request *request, struct buffer *out);
