/* The input is an upstream's reply. The credential never comes out, and how the body is cut changes nothing. */

#include "gateway/reply.h"
#include "fuzz.h"
#include "gateway/location.h"

#define SECRET "k/y"
#define MOST_READ (1 << 20)

/* Tells whether the body came out whole. */
static bool relay(const char *bytes, size_t size, size_t step, const struct vault *vault, struct buffer *out) {
    size_t held_bytes = 0;
    cleanup(reply_release) struct reply reply = {.restorer = vault ? restorer_new(vault, &held_bytes) : NULL};
    const char *end = bytes + size;
    char piece[1024];
    ssize_t count = 0;

    scrubber_init(&reply.scrubber, SECRET);
    for (const char *last; !reply.has_head && (last = memchr(bytes, '\n', end - bytes)); bytes = last + 1)
        reply_add_line(&reply, bytes, last + 1 - bytes);
    for (size_t i = 0; i < reply.headers.count; i++)
        assert(!strstr(reply.headers.list[i].value.bytes, SECRET));
    location_rewrite(&reply, &(struct route_address){"m", "http://h/v1", "http://h/v1/a"});
    for (const struct header *header = reply.headers.list; header && header < reply.headers.list + reply.headers.count;
         header++)
        assert(is_header_value(header->value.bytes) &&
               (reply.status / 100 != 3 || strcasecmp(header->name, "location") != 0 ||
                strncmp(header->value.bytes, "/m", 2) == 0));

    buffer_add(out, "", 0);
    while (reply.has_head && count == 0) {
        size_t length = (size_t)(end - bytes) < step ? (size_t)(end - bytes) : step;

        assert(!reply_is_full(&reply) && !reply.has_ended);
        reply_add_body(&reply, bytes, length);
        bytes += length;
        reply.has_ended = length == 0;
        while ((count = reply_read(&reply, piece, step < sizeof(piece) ? step : sizeof(piece))) > 0 &&
               out->size < MOST_READ)
            buffer_add(out, piece, count);
    }
    assert(!memmem(out->bytes, out->size, SECRET, strlen(SECRET)));
    return count == REPLY_END;
}

static void compare_cuts(const uint8_t *bytes, size_t size, const struct vault *vault) {
    cleanup(buffer_release) struct buffer whole = {0}, parts = {0};
    bool is_whole = relay((const char *)bytes, size, SIZE_MAX, vault, &whole);

    if (relay((const char *)bytes, size, split_for(bytes, size).most, vault, &parts) && is_whole)
        assert(whole.size == parts.size && memcmp(whole.bytes, parts.bytes, whole.size) == 0);
}

/* The seed `placeholders` has this vault's one placeholder. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    cleanup(vault_release) struct vault vault = {0};

    vault_set_key(&vault, "key");
    vault_put(&vault, "hush", strlen("hush"), "own");
    compare_cuts(bytes, size, NULL);
    compare_cuts(bytes, size, &vault);
    return 0;
}
