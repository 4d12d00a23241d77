#include "gateway/issued.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <uthash.h>

#include "base/memory.h"
#include "gateway/pieces.h"
#include "gateway/scan.h"
#include "gateway/uri.h"

struct issued_digest {
    uint8_t bytes[SHA256_DIGEST_LENGTH];
    UT_hash_handle hh; /* in the order in which they were last seen */
};

static void forget_oldest(struct issued *issued) {
    struct issued_digest *oldest = issued->digests;

    HASH_DELETE(hh, issued->digests, oldest);
    free(oldest);
}

void issued_release(struct issued *issued) {
    while (issued->digests)
        forget_oldest(issued);
}

/* Tells whether it was there. */
static bool touch(struct issued *issued, const char *upstream, const char *bytes, size_t size, bool adds) {
    struct issued_digest wanted = {0}, *digest;

    must(HMAC(EVP_sha256(), upstream, (int)strlen(upstream), (const uint8_t *)bytes, size, wanted.bytes, NULL));
    HASH_FIND(hh, issued->digests, wanted.bytes, sizeof(wanted.bytes), digest);

    bool was_there = digest;
    if (!was_there && !adds)
        return false;
    if (was_there)
        HASH_DELETE(hh, issued->digests, digest);
    else
        *(digest = allocate(struct issued_digest)) = wanted;
    HASH_ADD(hh, issued->digests, bytes, sizeof(digest->bytes), digest);
    if (HASH_COUNT(issued->digests) > MAX_ISSUED)
        forget_oldest(issued);
    return was_there;
}

bool issued_has(struct issued *issued, const char *upstream, const char *bytes, size_t size) {
    return issued->digests && touch(issued, upstream, bytes, size, false);
}

void issued_watch_start(struct issued_watch *watch, struct issued *issued, const struct routes *routes,
                        const struct route_terms *route) {
    *watch = (struct issued_watch){
        .issued = issued, .routes = routes, .route = text_copy(route->name), .upstream = text_copy(route->upstream)};
}

void issued_watch_release(struct issued_watch *watch) {
    free(watch->route);
    free(watch->upstream);
    buffer_release(&watch->window);
    *watch = (struct issued_watch){0};
}

/* A pattern that passes a limit ends the watch, so that it does not slow the rest of the reply too. */
static void remember(struct issued_watch *watch, const struct buffer *text) {
    cleanup(redaction_release) struct redaction redaction = {0};
    cleanup(masks_release) struct masks pieces = {0};

    route_add_patterns(routes_find(watch->routes, watch->route), &redaction);
    pieces_find(&redaction, &(struct buffer){0}, text, &pieces);
    for (size_t i = 0; i < pieces.count; i++)
        touch(watch->issued, watch->upstream, text->bytes + pieces.list[i].start,
              pieces.list[i].end - pieces.list[i].start, true);
    if (redaction.failed)
        watch->issued = NULL;
}

/* A request is searched once it is decoded, so a token must be known in that form too. Decoding only shortens. */
static void search(struct issued_watch *watch, const struct buffer *text) {
    cleanup(buffer_release) struct buffer unescaped = {0}, decoded = {0};

    remember(watch, text);
    scan_unescape(text->bytes, text->size, &unescaped);
    if (watch->issued && unescaped.size < text->size)
        remember(watch, &unescaped);
    percent_decode(unescaped.bytes, unescaped.size, &decoded);
    if (watch->issued && decoded.size < unescaped.size)
        remember(watch, &decoded);
}

void issued_watch_head(struct issued_watch *watch, const struct headers *headers, bool has_events) {
    watch->has_events = has_events;
    for (size_t i = 0; i < headers->count && watch->issued; i++)
        search(watch, &headers->list[i].value);
}

/* The end of what came before is searched again, for a token that lies across two chunks. */
void issued_watch_body(struct issued_watch *watch, const char *bytes, size_t size) {
    struct buffer *window = &watch->window;

    if (!watch->issued)
        return;
    buffer_add(window, bytes, size);
    search(watch, window);

    const char *line_end = watch->has_events ? memrchr(window->bytes, '\n', window->size) : NULL;
    if (line_end)
        buffer_drop_front(window, line_end + 1 - window->bytes);
    if (window->size > LONGEST_ISSUED)
        buffer_drop_front(window, window->size - LONGEST_ISSUED);
}
