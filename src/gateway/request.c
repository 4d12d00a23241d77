#include "gateway/request.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "gateway/masking.h"
#include "gateway/override.h"
#include "gateway/protocol.h"
#include "gateway/scan.h"
#include "gateway/tools.h"
#include "gateway/verbatim.h"
#include "redact/text.h"

#define TRACE_ID_DIGITS 32
#define MAX_SHOWN_BYTES 2048 /* of a query or of an unknown route */

static const char *const opaque_forms[] = {
    [JSON_INVALID] = "it is not valid JSON",
    [JSON_TOO_COMPLEX] = "its JSON is nested too deeply, or has too many keys",
    [JSON_SEVERAL] = "it holds more than one JSON value",
    [JSON_REPEATED_KEY] = "a JSON object has the same key twice",
    [JSON_SOUND] = NULL,
};

void request_release(struct request *request) {
    free(take_ptr(request->method));
    uri_release(&request->target);
    headers_release(&request->headers);
    buffer_release(&request->body);
}

void request_fail(struct request *request, const char *fault, const char *message) {
    if (message && !request->fault) {
        request->fault = fault;
        request->message = message;
    }
}

void request_begin(struct request *request, const char *method, const char *target) {
    size_t length = strspn(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-");
    bool is_method = length > 0 && length <= MAX_METHOD_BYTES && !method[length];

    request->method = text_copy(is_method ? method : "");
    if (!is_method || text_equal(method, "CONNECT") || text_equal(method, "TRACE"))
        request_fail(request, FAULT_MALFORMED, "The method must be in capitals, and neither CONNECT nor TRACE.");
    request_fail(request, FAULT_MALFORMED, uri_parse(target, &request->target));
    request_fail(request, FAULT_MALFORMED, headers_check_request(&request->headers));
    if (headers_say_compressed(&request->headers))
        request_fail(request, FAULT_COMPRESSED,
                     "A compressed body cannot be judged. Send it without Content-Encoding.");
}

static const char *content_type(const struct request *request) {
    return headers_get(&request->headers, "content-type") ?: "";
}

static enum json_form mask_body(struct request *request, struct redaction *redaction) {
    struct buffer *body = &request->body;
    enum json_form form = scan_check(body->bytes, body->size);

    if (form >= JSON_SEVERAL)
        return mask_json(redaction, body) ? scan_check(body->bytes, body->size) : form;
    if (form == JSON_TOO_COMPLEX) {
        request_fail(request, FAULT_UNREDACTABLE, "The JSON is nested over 256 deep, or has over 100,000 keys open.");
    } else if (strcasestr(content_type(request), "x-www-form-urlencoded")) {
        mask_form(redaction, body);
    } else {
        mask_plain(redaction, body);
    }
    return form;
}

/* Some servers take a body with no type for a form. */
static bool body_overrides_method(const struct request *request, enum json_form form) {
    const struct buffer *body = &request->body;
    const char *type = content_type(request);

    return (form >= JSON_SEVERAL && json_overrides_method(body->bytes)) ||
           (strcasestr(type, "multipart/") && multipart_overrides_method(body->bytes, body->size)) ||
           ((!*type || strcasestr(type, "x-www-form-urlencoded")) && form_overrides_method(body->bytes, body->size));
}

/* Under UTF-7, the same bytes spell other keys. */
static bool is_read_as_utf8(const char *type) {
    for (const char *at = type; (at = strcasestr(at, "charset"));) {
        at += strlen("charset");
        at += strspn(at, "=\" ");
        if (strncasecmp(at, "utf-8", strlen("utf-8")) != 0 && strncasecmp(at, "utf8", strlen("utf8")) != 0)
            return false;
    }
    return !strcasestr(type, "multipart/");
}

/* The record hides more than the upstream may miss: also what only a name gives away. */
static void set_masked(json_object *question, const char *key, const char *text, size_t size, size_t most) {
    size = MIN(size, 4 * most);

    cleanup(freep) char *masked = redact_text(text, size, &size);
    cleanup(buffer_release) struct buffer shown = {0};
    uint32_t character;

    text = masked ?: text;
    buffer_add(&shown, "", 0);
    for (size_t at = 0, length; at < size; at += length ?: 1) {
        length = utf8_decode(text + at, size - at, &character);
        if (shown.size + (length ?: 1) > most)
            break;
        buffer_add(&shown, length ? text + at : "?", length ?: 1);
    }
    json_set_text(question, key, shown.bytes);
}

static void set_list(json_object *question, const char *key, char *const *texts, size_t count) {
    if (count == 0)
        return;

    json_object *list = must(json_object_new_array());
    for (size_t i = 0; i < count; i++)
        json_object_array_add(list, must(json_object_new_string(texts[i])));
    json_object_object_add(question, key, list);
}

/* After redaction, so that what is judged is what is sent. */
static void describe_tools(const struct request *request, enum json_form form, json_object *question) {
    cleanup(tools_release) struct tools tools = {.opaque = opaque_forms[form]};

    if (!tools.opaque && !is_read_as_utf8(content_type(request)))
        tools.opaque = "its Content-Type is multipart, or has another charset than UTF-8";
    if (!tools.opaque)
        tools_find(request->body.bytes, &tools);
    set_list(question, "tools", tools.names, tools.count);
    if (tools.arguments)
        set_masked(question, "arguments", tools.arguments, scan_end(tools.arguments) - tools.arguments,
                   MAX_ARGUMENT_BYTES);
    if (tools.opaque)
        json_set_text(question, "opaque", tools.opaque);
}

/* W3C Trace Context: VERSION-TRACE-PARENT-FLAGS. */
static void describe_trace(const struct request *request, json_object *question) {
    const char *parent = headers_get(&request->headers, "traceparent") ?: "", *id = strchrnul(parent, '-');

    if (*id && id - parent == 2 && strspn(++id, "0123456789abcdef") == TRACE_ID_DIGITS && id[TRACE_ID_DIGITS] == '-')
        json_object_object_add(question, "trace", must(json_object_new_string_len(id, TRACE_ID_DIGITS)));
}

static bool is_utf8(const struct buffer *text) {
    uint32_t character;

    for (size_t at = 0, length; at < text->size; at += length)
        if (!(length = utf8_decode(text->bytes + at, text->size - at, &character)))
            return false;
    return true;
}

static void mask_head(struct request *request, struct redaction *redaction) {
    struct uri *target = &request->target;

    if (mask_plain(redaction, &target->path) &&
        (*target->path.bytes != '/' || target->path.size > MAX_TARGET_BYTES || !is_utf8(&target->path))) {
        request_fail(request, FAULT_UNREDACTABLE, "What is left of the path after redaction is no path.");
        buffer_release(&target->path);
    }
    if (mask_form(redaction, &target->query) && *target->query.bytes != '?')
        buffer_replace(&target->query, format("?%s", target->query.bytes), target->query.size + 1);
    for (size_t i = 0; i < request->headers.count; i++)
        if (!is_verbatim_header(request->headers.list[i].name))
            mask_plain(redaction, &request->headers.list[i].value);
}

static void describe(const struct request *request, json_object *question) {
    const struct uri *target = &request->target;
    cleanup(buffer_release) struct buffer head = {0};

    set_masked(question, "route", target->route ?: "", strlen(target->route ?: ""), MAX_SHOWN_BYTES);
    json_set_text(question, "method", request->method);
    json_set_text(question, "path", target->path.size ? target->path.bytes : target->route ? "/" : "");
    if (target->query.size > 1) {
        set_masked(question, "query", target->query.bytes, target->query.size, MAX_SHOWN_BYTES);
        json_set_text(question, "query", json_text(question, "query") + 1);
    }
    buffer_add_text(&head, request->method);
    uri_encode(target, &head);
    request_write_head(request, &head);
    json_set_number(question, "size", request->size);
    json_set_number(question, "bytes", head.size + request->size);
    describe_trace(request, question);
    if (headers_get(&request->headers, "mcp-session-id") || headers_get(&request->headers, "mcp-protocol-version"))
        json_set_flag(question, "mcp", true);
    if (request->fault) {
        json_set_text(question, "fault", request->fault);
        json_set_text(question, "message", request->message);
    }
}

void request_finish(struct request *request, const struct route_terms *route, json_object *question) {
    cleanup(redaction_release) struct redaction redaction = {0};
    struct buffer *body = &request->body;

    redaction_add(&redaction, redact_certain_secrets());
    for (size_t i = 0; route && i < route->pattern_count; i++)
        if (route->patterns[i])
            redaction_add(&redaction, route->patterns[i]);
        else
            request_fail(request, FAULT_UNREDACTABLE, "One of the route's patterns does not compile.");
    headers_filter_request(&request->headers);
    mask_head(request, &redaction);
    /* A server that does not expect it would read it as the next request, which nobody has judged. */
    if (body->size && (text_equal(request->method, "GET") || text_equal(request->method, "HEAD")))
        request_fail(request, FAULT_MALFORMED, "A GET or a HEAD cannot have a body.");
    if (!request->fault && body->size) {
        enum json_form form = mask_body(request, &redaction);

        if (body_overrides_method(request, form))
            request_fail(request, FAULT_MALFORMED, "The body asks for another method with _method.");
        request->size = body->size;
        describe_tools(request, form, question);
    }
    if (redaction.failed)
        request_fail(request, FAULT_UNREDACTABLE,
                     "Searching the request for secrets passed a limit of time or matches.");
    else
        set_list(question, "redacted", redaction.kinds, redaction.kind_count);
    if (route && request->size > route->max_body)
        request_fail(request, FAULT_TOO_LARGE, "With its secrets masked, the body is larger than the route's maxBody.");
    describe(request, question);
}

static bool is_body_expected(const struct request *request) {
    return text_equal(request->method, "POST") || text_equal(request->method, "PUT") ||
           text_equal(request->method, "PATCH");
}

bool request_has_body(const struct request *request) {
    return request->size || is_body_expected(request);
}

void request_write_head(const struct request *request, struct buffer *out) {
    cleanup(freep) char *length = format("Content-Length: %" PRIu64 "\r\n", request->size);

    for (size_t i = 0; i < request->headers.count; i++) {
        buffer_add_text(out, request->headers.list[i].name);
        buffer_add_text(out, ": ");
        buffer_add_text(out, request->headers.list[i].value.bytes);
        buffer_add_text(out, "\r\n");
    }
    buffer_add_text(out, "Accept-Encoding: identity\r\n");
    /* If the server leaves the body of a DELETE unread, it must not go on to read that as a request. */
    buffer_add_text(out, request->size && !is_body_expected(request) ? "Connection: close\r\n" : "");
    buffer_add_text(out, request_has_body(request) ? length : "");
    buffer_add_text(out, "\r\n");
}
