#include "broker/request.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "broker/broker.h"
#include "broker/listeners.h"
#include "broker/masks.h"
#include "broker/private.h"
#include "kernel/slots.h"
#include "node/agents.h"
#include "node/node.h"
#include "record/tags.h"

/* So that a line always fits the record. */
#define MAX_RECORDED_TOOLS 64
#define MAX_RECORDED_BYTES 4096

/* Gives an array that borrows the texts. */
static const char **texts_of(json_object *message, const char *key, size_t *ret_count) {
    json_object *array = json_field(message, key, json_type_array);
    size_t count = *ret_count = array ? json_object_array_length(array) : 0;
    const char **texts = must(calloc(count + 1, sizeof(*texts)));

    for (size_t i = 0; i < count; i++)
        texts[i] = json_object_get_string(json_object_array_get_idx(array, i)) ?: "";
    return texts;
}

static void inherit_trace(json_object *message, const char *spelled_tags) {
    if (!spelled_tags || json_text(message, "trace"))
        return;
    scoped_json *tags = json_parse_object(spelled_tags, strlen(spelled_tags));

    json_set_text(message, "trace", json_text(tags, TRACE_TAG));
}

struct gateway_request *gateway_request_new(struct broker *broker, const struct managed_agent *managed,
                                            json_object *message) {
    struct gateway_request *request = allocate(struct gateway_request);
    struct routed_request *routed = &request->routed;
    char *masked_path = mask_question(message, managed, listener_of(broker, managed)->routing);
    uint64_t random;

    *request = (struct gateway_request){
        .number = json_number(message, "id"),
        .message = json_object_get(message),
        .routed = {json_text(message, "route") ?: "", json_text(message, "method") ?: "",
                   json_text(message, "path") ?: "", json_number(message, "size"),
                   .opaque = json_text(message, "opaque"), .fault = json_text(message, "fault"),
                   .is_mcp = json_flag(message, "mcp"), .is_for_model = json_flag(message, "forModel")},
        .masked_path = masked_path,
        .slot = managed->spec.slot,
        .serial = managed->spec.serial,
        .shown = -1,
    };
    inherit_trace(message, managed->spec.tags);
    routed->tools = texts_of(message, "tools", &routed->tool_count);
    request->target =
        format("%.16s %.*s%.*s", routed->method, MAX_NAME_BYTES, routed->route, MAX_RECORDED_BYTES, masked_path);
    arc4random_buf(&random, sizeof(random));
    snprintf(request->id, sizeof(request->id), "r%011" PRIx64, random >> 20);
    fields_append(&request->identity, managed->identity.text, managed->identity.size);
    HASH_ADD(hh, broker->requests, number, sizeof(request->number), request);
    return request;
}

void gateway_request_free(struct broker *broker, struct gateway_request *request) {
    HASH_DEL(broker->requests, request);
    json_object_put(request->message);
    free((void *)request->routed.tools);
    free(request->masked_path);
    free(request->target);
    fields_release(&request->identity);
    free(request->upstream);
    free(request->credential);
    closep(&request->shown);
    free(request->approved_by);
    free(request);
}

struct gateway_request *gateway_request_of(struct broker *broker, json_object *message) {
    int64_t number = json_number(message, "id");
    struct gateway_request *request;

    HASH_FIND(hh, broker->requests, &number, sizeof(number), request);
    return request;
}

struct managed_agent *gateway_request_agent(struct broker *broker, const struct gateway_request *request) {
    struct managed_agent *managed = node_slots(broker->node)[request->slot];

    return managed && managed->agent && managed->spec.serial == request->serial ? managed : NULL;
}

enum tier gateway_request_tier_now(struct broker *broker, const struct gateway_request *request) {
    const volatile struct standing *standing = slot_standing(node_kernel(broker->node), request->slot);

    return tier_in_force(ceiling_at(standing, clock_boot() / MILLISECOND), standing->drop).tier;
}

struct route_ruling gateway_request_judge(struct broker *broker, struct gateway_request *request) {
    const struct listener *listener = listener_of(broker, node_slots(broker->node)[request->slot]);

    request->tier = gateway_request_tier_now(broker, request);
    request->policy_version = listener->version;
    struct route_ruling ruling = route_ruling_on(listener->routing, &request->routed, request->tier);
    if (ruling.route && !request->upstream) {
        request->upstream = text_copy(ruling.route->upstream);
        request->credential = text_copy(ruling.route->credential.name);
    }
    return ruling;
}

static void put_start(struct fields *fields, const char *key, const char *value) {
    cleanup(freep) char *start = value ? must(strndup(value, MAX_RECORDED_BYTES)) : NULL;

    if (start)
        fields_text(fields, key, start);
}

static void put_tools(const struct routed_request *routed, struct fields *fields) {
    size_t count = MIN(routed->tool_count, MAX_RECORDED_TOOLS);
    char *starts[MAX_RECORDED_TOOLS] = {0};

    for (size_t i = 0; i < count; i++)
        starts[i] = must(strndup(routed->tools[i], MAX_TOOL_NAME_BYTES));
    fields_texts(fields, "tools", (const char *const *)starts, count);
    if (count < routed->tool_count)
        fields_number(fields, "toolCount", routed->tool_count);
    while (count)
        free(starts[--count]);
}

static void put_kinds(struct fields *fields, json_object *message, const char *key) {
    size_t count;
    cleanup(freep) const char **kinds = texts_of(message, key, &count);

    if (count)
        fields_texts(fields, key, kinds, count);
}

void gateway_request_describe(const struct gateway_request *request, const char *tool, struct fields *fields) {
    const struct routed_request *routed = &request->routed;
    const char *arguments = json_text(request->message, "arguments");

    fields_text(fields, "target", request->target);
    fields_text(fields, "request", request->id);
    put_start(fields, "route", routed->route);
    put_start(fields, "method", routed->method);
    put_start(fields, "path", request->masked_path);
    put_start(fields, "query", json_text(request->message, "query"));
    put_start(fields, "upstream", request->upstream);
    put_start(fields, "tool", tool ?: routed->tool_count == 1 ? routed->tools[0] : NULL);
    if (routed->tool_count > 1)
        put_tools(routed, fields);
    /* A list, as for a program. */
    if (arguments)
        fields_texts(fields, "arguments", &arguments, 1);
    put_start(fields, "credential", request->credential);
    put_start(fields, "trace", json_text(request->message, "trace"));
    put_kinds(fields, request->message, "redacted");
    put_kinds(fields, request->message, "secrets");
    fields_number(fields, "bytes", json_number(request->message, "bytes"));
}

struct gateway_request *gateway_requests_first(struct broker *broker) {
    return broker->requests;
}
