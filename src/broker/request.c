#include "broker/request.h"

#include <inttypes.h>
#include <sys/param.h>

#include "broker/private.h"
#include "kernel/slots.h"
#include "record/tags.h"

/* So that a line always fits the record. */
#define MAX_RECORDED_TOOLS 64
#define MAX_RECORDED_BYTES 4096

/* Returns an array that borrows the texts. */
static const char **texts_of(json_object *message, const char *key, size_t *ret_count) {
    json_object *array = json_list(message, key);
    size_t count = *ret_count = json_count(array);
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
        .arguments = json_text(message, "arguments"),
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

/* Returns the start of the text as a new item of `array`, which owns it. NULL for NULL. */
static const char *start_of(json_object *array, const char *text, size_t size) {
    if (!text)
        return NULL;
    json_object *start = must(json_object_new_string_len(text, strnlen(text, size)));

    json_object_array_add(array, start);
    return json_object_get_string(start);
}

json_object *gateway_request_describe(const struct gateway_request *request, const char *tool, struct entry *entry) {
    const struct routed_request *routed = &request->routed;
    struct entry asked = entry_of(request->message);
    json_object *texts = must(json_object_new_array());

    for (size_t i = 0; routed->tool_count > 1 && i < MIN(routed->tool_count, MAX_RECORDED_TOOLS); i++)
        start_of(texts, routed->tools[i], MAX_TOOL_NAME_BYTES);
    if (routed->tool_count > 1)
        entry->tools = (struct text_list){.array = texts, .count = json_object_array_length(texts)};
    entry->tool_count = routed->tool_count > MAX_RECORDED_TOOLS ? routed->tool_count : 0;
    entry->identity = &request->identity;
    entry->target = request->target;
    entry->request = request->id;
    entry->route = start_of(texts, routed->route, MAX_RECORDED_BYTES);
    entry->method = start_of(texts, routed->method, MAX_RECORDED_BYTES);
    entry->path = start_of(texts, request->masked_path, MAX_RECORDED_BYTES);
    entry->query = start_of(texts, asked.query, MAX_RECORDED_BYTES);
    entry->upstream = start_of(texts, request->upstream, MAX_RECORDED_BYTES);
    entry->tool = start_of(texts, tool ?: routed->tool_count == 1 ? routed->tools[0] : NULL, MAX_RECORDED_BYTES);
    entry->credential = start_of(texts, request->credential, MAX_RECORDED_BYTES);
    entry->trace = start_of(texts, asked.trace, MAX_RECORDED_BYTES);
    entry->redacted = asked.redacted.count ? asked.redacted : (struct text_list){0};
    entry->secrets = asked.secrets.count ? asked.secrets : (struct text_list){0};
    entry->bytes = OPTIONAL(asked.bytes.value);
    /* A list, as for a program. */
    entry->arguments = (struct text_list){.items = request->arguments ? &request->arguments : NULL, .count = 1};
    return texts;
}

struct gateway_request *gateway_requests_first(struct broker *broker) {
    return broker->requests;
}
