#include "gateway/request.h"

#include <inttypes.h>

#include "gateway/model.h"
#include "gateway/override.h"
#include "gateway/protocol.h"
#include "gateway/question.h"
#include "gateway/verbatim.h"

#define PAST_A_LIMIT "Searching the request for secrets passed a limit of time, matches or memory."

void request_release(struct request *request) {
    free(take_ptr(request->method));
    uri_release(&request->target);
    headers_release(&request->headers);
    buffer_release(&request->body);
    vault_lease_end(&request->lease);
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

const char *request_content_type(const struct request *request) {
    return headers_get(&request->headers, "content-type") ?: "";
}

/* Some servers take a body with no type for a form. */
static bool body_overrides_method(const struct request *request, enum json_form form) {
    const struct buffer *body = &request->body;
    const char *type = request_content_type(request);

    return (form >= JSON_SEVERAL && json_overrides_method(body->bytes)) ||
           (strcasestr(type, "multipart/") && multipart_overrides_method(body->bytes, body->size)) ||
           ((!*type || strcasestr(type, "x-www-form-urlencoded")) && form_overrides_method(body->bytes, body->size));
}

static void check_head(struct request *request, struct secret_search *search) {
    secrets_check(search, &request->target.path, TEXT_PLAIN);
    secrets_check(search, &request->target.query, TEXT_FORM);
    for (size_t i = 0; i < request->headers.count; i++)
        if (!is_verbatim_header(request->headers.list[i].name))
            secrets_check(search, &request->headers.list[i].value, TEXT_PLAIN);
}

static enum text_encoding body_encoding(const struct request *request, enum json_form form) {
    if (form >= JSON_SEVERAL)
        return TEXT_JSON;
    return strcasestr(request_content_type(request), "x-www-form-urlencoded") ? TEXT_FORM : TEXT_PLAIN;
}

/* Only the body of a model request is ever changed, because only its reply undoes the change. */
static void handle_secrets(struct request *request, const struct route_terms *route, struct known_secrets *known,
                           enum json_form form, const char *url, json_object *question) {
    cleanup(secret_search_release) struct secret_search search = {.known = known, .upstream = route->upstream};

    route_add_patterns(route, &search.redaction);
    check_head(request, &search);

    bool swaps = route->secrets == SECRETS_SWAP && search.kind_count == 0 && form == JSON_SOUND &&
                 text_equal(request->method, "POST") && is_model_request(url, request->body.bytes);
    if (form == JSON_TOO_COMPLEX) {
        request_fail(request, FAULT_UNREDACTABLE, "The JSON is nested over 256 deep, or has over 100,000 keys open.");
    } else if (swaps) {
        vault_lease_begin(&request->lease, &known->sent);
        secrets_swap(&search, &request->body);
    } else {
        secrets_check(&search, &request->body, body_encoding(request, form));
    }
    if (search.redaction.failed) {
        request_fail(request, FAULT_UNREDACTABLE, PAST_A_LIMIT);
        return;
    }
    question_set_list(question, swaps ? "redacted" : "secrets", search.kinds, search.kind_count);
    if (!swaps && search.kind_count)
        request_fail(request, FAULT_SECRET,
                     "The request holds a key, a token or another secret, so it was not sent. Send it without.");
}

static void read_content(struct request *request, const struct route_terms *route, struct known_secrets *known,
                         struct redaction *shown, json_object *question) {
    struct buffer *body = &request->body;
    cleanup(freep) char *url = format("%s%s", route->upstream, request->target.path.bytes ?: "");
    enum json_form form = body->size ? scan_check(body->bytes, body->size) : JSON_INVALID;

    if (body->size && body_overrides_method(request, form))
        request_fail(request, FAULT_MALFORMED, "The body asks for another method with _method.");
    if (route->secrets != SECRETS_KEEP)
        handle_secrets(request, route, known, form, url, question);
    if (body->size == 0)
        return;
    request->size = body->size;
    /* After the swap, so that what is judged is what is sent. */
    question_add_tools(request, form, is_model_path(url), shown, question);
}

void request_finish(struct request *request, const struct route_terms *route, struct known_secrets *known,
                    json_object *question) {
    cleanup(redaction_release) struct redaction shown = {0};

    if (!route_add_patterns(route, &shown))
        request_fail(request, FAULT_UNREDACTABLE, "One of the route's patterns does not compile.");
    headers_filter_request(&request->headers);
    if (route && route->credential_header)
        headers_remove(&request->headers, route->credential_header);
    /* A server that does not expect it would read it as the next request, which nobody has judged. */
    if (request->body.size && (text_equal(request->method, "GET") || text_equal(request->method, "HEAD")))
        request_fail(request, FAULT_MALFORMED, "A GET or a HEAD cannot have a body.");
    if (route && !request->fault)
        read_content(request, route, known, &shown, question);
    if (shown.failed)
        request_fail(request, FAULT_UNREDACTABLE, PAST_A_LIMIT);
    if (route && request->size > route->max_body)
        request_fail(request, FAULT_TOO_LARGE,
                     "With placeholders for its secrets, the body is larger than the route's maxBody.");
    question_add_request(request, &shown, question);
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
