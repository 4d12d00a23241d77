#include "gateway/tools.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "gateway/scan.h"
#include "policy/route.h"
#include "redact/text.h"

#define MAX_STEPS 16
#define MAX_KEYS 20
#define UNNAMED "a tool has no name that can be read"

/* The kinds of object on the way to a tool. Nothing else is entered, so arguments and schemas may hold any key. */
enum place {
    REQUEST,
    MESSAGE,
    BLOCK,
    TOOL,
    FUNCTION,
    SERVER,
    LOOKED_AT
};

static const struct way {
    const char *key;
    enum place to;
} ways[LOOKED_AT][MAX_KEYS] = {
    [REQUEST] = {{"method", LOOKED_AT},
                 {"params", REQUEST},
                 {"web_search_options", LOOKED_AT},
                 {"input_file_id", LOOKED_AT},
                 {"toolConfig", LOOKED_AT},
                 {"tools", TOOL},
                 {"functions", FUNCTION},
                 {"mcp_servers", SERVER},
                 {"messages", MESSAGE},
                 {"additional_messages", MESSAGE},
                 {"input", MESSAGE},
                 {"items", MESSAGE},
                 {"attachments", MESSAGE},
                 {"requests", REQUEST},
                 {"body", REQUEST},
                 {"session", REQUEST},
                 {"thread", REQUEST},
                 {"agent", REQUEST}},
    [MESSAGE] = {{"type", LOOKED_AT}, {"tools", TOOL}, {"content", BLOCK}, {"attachments", MESSAGE}},
    [BLOCK] = {{"tool", BLOCK}, {"definition", TOOL}, {"tool_changes", BLOCK}},
    [TOOL] = {{"type", LOOKED_AT},
              {"name", LOOKED_AT},
              {"function", FUNCTION},
              {"custom", FUNCTION},
              {"tools", TOOL},
              {"input_schema", LOOKED_AT},
              {"parameters", LOOKED_AT},
              {"server_url", LOOKED_AT},
              {"connector_id", LOOKED_AT}},
    [FUNCTION] = {{"name", LOOKED_AT}},
    [SERVER] = {{"url", LOOKED_AT}},
};

static const struct way call_ways[MAX_KEYS] = {{"name", LOOKED_AT}, {"arguments", LOOKED_AT}};

/* The values of an object's known keys. JSON's null counts as absent. */
struct object {
    const struct way *ways;
    const char *values[MAX_KEYS];
};

/* Go's decoder ignores case, and so takes the Kelvin sign for k and the long s for s. A C string ends at a NUL. */
static bool resembles(const char *key, const char *known) {
    for (; *known; known++) {
        const char *rest = *known == 'k' ? text_after(key, "\u212a") : *known == 's' ? text_after(key, "\u017f") : NULL;

        if (!rest && tolower((uint8_t)*key) != tolower(*known))
            return false;
        key = rest ?: key + 1;
    }
    return !*key;
}

static struct object read_object(struct tools *tools, const char *value, const struct way *known) {
    cleanup(buffer_release) struct buffer key = {0};
    struct object object = {.ways = known};

    for (struct member member = {0}; value && *value == '{' && scan_next(value, &member);) {
        scan_string(member.key, &key);
        for (size_t i = 0; known[i].key; i++)
            if (key.size == strlen(known[i].key) && text_equal(key.bytes, known[i].key))
                object.values[i] = *member.value == 'n' ? NULL : member.value;
            else if (resembles(key.bytes, known[i].key))
                tools->opaque = "a key differs only in its spelling from one that leads to tools";
    }
    return object;
}

static const char *field(const struct object *object, const char *key) {
    for (size_t i = 0; object->ways[i].key; i++)
        if (text_equal(object->ways[i].key, key))
            return object->values[i];
    return NULL;
}

/* NULL unless the value is a string with no NUL. */
static char *read_text(const char *value) {
    cleanup(buffer_release) struct buffer text = {0};

    if (!value || *value != '"')
        return NULL;
    scan_string(value, &text);
    return strlen(text.bytes) == text.size ? take_ptr(text.bytes) : NULL;
}

static void add(struct tools *tools, const char *name) {
    size_t length = name ? strlen(name) : 0;
    bool is_plain = length > 0 && length <= MAX_TOOL_NAME_BYTES;

    for (size_t i = 0; is_plain && i < length; i++)
        is_plain = name[i] >= ' ' && name[i] <= '~';
    if (!is_plain) {
        tools->opaque = length ? "a tool's name is longer than 256 bytes, or is not printable ASCII" : UNNAMED;
        return;
    }
    for (size_t i = 0; i < tools->count; i++)
        if (text_equal(tools->names[i], name))
            return;
    tools->bytes += length;
    if (tools->count == MAX_BODY_TOOLS || tools->bytes > MAX_BODY_TOOL_BYTES)
        tools->opaque = "it has too many tools";
    else
        *array_append(tools->names, tools->count) = text_copy(name);
}

static void add_value(struct tools *tools, const char *value) {
    cleanup(freep) char *name = read_text(value);

    add(tools, name);
}

/* The provider calls this server itself, and the agent chooses the label, so only the address says what it is. */
static void add_server(struct tools *tools, const char *value) {
    cleanup(freep) char *address = read_text(value);
    cleanup(freep) char *name = address ? format("mcp:%.*s", (int)strcspn(address, "?"), address) : NULL;
    cleanup(freep) char *masked = name ? redact_text(name, strlen(name), NULL) : NULL;

    add(tools, masked ?: name);
}

/* `web_search_20250305` and `web_search_2025_08_26` are both `web_search`. */
static void add_built_in(struct tools *tools, char *type) {
    char *date = strstr(type, "_20");

    if (date && !date[strspn(date, "_0123456789")])
        *date = '\0';
    add(tools, type);
}

/* A server may ignore a type that it does not know, so no type hides what has the fields of a function. */
static void visit_tool(struct tools *tools, const struct object *tool) {
    cleanup(freep) char *type = field(tool, "type") ? read_text(field(tool, "type")) : text_copy("function");
    const char *url = field(tool, "server_url"), *connector = field(tool, "connector_id"), *name = field(tool, "name");

    if (name && (field(tool, "input_schema") || field(tool, "parameters")))
        add_value(tools, name);
    if (!type) {
        tools->opaque = UNNAMED;
    } else if (text_equal(type, "function") || text_equal(type, "custom")) {
        if (name || !(field(tool, "function") || field(tool, "custom")))
            add_value(tools, name);
    } else if (text_equal(type, "mcp")) {
        add_server(tools, url ?: connector);
        add_server(tools, connector ?: url);
    } else if (text_equal(type, "mcp_toolset") || text_equal(type, "namespace")) {
        /* The one only refers to one of `mcp_servers`, and the other only holds tools. */
        if (name && !field(tool, "tools"))
            add_value(tools, name);
    } else {
        add_built_in(tools, type);
    }
}

static void visit_request(struct tools *tools, const struct object *request) {
    const char *value = field(request, "method");
    cleanup(freep) char *method = read_text(value);

    if (value && !method)
        tools->opaque = "its method is not plain text";
    if (field(request, "web_search_options"))
        add(tools, "web_search");
    if (field(request, "input_file_id"))
        tools->opaque = "the batch's requests are in an uploaded file";
    if (field(request, "toolConfig"))
        tools->opaque = "its tools are in a form that the gateway does not read";
    if (method && strcasecmp(method, "tools/call") == 0) {
        struct object call = read_object(tools, field(request, "params"), call_ways);

        add_value(tools, field(&call, "name"));
        tools->arguments = tools->arguments ?: field(&call, "arguments");
    }
}

/* What a server once listed is history, and offers nothing. */
static bool is_listing(const struct object *message) {
    cleanup(freep) char *type = read_text(field(message, "type"));

    return type && text_equal(type, "mcp_list_tools");
}

static void visit(struct tools *tools, const char *value, enum place place, int steps) {
    if (steps == MAX_STEPS)
        tools->opaque = "its tools are nested too deeply";
    if (tools->opaque)
        return;
    if (*value == '[') {
        for (struct member member = {0}; !tools->opaque && scan_next(value, &member);)
            visit(tools, member.value, place, steps + 1);
        return;
    }

    struct object object = read_object(tools, value, ways[place]);
    if (place == SERVER)
        add_server(tools, field(&object, "url"));
    if (place == REQUEST)
        visit_request(tools, &object);
    if (place == TOOL)
        visit_tool(tools, &object);
    if (place == FUNCTION)
        add_value(tools, field(&object, "name"));

    bool lists_tools = place == MESSAGE && is_listing(&object);
    for (size_t i = 0; ways[place][i].key; i++)
        if (object.values[i] && ways[place][i].to != LOOKED_AT && !(lists_tools && ways[place][i].to == TOOL))
            visit(tools, object.values[i], ways[place][i].to, steps + 1);
}

void tools_find(const char *body, struct tools *tools) {
    const char *value = scan_first(body);

    if (*value != '{' && *value != '[')
        tools->opaque = "it is not a JSON object or array";
    visit(tools, value, REQUEST, 0);
}

void tools_release(struct tools *tools) {
    for (size_t i = 0; i < tools->count; i++)
        free(tools->names[i]);
    free(tools->names);
    *tools = (struct tools){0};
}
