#include "gateway/tools.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "gateway/scan.h"
#include "policy/route.h"
#include "redact/text.h"

#define MAX_STEPS 16
#define MAX_KEYS 32
#define UNNAMED "a tool has no name that can be read"
#define CLIENTS_FUNCTION "function:"
#define GEMINI_API "https://generativelanguage.googleapis.com/v1"

/* The kinds of object on the way to a tool. Nothing else is entered, so arguments and schemas may hold any key. */
enum place {
    REQUEST,
    MESSAGE,
    BLOCK,
    SOURCE,
    PROMPT,
    TOOL_CONFIG,
    TOOL,
    FUNCTION,
    SERVER,
    LOOKED_AT
};

/* Gemini takes each of its keys in two spellings. */
static const struct way {
    const char *key;
    enum place to;
} ways[LOOKED_AT][MAX_KEYS] = {
    [REQUEST] = {{"method", LOOKED_AT},
                 {"params", REQUEST},
                 {"model", LOOKED_AT},
                 {"web_search_options", LOOKED_AT},
                 {"input_file_id", LOOKED_AT},
                 {"toolConfig", TOOL_CONFIG},
                 {"tools", TOOL},
                 {"functions", FUNCTION},
                 {"mcp_servers", SERVER},
                 {"messages", MESSAGE},
                 {"additional_messages", MESSAGE},
                 {"input", MESSAGE},
                 {"items", MESSAGE},
                 {"attachments", MESSAGE},
                 {"contents", MESSAGE},
                 {"systemInstruction", MESSAGE},
                 {"system_instruction", MESSAGE},
                 {"content", BLOCK},
                 {"images", BLOCK},
                 {"mask", BLOCK},
                 {"prompt", PROMPT},
                 {"requests", REQUEST},
                 {"request", REQUEST},
                 {"body", REQUEST},
                 {"session", REQUEST},
                 {"thread", REQUEST},
                 {"agent", REQUEST},
                 {"batch", LOOKED_AT},
                 {"generateContentRequest", REQUEST},
                 {"generate_content_request", REQUEST}},
    [MESSAGE] = {{"type", LOOKED_AT},
                 {"uri", LOOKED_AT},
                 {"tools", TOOL},
                 {"content", BLOCK},
                 {"parts", BLOCK},
                 {"output", BLOCK},
                 {"result", LOOKED_AT},
                 {"attachments", MESSAGE}},
    [BLOCK] = {{"type", LOOKED_AT},
               {"uri", LOOKED_AT},
               {"file_url", LOOKED_AT},
               {"image_url", SOURCE},
               {"source", SOURCE},
               {"fileData", SOURCE},
               {"file_data", SOURCE},
               {"content", BLOCK},
               {"parts", BLOCK},
               {"functionResponse", BLOCK},
               {"function_response", BLOCK},
               {"tool", BLOCK},
               {"definition", TOOL},
               {"tool_changes", BLOCK}},
    [SOURCE] = {{"url", LOOKED_AT}, {"fileUri", LOOKED_AT}, {"file_uri", LOOKED_AT}, {"content", BLOCK}},
    [PROMPT] = {{"variables", LOOKED_AT}},
    [TOOL_CONFIG] = {{"tools", LOOKED_AT}},
    [TOOL] = {{"type", LOOKED_AT},
              {"name", LOOKED_AT},
              {"function", FUNCTION},
              {"custom", FUNCTION},
              {"tools", TOOL},
              {"functionDeclarations", FUNCTION},
              {"function_declarations", FUNCTION},
              {"mcpServers", SERVER},
              {"mcp_servers", SERVER},
              {"input_image_mask", BLOCK},
              {"input_schema", LOOKED_AT},
              {"parameters", LOOKED_AT},
              {"environment", LOOKED_AT},
              {"execution", LOOKED_AT},
              {"url", LOOKED_AT},
              {"server_url", LOOKED_AT},
              {"connector_id", LOOKED_AT},
              {"tunnel_id", LOOKED_AT}},
    [FUNCTION] = {{"name", LOOKED_AT}},
    [SERVER] = {{"url", LOOKED_AT}, {"streamableHttpTransport", SERVER}, {"streamable_http_transport", SERVER}},
};

/* The providers define these, and the client runs them. Any other type is taken to run at the provider. */
static const char *const clients_types[] = {
    "bash",
    "text_editor",
    "memory",
    "wait",
    "computer",
    "computer_toolset",
    "browser_toolset",
    "computer_use",
    "computer_use_preview",
    "local_shell",
    "apply_patch",
};

static const struct way call_ways[MAX_KEYS] = {{"name", LOOKED_AT}, {"arguments", LOOKED_AT}};

/* The values of an object's known keys. JSON's null counts as absent. */
struct object {
    const char *value;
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
    struct object object = {.value = value, .ways = known};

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

/* A function whose name could pass for a provider's tool gets a prefix of its own. */
static void add_function(struct tools *tools, const char *value) {
    cleanup(freep) char *name = read_text(value);
    cleanup(freep) char *prefixed = name && (is_providers_tool(name) || text_after(name, CLIENTS_FUNCTION))
                                        ? format(CLIENTS_FUNCTION "%s", name)
                                        : NULL;

    add(tools, prefixed ?: name);
}

static void add_address(struct tools *tools, const char *prefix, const char *address, size_t length) {
    cleanup(freep) char *masked = redact_text(address, length, &length);
    cleanup(freep) char *name = format("%s%.*s", prefix, (int)length, masked ?: address);

    add(tools, name);
}

/* The provider calls this server itself, and the agent chooses the label, so only the address says what it is. */
static void add_server(struct tools *tools, const char *value) {
    cleanup(freep) char *address = read_text(value);

    if (address)
        add_address(tools, PROVIDER_SERVER, address, strcspn(address, "?"));
    else
        tools->opaque = UNNAMED;
}

/* A file that Gemini already has is fetched from nowhere. */
static bool is_gemini_file(const char *url) {
    const char *version = text_after(url, GEMINI_API);
    const char *id = text_after(version ? text_after(version, "beta/") ?: text_after(version, "/") ?: "" : url, "files/");

    return id && !id[strspn(id, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

/* Adds the origin of a URL that the provider would fetch. */
static void add_source(struct tools *tools, const char *value) {
    if (!tools->is_for_model || !value || *value != '"' || text_after(value, "\"data:"))
        return;

    cleanup(freep) char *url = read_text(value);
    if (!url) {
        tools->opaque = "a URL in it holds a NUL";
    } else if (*url && !text_after(url, "data:") && !is_gemini_file(url)) {
        const char *colon = url + strcspn(url, ":/?#"), *host = text_after(colon, "://") ?: colon;

        add_address(tools, PROVIDER_URL, url, host + strcspn(host, "/?#") - url);
    }
}

static void add_providers(struct tools *tools, const char *type) {
    cleanup(freep) char *name = format(PROVIDER_TOOL "%s", type);

    add(tools, name);
}

static bool runs_at_client(const struct object *tool, const char *type) {
    for (size_t i = 0; i < COUNT_OF(clients_types); i++)
        if (text_equal(type, clients_types[i]))
            return true;
    return (text_equal(type, "shell") && scan_is(scan_field(field(tool, "environment"), "type"), "local")) ||
           (text_equal(type, "tool_search") && scan_is(field(tool, "execution"), "client"));
}

/* `web_search_20250305` and `web_search_2025_08_26` are both `web_search`. Other APIs have typed "tools" too. */
static void add_built_in(struct tools *tools, const struct object *tool, char *type) {
    char *date = strstr(type, "_20");

    if (date && !date[strspn(date, "_0123456789")])
        *date = '\0';
    if (!*type || runs_at_client(tool, type) || (!tools->is_for_model && !strchr(type, ':')))
        add(tools, type);
    else
        add_providers(tools, type);
}

static bool leads_on(const struct object *object, const char *key) {
    for (const struct way *way = object->ways; way->key; way++)
        if (text_equal(way->key, key))
            return way->to != LOOKED_AT;
    return false;
}

/* Gemini names a tool by its key, as in {"googleSearch": {}}, which is the same as `google_search`. */
static void add_keys(struct tools *tools, const struct object *tool) {
    cleanup(buffer_release) struct buffer key = {0}, type = {0};

    for (struct member member = {0}; scan_next(tool->value, &member);) {
        scan_string(member.key, &key);
        if (*member.value == 'n' || leads_on(tool, key.bytes))
            continue;
        type.size = 0;
        buffer_add_text(&type, "");
        for (const char *at = key.bytes; *at; at++) {
            buffer_add_text(&type, isupper((uint8_t)*at) ? "_" : "");
            buffer_add(&type, &(char){(char)tolower((uint8_t)*at)}, 1);
        }
        add_built_in(tools, tool, type.bytes);
    }
}

static void add_servers(struct tools *tools, const struct object *tool) {
    static const char *const keys[] = {"server_url", "url", "connector_id", "tunnel_id"};
    bool has_address = false;

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (field(tool, keys[i])) {
            add_server(tools, field(tool, keys[i]));
            has_address = true;
        }
    }
    if (!has_address)
        tools->opaque = UNNAMED;
}

/* A server may ignore a type that it does not know, so no type hides what has the fields of a function. */
static void visit_tool(struct tools *tools, const struct object *tool) {
    cleanup(freep) char *type = field(tool, "type") ? read_text(field(tool, "type")) : text_copy("function");
    const char *name = field(tool, "name");
    bool is_wrapped = field(tool, "function") || field(tool, "custom");

    if (name && (field(tool, "input_schema") || field(tool, "parameters")))
        add_function(tools, name);
    if (!type || *tool->value != '{') {
        tools->opaque = UNNAMED;
    } else if (!name && !field(tool, "type") && !is_wrapped) {
        add_keys(tools, tool);
    } else if (text_equal(type, "function") || text_equal(type, "custom")) {
        if (name || !is_wrapped)
            add_function(tools, name);
    } else if (text_equal(type, "mcp") || text_equal(type, "mcp_server")) {
        add_servers(tools, tool);
    } else if (text_equal(type, "mcp_toolset") || text_equal(type, "namespace")) {
        /* The one only refers to one of `mcp_servers`, and the other only holds tools. */
        if (name && !field(tool, "tools"))
            add_function(tools, name);
    } else {
        add_built_in(tools, tool, type);
    }
}

/* Other APIs have a `model` too. */
static bool asks_model(const struct object *request) {
    return field(request, "model") && (field(request, "messages") || field(request, "input") ||
                                       field(request, "contents") || field(request, "prompt"));
}

static void visit_request(struct tools *tools, const struct object *request) {
    const char *value = field(request, "method"), *agent = field(request, "agent"), *batch = field(request, "batch");
    cleanup(freep) char *method = read_text(value);

    tools->is_for_model |= asks_model(request);
    if (value && !method)
        tools->opaque = "its method is not plain text";
    if (field(request, "web_search_options"))
        add_providers(tools, "web_search");
    /* One of Gemini's own agents, which searches and runs code unasked. */
    if (tools->is_for_model && agent && *agent == '"' && field(request, "input"))
        add_providers(tools, "agent");
    if (field(request, "input_file_id") || (tools->is_for_model && batch && *batch == '{'))
        tools->opaque = "it starts a batch, whose requests the gateway cannot read";
    if (method && strcasecmp(method, "tools/call") == 0) {
        struct object call = read_object(tools, field(request, "params"), call_ways);

        add_function(tools, field(&call, "name"));
        tools->arguments = tools->arguments ?: field(&call, "arguments");
    }
}

/* A tool's result may have a `uri` too, so that counts only in what is typed as a medium. */
static void add_sources(struct tools *tools, const struct object *object) {
    static const char *const keys[] = {"url", "file_url", "image_url", "fileUri", "file_uri"};
    static const char *const media[] = {"image", "audio", "video", "document"};
    cleanup(freep) char *type = read_text(field(object, "type"));

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        add_source(tools, field(object, keys[i]));
    for (size_t i = 0; type && i < COUNT_OF(media); i++)
        if (text_equal(type, media[i]))
            add_source(tools, field(object, "uri"));
}

/* What a server once listed is history, and offers nothing. */
static bool is_listing(const struct object *message) {
    cleanup(freep) char *type = read_text(field(message, "type"));

    return type && text_equal(type, "mcp_list_tools");
}

/* Gemini has the address one level further in. */
static void visit_server(struct tools *tools, const struct object *server) {
    if (field(server, "url") ||
        !(field(server, "streamableHttpTransport") || field(server, "streamable_http_transport")))
        add_server(tools, field(server, "url"));
}

static void visit(struct tools *tools, const char *value, enum place place, int steps);

/* A prompt's variables are blocks under any names. A tool's result is blocks only if it is a list. */
static void visit_loose_blocks(struct tools *tools, const struct object *object, int steps) {
    const char *variables = field(object, "variables"), *result = field(object, "result");

    for (struct member member = {0}; variables && *variables == '{' && scan_next(variables, &member);)
        visit(tools, member.value, BLOCK, steps);
    if (result && *result == '[')
        visit(tools, result, BLOCK, steps);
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
        visit_server(tools, &object);
    if (place == REQUEST)
        visit_request(tools, &object);
    if (place == MESSAGE || place == BLOCK || place == SOURCE)
        add_sources(tools, &object);
    if (place == TOOL_CONFIG && field(&object, "tools"))
        tools->opaque = "its tools are in a form that the gateway does not read";
    if (place == TOOL)
        visit_tool(tools, &object);
    if (place == FUNCTION)
        add_function(tools, field(&object, "name"));
    visit_loose_blocks(tools, &object, steps + 1);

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
    texts_free(tools->names, tools->count);
    *tools = (struct tools){0};
}
