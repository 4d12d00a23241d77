/*
 * The input is a target, a Content-Type and a body, with a line feed between them. Our JSON reader is compared with
 * json-c, and what would be sent must be judged the same when it is read again. Only a model request is ever changed.
 */

#include "gateway/request.h"
#include "base/text.h"
#include "fuzz.h"
#include "gateway/scan.h"

/* json-c ends a key at a NUL, and has its own way with half a surrogate pair. */
static bool is_comparable(const char *text) {
    return !strstr(text, "\\u0000") && !strcasestr(text, "\\ud");
}

static void require_same(const char *value, json_object *theirs) {
    cleanup(buffer_release) struct buffer text = {0};
    size_t count = 0;

    if (*value == '"') {
        scan_string(value, &text);
        assert(text_equal(text.bytes, json_object_get_string(theirs)));
    }
    if (*value != '{' && *value != '[')
        return;
    for (struct member member = {0}; scan_next(value, &member); count++) {
        json_object *child = member.key ? NULL : json_object_array_get_idx(theirs, count);

        if (member.key) {
            scan_string(member.key, &text);
            assert(json_object_object_get_ex(theirs, text.bytes, &child));
        }
        require_same(member.value, child);
    }
    assert(count == (*value == '{' ? (size_t)json_object_object_length(theirs) : json_object_array_length(theirs)));
}

static void compare_with_json_c(const struct buffer *body) {
    cleanup(json_tokener_freep) json_tokener *tokener = json_tokener_new_ex(MAX_JSON_DEPTH + 1);
    const char *value = scan_first(body->bytes);

    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    scoped_json *theirs = json_tokener_parse_ex(tokener, value, strlen(value) + 1);
    assert(json_tokener_get_error(tokener) == json_tokener_success);
    require_same(value, theirs);
}

static void require_stable_target(const struct uri *judged) {
    cleanup(buffer_release) struct buffer sent = {0};
    cleanup(uri_release) struct uri again = {0};

    buffer_add_text(&sent, "/route");
    uri_encode(judged, &sent);
    if (sent.size > MAX_TARGET_BYTES)
        return;
    assert(!uri_parse(sent.bytes, &again));
    assert(text_equal(again.path.bytes, judged->path.bytes));
    assert(!strstr(again.path.bytes, "//") && !strstr(again.path.bytes, "/../") && !strstr(again.path.bytes, "/./"));
}

static char *take_line(const uint8_t **bytes, size_t *size) {
    const uint8_t *end = memchr(*bytes, '\n', *size);
    char *line = must(strndup((const char *)*bytes, end ? (size_t)(end - *bytes) : 0));

    *size -= end ? end + 1 - *bytes : 0;
    *bytes = end ? end + 1 : *bytes;
    return line;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct redact_pattern *pattern;
    cleanup(freep) char *target = take_line(&bytes, &size), *type = take_line(&bytes, &size), *error = NULL;
    cleanup(known_secrets_release) struct known_secrets known = {0};
    cleanup(request_release) struct request request = {.size = size};
    scoped_json *question = json_object_new_object();

    pattern = pattern ?: redact_pattern_new("own", "(?s)Z..|77", &error);
    request_fail(&request, "malformed", headers_add(&request.headers, "Content-Type", type));
    request_begin(&request, "POST", target);
    buffer_add(&request.body, (const char *)bytes, size);

    enum json_form form = scan_check(request.body.bytes, size);
    if (form == JSON_SOUND && is_comparable(request.body.bytes))
        compare_with_json_c(&request.body);
    request_finish(&request,
                   &(struct route_terms){.upstream = "http://h",
                                         .secrets = SECRETS_SWAP,
                                         .max_body = 1 << 20,
                                         .patterns = &pattern,
                                         .pattern_count = 1},
                   &known, question);
    assert(request.lease.vault || (request.body.size == size && memcmp(request.body.bytes, bytes, size) == 0));
    assert(form < JSON_SEVERAL || scan_check(request.body.bytes, request.body.size) >= JSON_SEVERAL);
    assert(form == JSON_SOUND || size == 0 || request.fault || json_text(question, "opaque"));
    if (!request.fault)
        require_stable_target(&request.target);

    /* This holds only if it is UTF-8. */
    const char *line = json_line(question);
    assert(scan_check(line, strlen(line)) == JSON_SOUND);
    return 0;
}
