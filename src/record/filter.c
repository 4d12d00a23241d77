#include "record/filter.h"

#include "base/clock.h"
#include "record/parsed.h"
#include "record/tags.h"

static bool is_text(json_object *value, const char *text) {
    return json_object_is_type(value, json_type_string) && text_equal(json_object_get_string(value), text);
}

static bool names(json_object *line, const char *name) {
    json_object *agents = json_field(line, "agents", json_type_array);

    for (size_t i = 0; agents && i < json_object_array_length(agents); i++)
        if (is_text(json_object_array_get_idx(agents, i), name))
            return true;
    return field_is(line, "agent", name) || field_is(line, "workload", name);
}

static bool is_about(json_object *line, const char *agent) {
    const char *workspace = json_text(line, "workspace");
    const char *rest = workspace ? text_after(agent, workspace) : NULL;

    return names(line, rest && *rest == '/' ? rest + 1 : agent);
}

/* Stored times have one width and one zone, so they sort as text. */
static bool is_since(json_object *line, uint64_t since) {
    char earliest[TIME_TEXT_SIZE];

    time_format(since, earliest);
    return strcmp(text_or(line, "time", ""), earliest) >= 0;
}

bool filter_keeps(const struct filter *filter, json_object *line) {
    return (!filter->denied || (field_is(line, "type", "decision") && field_is(line, "verdict", "deny"))) &&
           (!filter->agent || is_about(line, filter->agent)) && (!filter->since || is_since(line, filter->since)) &&
           tags_include(json_field(line, "tags", json_type_object), filter->tags);
}

int since_parse(const char *text, uint64_t now, uint64_t *ret) {
    uint64_t length;

    if (duration_parse(text, &length) < 0)
        return time_parse(text, ret);
    *ret = length < now ? now - length : 0;
    return 0;
}
