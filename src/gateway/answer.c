#include "gateway/answer.h"

#include <sys/param.h>

#include "base/memory.h"

#define SMALL_BLOCK 1024 /* a chunked reply goes through the connection's own buffer */

/* The form of Anthropic's errors. OpenAI's SDKs read the same `error.message`, `error.type` and `error.code`. */
void answer_with_error(struct proxied_request *proxied, unsigned status, const char *reason, const char *message,
                       const char *allowed_at) {
    if (proxied->own_error)
        return;

    cleanup(freep) char *text = format("agentmon: %s", message);
    proxied->own_status = status;
    proxied->own_error = must(json_object_new_object());
    json_set_text(proxied->own_error, "type", "error");

    json_object *error = json_add_object(proxied->own_error, "error");
    json_set_text(error, "type", status == MHD_HTTP_FORBIDDEN ? "permission_error" : "api_error");
    json_set_text(error, "code", reason);
    json_set_text(error, "message", text);
    if (allowed_at)
        json_set_text(error, "allowedAt", allowed_at);
}

static struct MHD_Response *own_response(const struct proxied_request *proxied) {
    cleanup(freep) char *text = format("%s\n", json_line(proxied->own_error));
    struct MHD_Response *response = must(MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY));

    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
    if (proxied->request.fault)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    return response;
}

static ssize_t read_reply(void *context, uint64_t position, char *out, size_t room) {
    struct proxied_request *proxied = context;

    if (proxied->error)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    /* With the last byte the request ends, and a transfer that libcurl has yet to finish would lose its connection. */
    if (!proxied->reply.has_ended)
        room = MIN(room, proxied->reply.size - position - 1);

    ssize_t size = reply_read(&proxied->reply, out, room);
    if (size == REPLY_END)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (size == REPLY_BROKEN)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (size == 0)
        proxied_sleep(proxied);
    upstream_resume(&proxied->upstream);
    return size;
}

static struct MHD_Response *upstream_response(struct proxied_request *proxied) {
    struct reply *reply = &proxied->reply;
    bool is_sized = reply->size != REPLY_UNKNOWN_SIZE;
    struct MHD_Response *response = must(MHD_create_response_from_callback(
        is_sized ? reply->size : MHD_SIZE_UNKNOWN, is_sized && reply->size > SMALL_BLOCK ? REPLY_WINDOW : SMALL_BLOCK,
        read_reply, proxied, NULL));

    for (size_t i = 0; i < reply->headers.count; i++)
        MHD_add_response_header(response, reply->headers.list[i].name, reply->headers.list[i].value.bytes);
    headers_release(&reply->headers);
    return response;
}

bool answer_send(struct proxied_request *proxied) {
    struct MHD_Response *response = proxied->own_error ? own_response(proxied) : upstream_response(proxied);
    enum MHD_Result result =
        MHD_queue_response(proxied->connection, proxied->own_status ?: proxied->reply.status, response);

    MHD_destroy_response(response);
    return result == MHD_YES;
}
