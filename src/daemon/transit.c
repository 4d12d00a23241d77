#include "daemon/transit.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "daemon/question_masks.h"
#include "kernel/slots.h"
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

struct transit *transit_new(struct daemon *daemon, const struct resident *resident, json_object *message) {
    struct transit *transit = allocate(struct transit);
    struct routed_request *request = &transit->request;
    char *masked_path = mask_question(message, resident);
    uint64_t random;

    *transit = (struct transit){
        .number = json_number(message, "id"),
        .message = json_object_get(message),
        .request = {json_text(message, "route") ?: "", json_text(message, "method") ?: "",
                    json_text(message, "path") ?: "", json_number(message, "size"),
                    .opaque = json_text(message, "opaque"), .fault = json_text(message, "fault"),
                    .is_mcp = json_flag(message, "mcp"), .is_for_model = json_flag(message, "forModel")},
        .masked_path = masked_path,
        .slot = resident->placement.slot,
        .serial = resident->placement.serial,
        .shown = -1,
    };
    inherit_trace(message, resident->placement.tags);
    request->tools = texts_of(message, "tools", &request->tool_count);
    transit->target =
        format("%.16s %.*s%.*s", request->method, MAX_NAME_BYTES, request->route, MAX_RECORDED_BYTES, masked_path);
    arc4random_buf(&random, sizeof(random));
    snprintf(transit->id, sizeof(transit->id), "r%011" PRIx64, random >> 20);
    fields_append(&transit->identity, resident->identity.text, resident->identity.size);
    HASH_ADD(hh, daemon->transits, number, sizeof(transit->number), transit);
    return transit;
}

void transit_free(struct daemon *daemon, struct transit *transit) {
    HASH_DEL(daemon->transits, transit);
    json_object_put(transit->message);
    free((void *)transit->request.tools);
    free(transit->masked_path);
    free(transit->target);
    fields_release(&transit->identity);
    free(transit->upstream);
    free(transit->credential);
    closep(&transit->shown);
    free(transit->approved_by);
    free(transit);
}

struct transit *transit_of(const struct daemon *daemon, json_object *message) {
    int64_t number = json_number(message, "id");
    struct transit *transit;

    HASH_FIND(hh, daemon->transits, &number, sizeof(number), transit);
    return transit;
}

struct resident *transit_resident(const struct daemon *daemon, const struct transit *transit) {
    struct resident *resident = daemon->residents[transit->slot];

    return resident && resident->agent && resident->placement.serial == transit->serial ? resident : NULL;
}

enum tier transit_tier_now(const struct daemon *daemon, const struct transit *transit) {
    const volatile struct standing *standing = slot_standing(daemon->kernel, transit->slot);

    return tier_in_force(ceiling_at(standing, clock_boot() / MILLISECOND), standing->drop).tier;
}

struct route_ruling transit_judge(const struct daemon *daemon, struct transit *transit) {
    const struct door *door = &daemon->residents[transit->slot]->door;

    transit->tier = transit_tier_now(daemon, transit);
    transit->policy_version = door->version;
    struct route_ruling ruling = route_ruling_on(door->routing, &transit->request, transit->tier);
    if (ruling.route && !transit->upstream) {
        transit->upstream = text_copy(ruling.route->upstream);
        transit->credential = text_copy(ruling.route->credential.name);
    }
    return ruling;
}

static void put_start(struct fields *fields, const char *key, const char *value) {
    cleanup(freep) char *start = value ? must(strndup(value, MAX_RECORDED_BYTES)) : NULL;

    if (start)
        fields_text(fields, key, start);
}

static void put_tools(const struct routed_request *request, struct fields *fields) {
    size_t count = MIN(request->tool_count, MAX_RECORDED_TOOLS);
    char *starts[MAX_RECORDED_TOOLS] = {0};

    for (size_t i = 0; i < count; i++)
        starts[i] = must(strndup(request->tools[i], MAX_TOOL_NAME_BYTES));
    fields_texts(fields, "tools", (const char *const *)starts, count);
    if (count < request->tool_count)
        fields_number(fields, "toolCount", request->tool_count);
    while (count)
        free(starts[--count]);
}

static void put_kinds(struct fields *fields, json_object *message, const char *key) {
    size_t count;
    cleanup(freep) const char **kinds = texts_of(message, key, &count);

    if (count)
        fields_texts(fields, key, kinds, count);
}

void transit_describe(const struct transit *transit, const char *tool, struct fields *fields) {
    const struct routed_request *request = &transit->request;
    const char *arguments = json_text(transit->message, "arguments");

    fields_text(fields, "target", transit->target);
    fields_text(fields, "request", transit->id);
    put_start(fields, "route", request->route);
    put_start(fields, "method", request->method);
    put_start(fields, "path", transit->masked_path);
    put_start(fields, "query", json_text(transit->message, "query"));
    put_start(fields, "upstream", transit->upstream);
    put_start(fields, "tool", tool ?: request->tool_count == 1 ? request->tools[0] : NULL);
    if (request->tool_count > 1)
        put_tools(request, fields);
    /* A list, as for a program. */
    if (arguments)
        fields_texts(fields, "arguments", &arguments, 1);
    put_start(fields, "credential", transit->credential);
    put_start(fields, "trace", json_text(transit->message, "trace"));
    put_kinds(fields, transit->message, "redacted");
    put_kinds(fields, transit->message, "secrets");
    fields_number(fields, "bytes", json_number(transit->message, "bytes"));
}
