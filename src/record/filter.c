#include "record/filter.h"

#include "base/clock.h"
#include "record/tags.h"

static bool names(const struct entry *entry, const char *name) {
    for (size_t i = 0; i < entry->agents.count; i++)
        if (text_is(text_list_at(&entry->agents, i), name))
            return true;
    return text_is(entry->agent, name) || text_is(entry->workload, name);
}

static bool is_about(const struct entry *entry, const char *agent) {
    const char *rest = entry->workspace ? text_after(agent, entry->workspace) : NULL;

    return names(entry, rest && *rest == '/' ? rest + 1 : agent);
}

/* Stored times have one width and one zone, so they sort as text. */
static bool is_since(const struct entry *entry, uint64_t since) {
    char earliest[TIME_TEXT_SIZE];

    time_format(since, earliest);
    return strcmp(entry->time ?: "", earliest) >= 0;
}

bool filter_keeps(const struct filter *filter, const struct entry *entry) {
    return (!filter->denied || (entry->type == ENTRY_DECISION && entry->verdict == VERDICT_DENY)) &&
           (!filter->agent || is_about(entry, filter->agent)) && (!filter->since || is_since(entry, filter->since)) &&
           tags_include(entry->tags.object, filter->tags);
}

int since_parse(const char *text, uint64_t now, uint64_t *ret) {
    uint64_t length;

    if (duration_parse(text, &length) < 0)
        return time_parse(text, ret);
    *ret = length < now ? now - length : 0;
    return 0;
}
