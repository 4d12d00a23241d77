#pragma once

/*
 * What an upstream has itself sent to one agent, such as a signed URL or a cursor that is a JWT, is no secret from that
 * upstream. Only digests are kept.
 */

#include "gateway/headers.h"
#include "gateway/routes.h"

#define MAX_ISSUED 16384          /* past it, the one that was seen longest ago is forgotten */
#define LONGEST_ISSUED (16 << 10) /* a longer one may be missed where a reply is cut into chunks */

/* It starts zeroed. */
struct issued {
    struct issued_digest *digests;
};

void issued_release(struct issued *issued);
bool issued_has(struct issued *issued, const char *upstream, const char *bytes, size_t size);

/* Searches one reply. A zeroed one does nothing. */
struct issued_watch {
    struct issued *issued;
    const struct routes *routes; /* a new policy may replace them while the reply streams */
    char *route, *upstream;
    bool has_events;
    struct buffer window;
};

void issued_watch_start(struct issued_watch *watch, struct issued *issued, const struct routes *routes,
                        const struct route_terms *route);
void issued_watch_release(struct issued_watch *watch);

/* `has_events` says that the body is a stream of events, in which nothing goes on past the end of a line. */
void issued_watch_head(struct issued_watch *watch, const struct headers *headers, bool has_events);
void issued_watch_body(struct issued_watch *watch, const char *bytes, size_t size);
