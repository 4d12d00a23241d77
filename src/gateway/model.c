#include "gateway/model.h"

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

bool is_model_path(const char *url) {
    static const char *const words[] = {
        "/messages",       "/completions",    "/responses",   "/batches",       "/assistants",   "/threads",
        "/realtime",       "/conversations",  "embedContent", ":computeTokens", "/images/edits", "/interactions",
        "/cachedContents", "generateContent", ":countTokens", "rawPredict",
    };
    const char *path = strchrnul(text_after(url, "https://") ?: text_after(url, "http://") ?: url, '/');

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(path, words[i]))
            return true;
    return false;
}

/* Some readers of JSON take comments, UTF-16 or UTF-32, and Google's servers also take Protocol Buffers. */
bool model_might_read(const struct buffer *body, const char *content_type) {
    return strchr("{[/\xfe\xff", *scan_first(body->bytes)) || (body->size > 1 && !body->bytes[1]) ||
           strcasestr(content_type, "proto");
}
