#include "report/scope.h"

#include <errno.h>

#include "base/log.h"
#include "control/protocol.h"
#include "record/prefilter.h"
#include "record/reader.h"
#include "record/tags.h"
#include "report/items.h"

void scope_release(struct scope *scope) {
    free(scope->found_workspace);
    json_object_put(scope->incident_ids);
    json_object_put(scope->members);
}

/* Returns false to stop. */
typedef bool line_taker(struct scope *scope, const struct entry *entry);

/* Damage is passed over here: the chain's check tells of it. */
static bool read_lines(struct scope *scope, const char *directory, enum entry_type type, line_taker *take) {
    cleanup(reader_closep) struct reader *reader = NULL;
    struct line line;

    int r = reader_open(directory, (struct filter){.agent = scope->agent}, &reader);
    while (reader && r != -EACCES && (r = reader_next(reader, &line)) != 0) {
        scoped_entry entry = entry_parse(r > 0 && prefilter_type(line) == type ? line : (struct line){0});

        if (entry.json && !take(scope, &entry))
            return false;
    }
    return true;
}

static bool take_workspace(struct scope *scope, const struct entry *entry) {
    const char *workspace = entry->workspace;

    if (!workspace || !(text_is(entry->agent, scope->agent) || text_is(entry->workload, scope->agent)))
        return true;
    scope->found_workspace = scope->found_workspace ?: text_copy(workspace);
    return text_equal(workspace, scope->found_workspace);
}

static bool knows_id(const struct scope *scope, const char *id) {
    return id && json_object_object_get_ex(scope->incident_ids, id, NULL);
}

static bool take_incident(struct scope *scope, const struct entry *entry) {
    const char *id = entry->id, *earlier = entry->earlier_id;

    if (!id || !(knows_id(scope, id) || knows_id(scope, earlier)) ||
        (scope->workspace && !text_is(entry->workspace, scope->workspace)))
        return true;
    json_set_flag(scope->incident_ids, id, true);
    json_set_flag(scope->incident_ids, earlier ?: id, true);
    text_replace(&scope->found_workspace, entry->workspace ?: "");
    for_each_item (entry->agents.array, name) {
        json_object *member = part_in(scope->members, json_object_get_string(name));

        json_set_number(member, "joined", entry->seq);
    }
    return true;
}

/* A name is used again and again. The member is the last run to have started under it before it joined. */
static bool take_start(struct scope *scope, const struct entry *entry) {
    json_object *member = json_field(scope->members, entry->agent ?: "", json_type_object);
    int64_t seq = entry->seq;

    if (!member || !text_is(entry->event, "start") || !text_is(entry->workspace, scope->found_workspace))
        return true;
    if (seq < json_number(member, "joined")) {
        json_set_number(member, "from", seq);
        json_set_text(member, "run", entry->run);
    } else if (!json_number(member, "until")) {
        json_set_number(member, "until", seq);
    }
    return true;
}

static int resolve_incident(struct scope *scope, const char *directory) {
    scope->incident_ids = must(json_object_new_object());
    scope->members = must(json_object_new_object());
    json_set_flag(scope->incident_ids, scope->incident, true);
    /* Its earlier id shows only after the lines that have it. */
    for (int known = 0; known < json_object_object_length(scope->incident_ids);) {
        known = json_object_object_length(scope->incident_ids);
        read_lines(scope, directory, ENTRY_INCIDENT, take_incident);
    }
    if (!scope->found_workspace)
        return log_error(EXIT_NO, "the record has no incident '%s'; see `agentmon alerts`", scope->incident);
    read_lines(scope, directory, ENTRY_AGENT, take_start);
    return EXIT_DONE;
}

int scope_resolve(struct scope *scope, const char *directory) {
    int code = scope->incident ? resolve_incident(scope, directory) : EXIT_DONE;

    if (scope->agent && !scope->workspace && !read_lines(scope, directory, ENTRY_AGENT, take_workspace))
        return log_error(EXIT_USAGE, "'%s' is in several workspaces; name one, as in %s/%s", scope->agent,
                         scope->found_workspace, scope->agent);
    scope->workspace = scope->workspace ?: scope->found_workspace;
    return code;
}

static bool lacks(struct line line, const char *name) {
    return name && prefilter_name(name) && !prefilter_after(line, prefilter_name(name));
}

bool scope_may_hold(const struct scope *scope, struct line line) {
    return prefilter_type(line) != ENTRY_DECISION || !prefilter_value(line, KEY(node)) ||
           !(lacks(line, scope->workspace) || lacks(line, scope->agent));
}

static bool is_member(const struct scope *scope, const struct entry *entry) {
    json_object *member = json_field(scope->members, entry->agent ?: "", json_type_object);
    int64_t seq = entry->seq, until = json_number(member, "until");

    if (json_text(member, "run") && entry->run)
        return text_is(entry->run, json_text(member, "run"));
    return member && seq >= json_number(member, "from") && (!until || seq < until);
}

bool scope_holds(const struct scope *scope, const struct entry *entry) {
    return (!scope->workspace || text_is(entry->workspace, scope->workspace)) &&
           (!scope->agent || text_is(entry->agent, scope->agent) || text_is(entry->workload, scope->agent)) &&
           (!scope->incident || is_member(scope, entry)) && tags_include(entry->tags.object, scope->tags);
}

bool scope_covers(const struct scope *scope, const char *workspace) {
    return !scope->agent && !scope->incident && !scope->tags &&
           (!scope->workspace || (workspace && text_equal(workspace, scope->workspace)));
}
