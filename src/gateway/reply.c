#include "gateway/reply.h"

#include <sys/param.h>
#include <zlib.h>

#include "base/memory.h"

#define GZIP_OR_ZLIB (MAX_WBITS + 32)

void reply_release(struct reply *reply) {
    if (reply->inflater)
        inflateEnd(reply->inflater);
    free(reply->inflater);
    scrubber_release(&reply->scrubber);
    issued_watch_release(&reply->watch);
    restorer_free(reply->restorer);
    headers_release(&reply->headers);
    buffer_release(&reply->packed);
    buffer_release(&reply->plain);
    *reply = (struct reply){0};
}

/* The upstream was asked not to compress. libcurl could unpack, but would do so without bound for a paused transfer. */
static void unpack(struct reply *reply) {
    const char *coding = headers_get(&reply->headers, "content-encoding");

    if (headers_count(&reply->headers, "content-encoding") > 1 ||
        (strcasecmp(coding, "gzip") != 0 && strcasecmp(coding, "deflate") != 0)) {
        reply->fault = "its reply is compressed in a way that cannot be searched for secrets";
        return;
    }
    reply->inflater = allocate(z_stream);
    must(inflateInit2(reply->inflater, GZIP_OR_ZLIB) == Z_OK ? reply : NULL);
    reply->size = REPLY_UNKNOWN_SIZE;
    headers_remove(&reply->headers, "content-encoding");
}

static void end_head(struct reply *reply) {
    const char *length = headers_get(&reply->headers, "content-length");
    const char *coding = headers_get(&reply->headers, "transfer-encoding");

    reply->size = length && !coding && *length && !length[strspn(length, "0123456789")] ? strtoull(length, NULL, 10)
                                                                                        : REPLY_UNKNOWN_SIZE;
    if (headers_count(&reply->headers, "content-length") > 1 || reply->restorer)
        reply->size = REPLY_UNKNOWN_SIZE;
    if (coding && (strcasecmp(coding, "chunked") != 0 || headers_count(&reply->headers, "transfer-encoding") > 1))
        reply->fault = "its reply has another transfer encoding than chunked";
    else if ((reply->scrubber.secret.size || reply->restorer) && headers_say_compressed(&reply->headers))
        unpack(reply);
    headers_filter_reply(&reply->headers);
    reply->has_head = !reply->fault;

    bool has_events = strcasestr(headers_get(&reply->headers, "content-type") ?: "", "text/event-stream");
    issued_watch_head(&reply->watch, &reply->headers, has_events);
}

void reply_add_line(struct reply *reply, const char *line, size_t size) {
    cleanup(freep) char *text = must(strndup(line, size));

    if (reply->has_head || reply->fault)
        return; /* trailers are dropped */
    text[strcspn(text, "\r\n")] = '\0';
    if (reply->status == 0) {
        reply->status = strtoul(strchrnul(text, ' '), NULL, 10);
        if (reply->status < 100 || reply->status == 101 || reply->status > 999)
            reply->fault = "its reply has a status that cannot be passed on";
    } else if (*text) {
        scrub(&reply->scrubber, text, strlen(text));

        char *value = text, *name = strsep(&value, ":");
        if (!value || headers_add(&reply->headers, name, value))
            reply->fault = "its reply has a malformed header, or too many";
    } else if (reply->status >= 200) {
        end_head(reply);
    } else {
        reply->status = 0;
        headers_release(&reply->headers);
    }
}

bool reply_is_full(const struct reply *reply) {
    return reply->inflater ? reply->packed.size >= REPLY_WINDOW
                           : reply->plain.size >= REPLY_WINDOW + reply->scrubber.longest;
}

void reply_add_body(struct reply *reply, const char *bytes, size_t size) {
    reply->received += size;
    buffer_add(reply->inflater ? &reply->packed : &reply->plain, bytes, size);
    scrub(&reply->scrubber, reply->plain.bytes, reply->plain.size);
}

/* Tells whether it got anywhere. A gzip file may have several members. */
static bool inflate_some(struct reply *reply) {
    z_stream *stream = reply->inflater;

    if (!stream || reply->fault || (reply->is_inflated && reply->packed.size == 0))
        return false;
    if (reply->is_inflated)
        inflateReset(stream);
    stream->next_in = (Bytef *)reply->packed.bytes;
    stream->avail_in = reply->packed.size;
    stream->next_out = (Bytef *)buffer_reserve(&reply->plain, REPLY_WINDOW);
    stream->avail_out = REPLY_WINDOW;

    int r = inflate(stream, Z_SYNC_FLUSH);
    reply->is_inflated = r == Z_STREAM_END;
    reply->plain.size += REPLY_WINDOW - stream->avail_out;
    buffer_drop_front(&reply->packed, reply->packed.size - stream->avail_in);
    scrub(&reply->scrubber, reply->plain.bytes, reply->plain.size);
    if (r == Z_OK || r == Z_STREAM_END)
        return true;
    if (r != Z_BUF_ERROR || (reply->has_ended && reply->received))
        reply->fault = "its compressed reply is damaged";
    return false;
}

static size_t decided(const struct reply *reply) {
    return reply->plain.size - scrub_undecided(&reply->scrubber, reply->plain.bytes, reply->plain.size);
}

/* How much of `plain` may leave. The watch sees it first, as the agent may send a token back the moment it has it. */
static size_t available(struct reply *reply) {
    while (decided(reply) == 0 && inflate_some(reply))
        continue;

    size_t size = decided(reply) ?: reply->has_ended && !reply->fault ? reply->plain.size : 0;
    if (size > reply->watched) {
        issued_watch_body(&reply->watch, reply->plain.bytes + reply->watched, size - reply->watched);
        reply->watched = size;
    }
    return size;
}

static void drop_plain(struct reply *reply, size_t size) {
    buffer_drop_front(&reply->plain, size);
    reply->watched -= size;
}

static size_t read_plain(struct reply *reply, char *out, size_t room) {
    size_t size = available(reply);

    size = MIN(room, size);
    if (size)
        memcpy(out, reply->plain.bytes, size);
    drop_plain(reply, size);
    return size;
}

static size_t read_restored(struct reply *reply, char *out, size_t room) {
    size_t count, size;

    while ((count = restorer_read(reply->restorer, out, room)) == 0 && (size = available(reply))) {
        const char *fault = restorer_add(reply->restorer, reply->plain.bytes, size);

        reply->fault = reply->fault ?: fault;
        drop_plain(reply, size);
    }
    if (count || !reply->has_ended || reply->fault)
        return count;
    reply->fault = restorer_end(reply->restorer);
    return restorer_read(reply->restorer, out, room);
}

ssize_t reply_read(struct reply *reply, char *out, size_t room) {
    size_t size = reply->restorer ? read_restored(reply, out, room) : read_plain(reply, out, room);

    return size ? (ssize_t)size : reply->fault ? REPLY_BROKEN : reply->has_ended ? REPLY_END : 0;
}
