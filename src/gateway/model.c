#include "gateway/model.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "gateway/scan.h"

#define MAX_TELLING_KEYS 3

/* Other APIs have paths such as /messages too, so the body must also have one of the keys. */
static const struct endpoint_shape {
    const char *ending;
    const char *keys[MAX_TELLING_KEYS];
} shapes[] = {
    {"/messages", {"model"}},
    {"/messages/count_tokens", {"model"}},
    {":rawPredict", {"messages"}},
    {":streamRawPredict", {"messages"}},
    {"/chat/completions", {"messages"}},
    {"/completions", {"model"}},
    {"/responses", {"model", "previous_response_id"}},
    {"/responses/compact", {"model", "input"}},
    {"/responses/input_tokens", {"model", "input"}},
    {":generateContent", {"contents", "request"}},
    {":streamGenerateContent", {"contents", "request"}},
    {":countTokens", {"contents", "request", "generateContentRequest"}},
    {"/interactions", {"model"}},
};

static bool has_shape(const struct endpoint_shape *shape, const char *url, const char *object) {
    size_t length = strlen(url), ending = strlen(shape->ending);

    if (length < ending || !text_equal(url + length - ending, shape->ending))
        return false;
    for (size_t i = 0; i < MAX_TELLING_KEYS && shape->keys[i]; i++)
        if (scan_field(object, shape->keys[i]))
            return true;
    return false;
}

/* The answer to a request in the background is fetched by another, whose reply is not restored. */
bool is_model_request(const char *url, const char *body) {
    const char *object = scan_first(body);

    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (has_shape(&shapes[i], url, object))
            return *(scan_field(object, "background") ?: "") != 't';
    return false;
}

/* A method may follow a colon, and some servers drop a segment's parameters, or its last dots and spaces. */
static bool ends_segment(const char *rest) {
    rest += strspn(rest, ". ");
    return !*rest || strchr("/:;", *rest);
}

/* A word with no slash or colon is the end of several methods' names, as of `:streamGenerateContent`. */
bool is_model_path(const char *url) {
    static const char *const words[] = {
        "/messages",     "/completions",    "/responses",      "/batches",      "/assistants",    "/threads",
        "/realtime",     "/conversations",  "embedContent",    "embedContents", ":computeTokens", "/images/edits",
        "/interactions", "/cachedContents", "generateContent", ":countTokens",  "rawPredict",
    };
    const char *path = strchrnul(text_after(url, "https://") ?: text_after(url, "http://") ?: url, '/');

    for (size_t i = 0; i < COUNT_OF(words); i++)
        for (const char *at = path; (at = strcasestr(at, words[i])); at++)
            if (ends_segment(at + strlen(words[i])))
                return true;
    return false;
}

/* White space, and what UTF-16 and UTF-32 add to ASCII: a byte order mark and NULs. */
static bool is_padding(uint8_t byte) {
    return isspace(byte) || byte == 0 || byte == 0xfe || byte == 0xff;
}

/*
 * Some readers of JSON take comments, UTF-16 or UTF-32, and Google's servers also take Protocol Buffers. Readers differ
 * on where a comment ends, so any brace after its start counts.
 */
bool model_might_read(const struct buffer *body, const char *content_type) {
    const char *at = scan_first(body->bytes), *end = body->bytes + body->size;

    while (at < end && is_padding(*at))
        at++;
    return *at == '{' || *at == '[' || (*at == '/' && memchr(at, '{', end - at)) || strcasestr(content_type, "proto");
}
