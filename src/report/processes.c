#include "report/processes.h"

#include "report/items.h"

/* The latest program to have started whose `key` is that, or -1. */
static int64_t find_latest(json_object *processes, const char *key, json_object *value) {
    for (size_t i = item_count(processes); value && i-- > 0;) {
        json_object *process = json_object_array_get_idx(processes, i);

        if (field_is(process, "verdict", "allow") && json_object_equal(json_object_object_get(process, key), value))
            return i;
    }
    return -1;
}

/* Its caller ran `program`, so a process that runs another is a stranger with a reused pid. */
static int64_t find_caller(json_object *processes, json_object *line, const char *pid_key) {
    int64_t found = find_latest(processes, "pid", json_object_object_get(line, pid_key));
    json_object *process = found < 0 ? NULL : json_object_array_get_idx(processes, found);

    return field_is(process, "program", text_or(line, "program", "")) ? found : -1;
}

static void set_parent(json_object *process, json_object *processes, json_object *line) {
    const char *relation = "exec";
    int64_t parent = find_caller(processes, line, "pid");

    if (parent < 0) {
        relation = "child";
        parent = find_caller(processes, line, "parentPid");
    }
    /* A fork that started no program lies between, or the line is from a release that wrote no parent. */
    if (parent < 0) {
        relation = "inferred";
        parent = find_latest(processes, "program", json_object_object_get(line, "program"));
    }
    json_object_object_add(process, "parent", parent < 0 ? NULL : must(json_object_new_int64(parent)));
    json_set_text(process, "relation", parent < 0 ? NULL : relation);
}

static char *join_arguments(json_object *line) {
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    for_each_item (json_field(line, "arguments", json_type_array), argument) {
        const char *word = json_object_get_string(argument);

        fprintf(out, "%s%s", at_argument ? " " : "", !*word || strpbrk(word, " \t\n\"") ? json_line(argument) : word);
    }
    fclose(out);
    return must(text);
}

/* A script's interpreter has a decision of its own, for the same call. It is what the script's children come from. */
static bool join_script(json_object *processes, json_object *line) {
    int64_t found = find_latest(processes, "pid", json_object_object_get(line, "pid"));
    json_object *script = found < 0 ? NULL : json_object_array_get_idx(processes, found);

    if (!json_text(script, "command") || json_object_object_get(line, "arguments") ||
        !field_is(line, "verdict", "allow") || !field_is(script, "caller", text_or(line, "program", "")))
        return false;
    json_set_text(script, "script", json_text(script, "program"));
    item_set_text(script, "program", json_text(line, "target"));
    return true;
}

static size_t count_alike(json_object *processes, json_object *line) {
    size_t count = 0;

    for_each_item (processes, process) {
        count += field_is(process, "verdict", "allow") == field_is(line, "verdict", "allow");
    }
    return count;
}

void processes_add(json_object *report, size_t *used, json_object *run, json_object *line) {
    json_object *processes = run ? list_in(run, "processes") : NULL;
    bool has_room = run && count_alike(processes, line) < MAX_PROCESSES_PER_RUN;

    if (json_flag(line, "mapping") || (has_room && join_script(processes, line)) ||
        !item_fits(report, "processes", used, has_room ? MAX_PROCESSES : 0))
        return;
    cleanup(freep) char *command = join_arguments(line);
    json_object *process = new_object();

    set_parent(process, processes, line);
    item_copy(process, line, "seq", "time", "pid", "verdict", "reason", "count");
    item_set_text(process, "program", json_text(line, "target"));
    item_set_text(process, "caller", json_text(line, "program"));
    item_set_text(process, "command", *command ? command : NULL);
    json_object_array_add(processes, process);
}
