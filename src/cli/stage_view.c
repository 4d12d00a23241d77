/* `stage list` and `stage diff`, which need no daemon. */

#include "base/log.h"
#include "cli/stages.h"
#include "cli/table.h"
#include "record/fields.h"
#include "stage/layers.h"
#include "stage/patch.h"
#include "stage/review.h"

static const struct listing stage_listing = {
    .when_empty = "No stages.",
    .columns =
        {
            {"ID", .key = "id"},
            {"TIME", .key = "time"},
            {"WORKSPACE", .key = "workspace"},
            {"AGENT", .key = "agent"},
            {"STATE", .key = "state"},
            {"DIRECTORY", .key = "directory"},
        },
};

static const char *state_of(const struct stage *stage) {
    if (stage_agent_runs(stage))
        return "running";
    return stage_is_locked(stage) ? "busy" : stage->phase == PHASE_OPEN ? "ready" : "interrupted";
}

/* A directory's name need not be UTF-8, which the record's way of writing copes with. */
static void print_json(json_object *item) {
    static const char *const keys[] = {"id", "time", "workspace", "workload", "agent", "state", "directory"};
    cleanup(fields_release) struct fields fields = {0};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        fields_text(&fields, keys[i], json_text(item, keys[i]));
    fields_enclose(&fields);
    printf("%.*s\n", (int)fields.size, fields.text);
}

static int list(const struct invocation *invocation) {
    cleanup(stages_release) struct stages stages = {0};
    scoped_json *items = json_object_new_array();
    enum exit_code code = stages_load(&stages);

    if (code != EXIT_DONE)
        return code;
    for (size_t i = 0; i < stages.count; i++) {
        json_object *item = json_object_get(stages.items[i]->fields);

        json_set_text(item, "id", stages.items[i]->id);
        json_set_text(item, "state", state_of(stages.items[i]));
        json_object_array_add(items, item);
        if (option_value(invocation, "json"))
            print_json(item);
    }
    if (!option_value(invocation, "json"))
        table_print(stdout, &stage_listing, items);
    return stages.is_incomplete ? EXIT_NO : EXIT_DONE;
}

const struct command stage_list_command = {
    .name = "stage list",
    .summary = "List the stages that wait for a commit or a discard",
    .options = {{.name = "json", .help = "One JSON object a line"}},
    .run = list,
};

static int print_changes(const struct layers *layers, const struct changes *changes, bool with_patches) {
    int code = EXIT_DONE;

    if (changes->count == 0)
        puts("No changes.");
    for (size_t i = 0; i < changes->count; i++)
        review_print_line(stdout, layers, &changes->items[i]);
    if (with_patches && changes->count)
        putchar('\n');
    for (size_t i = 0; with_patches && i < changes->count; i++)
        if (patch_print(stdout, layers, &changes->items[i]) < 0)
            code = EXIT_NO;
    return code;
}

static int diff(const struct invocation *invocation) {
    cleanup(stage_closep) struct stage *stage = NULL;
    cleanup(layers_release) struct layers layers = {.real = -1, .upper = -1};
    cleanup(changes_release) struct changes changes = {0};
    enum exit_code code = stages_find(invocation->operands[0], &stage);

    if (code != EXIT_DONE)
        return code;
    if (stage->phase == PHASE_REMOVING)
        return log_error(EXIT_NO, "the stage is half removed; `agentmon stage discard %s` does the rest", stage->id);
    if (stage->phase > PHASE_PREPARING)
        return log_error(EXIT_NO, "a commit has begun; `agentmon stage commit %s` finishes it", stage->id);
    if (layers_open(stage, option_value(invocation, "overwrite"), &layers) < 0 || changes_find(&layers, &changes) < 0)
        return EXIT_NO;
    if (stage_agent_runs(stage))
        log_line("%s still runs, so this may change", json_text(stage->fields, "agent"));
    if (!option_value(invocation, "json"))
        return print_changes(&layers, &changes, !option_value(invocation, "names"));
    for (size_t i = 0; i < changes.count; i++)
        review_print_json(stdout, &layers, &changes.items[i]);
    return EXIT_DONE;
}

const struct command stage_diff_command = {
    .name = "stage diff",
    .operands = "STAGE",
    .summary = "Show what an agent changed in its stage, and any conflicts",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        {
            {.name = "names", .help = "Only list the changes, without their contents"},
            {.name = "overwrite", .help = "Show what `commit --overwrite` would do"},
            {.name = "json", .help = "One JSON object for each change"},
        },
    .run = diff,
};
