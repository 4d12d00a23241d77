#include "gateway/question.h"

#include <sys/param.h>

#include "base/memory.h"
#include "gateway/model.h"
#include "gateway/tools.h"
#include "redact/text.h"

#define UNCHECKED MASK("unchecked")
#define TRACE_ID_DIGITS 32
#define MAX_SHOWN_BYTES 2048 /* of a query or of an unknown route */

static const char *const opaque_forms[] = {
    [JSON_INVALID] = "it is not valid JSON",
    [JSON_TOO_COMPLEX] = "its JSON is nested too deeply, or has too many keys",
    [JSON_SEVERAL] = "it holds more than one JSON value",
    [JSON_REPEATED_KEY] = "a JSON object has the same key twice",
    [JSON_SOUND] = NULL,
};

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

void question_set_list(json_object *question, const char *key, char *const *texts, size_t count) {
    if (count > 0)
        json_object_object_add(question, key, json_new_texts(texts, count));
}

/* For the copies that the daemon is shown. Past a limit, nothing more of them is shown. */
static bool mask_text(void *context, const struct buffer *, struct buffer *text) {
    struct redaction *redaction = context;
    size_t size = strlen(UNCHECKED);
    char *masked =
        redaction->failed ? text_copy(UNCHECKED) : redaction_apply(redaction, text->bytes, text->size, &size);

    if (masked)
        buffer_replace(text, masked, size);
    return masked;
}

static char *masked_copy(struct redaction *redaction, const char *text) {
    struct buffer copy = {0};

    buffer_add_text(&copy, text);
    texts_edit(&copy, TEXT_PLAIN, mask_text, redaction);
    return copy.bytes;
}

/* The prefix stays, or a mask could make a provider's tool look like a client's. */
static void mask_tool_name(struct redaction *redaction, char **name) {
    int prefix = is_providers_tool(*name) ? (int)strcspn(*name, ":") + 1 : 0;
    cleanup(freep) char *rest = masked_copy(redaction, *name + prefix);

    free(take_value(*name, format("%.*s%s", prefix, *name, rest)));
}

void question_add_tools(const struct request *request, enum json_form form, bool has_model_path,
                        struct redaction *shown, json_object *question) {
    cleanup(tools_release) struct tools tools = {.opaque = opaque_forms[form], .is_for_model = has_model_path};
    cleanup(buffer_release) struct buffer arguments = {0};

    if (!tools.opaque && !is_read_as_utf8(request_content_type(request)))
        tools.opaque = "its Content-Type is multipart, or has another charset than UTF-8";
    if (!tools.opaque)
        tools_find(request->body.bytes, &tools);
    for (size_t i = 0; i < tools.count; i++)
        mask_tool_name(shown, &tools.names[i]);
    question_set_list(question, "tools", tools.names, tools.count);
    if (tools.arguments) {
        buffer_add(&arguments, tools.arguments, scan_end(tools.arguments) - tools.arguments);
        texts_edit(&arguments, TEXT_JSON, mask_text, shown);
        set_masked(question, "arguments", arguments.bytes, arguments.size, MAX_ARGUMENT_BYTES);
    }
    if (tools.opaque)
        json_set_text(question, "opaque", tools.opaque);
    if (tools.opaque && tools.is_for_model && model_might_read(&request->body, request_content_type(request)))
        json_set_flag(question, "forModel", true);
}

/* W3C Trace Context: VERSION-TRACE-PARENT-FLAGS. */
static void describe_trace(const struct request *request, json_object *question) {
    const char *parent = headers_get(&request->headers, "traceparent") ?: "", *id = strchrnul(parent, '-');

    if (*id && id - parent == 2 && strspn(++id, "0123456789abcdef") == TRACE_ID_DIGITS && id[TRACE_ID_DIGITS] == '-')
        json_object_object_add(question, "trace", must(json_object_new_string_len(id, TRACE_ID_DIGITS)));
}

/* The rules see the path that is sent, since a mask could swallow a slash. */
static void describe_target(const struct uri *target, struct redaction *shown, json_object *question) {
    const char *path = target->path.size ? target->path.bytes : target->route ? "/" : "";
    cleanup(freep) char *shown_path = masked_copy(shown, path);
    cleanup(buffer_release) struct buffer query = {0};

    json_set_text(question, "path", path);
    if (!text_equal(shown_path, path))
        set_masked(question, "shownPath", shown_path, strlen(shown_path), MAX_TARGET_BYTES);
    if (target->query.size <= 1)
        return;
    buffer_add(&query, target->query.bytes, target->query.size);
    texts_edit(&query, TEXT_FORM, mask_text, shown);
    set_masked(question, "query", query.bytes, query.size, MAX_SHOWN_BYTES);
    if (*json_text(question, "query") == '?')
        json_set_text(question, "query", json_text(question, "query") + 1);
}

void question_add_request(const struct request *request, struct redaction *shown, json_object *question) {
    const struct uri *target = &request->target;
    cleanup(buffer_release) struct buffer head = {0};

    set_masked(question, "route", target->route ?: "", strlen(target->route ?: ""), MAX_SHOWN_BYTES);
    json_set_text(question, "method", request->method);
    describe_target(target, shown, question);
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
