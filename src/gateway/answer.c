#include "gateway/answer.h"

#include <sys/param.h>

#include "base/memory.h"

#define SMALL_BLOCK 1024 /* a chunked reply goes through the connection's own buffer */

/* The form of Anthropic's errors. OpenAI's SDKs read the same `error.message`, `error.type` and `error.code`. */
void answer_with_error(struct passage *passage, unsigned status, const char *reason, const char *message,
                       const char *allowed_at) {
    if (passage->own_error)
        return;

    cleanup(freep) char *text = format("agentmon: %s", message);
    json_object *error = must(json_object_new_object());
    json_set_text(error, "type", status == MHD_HTTP_FORBIDDEN ? "permission_error" : "api_error");
    json_set_text(error, "code", reason);
    json_set_text(error, "message", text);
    if (allowed_at)
        json_set_text(error, "allowedAt", allowed_at);
    passage->own_status = status;
    passage->own_error = must(json_object_new_object());
    json_set_text(passage->own_error, "type", "error");
    json_object_object_add(passage->own_error, "error", error);
}

static struct MHD_Response *own_response(const struct passage *passage) {
    cleanup(freep) char *text = format("%s\n", json_line(passage->own_error));
    struct MHD_Response *response = must(MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY));

    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
    if (passage->request.fault)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    return response;
}

static ssize_t read_reply(void *context, uint64_t position, char *out, size_t room) {
    struct passage *passage = context;

    if (passage->error)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    /* With the last byte the passage ends, and a transfer that libcurl has yet to finish would lose its connection. */
    if (!passage->reply.has_ended)
        room = MIN(room, passage->reply.size - position - 1);

    ssize_t size = reply_read(&passage->reply, out, room);
    if (size == REPLY_END)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (size == REPLY_BROKEN)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (size == 0)
        passage_sleep(passage);
    upstream_resume(&passage->upstream);
    return size;
}

static struct MHD_Response *upstream_response(struct passage *passage) {
    struct reply *reply = &passage->reply;
    bool is_sized = reply->size != REPLY_UNKNOWN_SIZE;
    struct MHD_Response *response = must(MHD_create_response_from_callback(
        is_sized ? reply->size : MHD_SIZE_UNKNOWN, is_sized && reply->size > SMALL_BLOCK ? REPLY_WINDOW : SMALL_BLOCK,
        read_reply, passage, NULL));

    for (size_t i = 0; i < reply->headers.count; i++)
        MHD_add_response_header(response, reply->headers.list[i].name, reply->headers.list[i].value.bytes);
    headers_release(&reply->headers);
    return response;
}

bool answer_send(struct passage *passage) {
    struct MHD_Response *response = passage->own_error ? own_response(passage) : upstream_response(passage);
    enum MHD_Result result =
        MHD_queue_response(passage->connection, passage->own_status ?: passage->reply.status, response);

    MHD_destroy_response(response);
    return result == MHD_YES;
}
