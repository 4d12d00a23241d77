#include "cli/stages.h"

#include <errno.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "control/client.h"
#include "host/cgroup.h"

static const char *field(const struct stage *stage, const char *key) {
    return json_text(stage->fields, key) ?: "";
}

static int compare_times(const void *a, const void *b) {
    return strcmp(field(*(const struct stage *const *)a, "time"), field(*(const struct stage *const *)b, "time"));
}

enum exit_code stages_load(struct stages *ret) {
    if (geteuid() != 0)
        return log_error(EXIT_NO, "stages need root; try again with sudo");
    cleanup(closedirp) DIR *directory = opendir(STAGES_DIRECTORY);
    if (!directory && errno != ENOENT)
        return log_error(EXIT_NO, "cannot read " STAGES_DIRECTORY ": %m");

    /* Each stage keeps a descriptor. */
    file_raise_limit();

    *ret = (struct stages){0};
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        struct stage *stage = NULL;
        int r = entry->d_name[0] == '.' ? -ENOENT : stage_open(STAGES_DIRECTORY, entry->d_name, &stage);

        if (r == 0)
            *array_append(ret->items, ret->count) = stage;
        ret->is_incomplete |= r < 0 && r != -ENOENT;
    }
    if (ret->items)
        qsort(ret->items, ret->count, sizeof(*ret->items), compare_times);
    return EXIT_DONE;
}

void stages_release(struct stages *stages) {
    for (size_t i = 0; i < stages->count; i++)
        stage_closep(&stages->items[i]);
    free(stages->items);
}

static bool answers_to(const struct stage *stage, const char *name) {
    cleanup(freep) char *workspace = format("%s/", field(stage, "workspace"));

    name = text_after(name, workspace) ?: name;
    return *name && (text_equal(name, field(stage, "agent")) || text_equal(name, field(stage, "workload")));
}

enum exit_code stages_find(const char *name, struct stage **ret) {
    cleanup(stages_release) struct stages stages = {0};
    struct stage **found = NULL, **also = NULL;
    enum exit_code code = stages_load(&stages);

    if (code != EXIT_DONE)
        return code;
    for (size_t i = 0; i < stages.count; i++) {
        if (text_equal(stages.items[i]->id, name)) {
            *ret = take_ptr(stages.items[i]);
            return EXIT_DONE;
        }
        if (answers_to(stages.items[i], name))
            *(found ? &also : &found) = &stages.items[i];
    }
    if (!found)
        return log_error(EXIT_NO, "no stage is named '%s'; see `agentmon stage list`", name);
    if (also)
        return log_error(EXIT_USAGE, "'%s' has several stages: give an id from `agentmon stage list`, such as %s or %s",
                         name, (*found)->id, (*also)->id);
    *ret = take_ptr(*found);
    return EXIT_DONE;
}

bool stage_agent_runs(const struct stage *stage) {
    const char *cgroup = json_text(stage->fields, "cgroup");

    return cgroup && (!cgroup_root() || cgroup_is_populated(cgroup));
}

/* A discard is a request of its own, which the daemon also takes while a stage has filled its disk. */
json_object *stage_request(const struct stage *stage, const char *event) {
    static const char *const told[] = {"workspace", "workload", "agent", "run", "directory"};
    json_object *request = request_new(text_equal(event, "discard") ? "discard" : "stage");

    json_set_text(request, "event", event);
    json_set_text(request, "id", stage->id);
    for (size_t i = 0; i < COUNT_OF(told); i++)
        json_set_text(request, told[i], json_text(stage->fields, told[i]));
    return request;
}
