#include "report/processes.h"

#include "base/buffer.h"
#include "report/items.h"

/* The latest program to have started whose `key` is that, or -1. */
static int64_t find_latest(json_object *processes, const char *key, json_object *value) {
    for (size_t i = json_count(processes); value && i-- > 0;) {
        json_object *process = json_object_array_get_idx(processes, i);

        if (field_is(process, "verdict", "allow") && json_object_equal(json_object_object_get(process, key), value))
            return i;
    }
    return -1;
}

/* Its caller ran `program`, so a process that runs another is a stranger with a reused pid. */
static int64_t find_caller(json_object *processes, const struct entry *entry, enum entry_key pid_key) {
    int64_t found = find_latest(processes, "pid", entry_value(entry, pid_key));
    json_object *process = found < 0 ? NULL : json_object_array_get_idx(processes, found);

    return field_is(process, "program", entry->program ?: "") ? found : -1;
}

static void set_parent(json_object *process, json_object *processes, const struct entry *entry) {
    const char *relation = "exec";
    int64_t parent = find_caller(processes, entry, KEY(pid));

    if (parent < 0) {
        relation = "child";
        parent = find_caller(processes, entry, KEY(parent_pid));
    }
    /* A fork that started no program lies between, or the line is from a release that wrote no parent. */
    if (parent < 0) {
        relation = "inferred";
        parent = find_latest(processes, "program", entry_value(entry, KEY(program)));
    }
    json_object_object_add(process, "parent", parent < 0 ? NULL : must(json_object_new_int64(parent)));
    json_set_text(process, "relation", parent < 0 ? NULL : relation);
}

static char *join_arguments(const struct entry *entry) {
    struct buffer text = {0};

    for_each_item (entry->arguments.array, argument) {
        const char *word = json_object_get_string(argument);

        buffer_printf(&text, "%s%s", index_of(argument) ? " " : "",
                      !*word || strpbrk(word, " \t\n\"") ? json_line(argument) : word);
    }
    return text.bytes ?: text_copy("");
}

/* A script's interpreter has a decision of its own, for the same call. It is what the script's children come from. */
static bool join_script(json_object *processes, const struct entry *entry) {
    int64_t found = find_latest(processes, "pid", entry_value(entry, KEY(pid)));
    json_object *script = found < 0 ? NULL : json_object_array_get_idx(processes, found);

    if (!json_text(script, "command") || entry_value(entry, KEY(arguments)) || entry->verdict != VERDICT_ALLOW ||
        !field_is(script, "caller", entry->program ?: ""))
        return false;
    json_set_text(script, "script", json_text(script, "program"));
    item_set_text(script, "program", entry->target);
    return true;
}

static size_t count_alike(json_object *processes, const struct entry *entry) {
    size_t count = 0;

    for_each_element (processes, process)
        count += field_is(process, "verdict", "allow") == (entry->verdict == VERDICT_ALLOW);
    return count;
}

void processes_add(json_object *report, size_t *used, json_object *run, const struct entry *entry) {
    json_object *processes = run ? list_in(run, "processes") : NULL;
    bool has_room = run && count_alike(processes, entry) < MAX_PROCESSES_PER_RUN;

    if (entry->mapping || (has_room && join_script(processes, entry)) ||
        !item_fits(report, "processes", used, has_room ? MAX_PROCESSES : 0))
        return;
    cleanup(freep) char *command = join_arguments(entry);
    json_object *process = must(json_object_new_object());

    set_parent(process, processes, entry);
    item_copy(process, entry, KEY(seq), KEY(time), KEY(pid), KEY(verdict), KEY(reason), KEY(count));
    item_set_text(process, "program", entry->target);
    item_set_text(process, "caller", entry->program);
    item_set_text(process, "command", *command ? command : NULL);
    json_object_array_add(processes, process);
}
