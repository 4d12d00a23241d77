/* `stage commit` and `stage discard`. Each is in the record before it changes anything. */

#include <fcntl.h>
#include <sys/file.h>

#include "base/log.h"
#include "cli/request.h"
#include "cli/stages.h"
#include "stage/commit.h"
#include "stage/layers.h"

#define MAX_CONFLICTS_SHOWN 20

#define REASON_OPTION                                                                                                  \
    { .name = "reason", .value = "TEXT", .help = "Why, for the record" }

static enum exit_code claim(const char *name, struct stage **ret) {
    cleanup(stage_closep) struct stage *stage = NULL;
    enum exit_code code = stages_find(name, &stage);

    if (code != EXIT_DONE)
        return code;
    bool is_ours = stage_lock(stage);
    if (stage_agent_runs(stage))
        return log_error(EXIT_NO, "%s still runs in the stage %s; wait for it, or end it",
                         json_text(stage->fields, "agent"), stage->id);
    if (!is_ours)
        return log_error(EXIT_NO, "another command is working on the stage %s", stage->id);
    *ret = take_ptr(stage);
    return EXIT_DONE;
}

/* `changes` may be NULL. */
static enum exit_code record(const struct invocation *invocation, const struct stage *stage, const char *event,
                             const struct changes *changes) {
    scoped_json *request = stage_request(stage, event);

    request_copy_options(request, invocation, (const char *const[]){"reason", NULL});
    if (changes) {
        json_set_number(request, "changes", changes->count);
        json_set_flag(request, "overwrite", option_value(invocation, "overwrite"));
    }
    return request_perform(request);
}

static enum exit_code refuse_conflicts(const struct stage *stage, const struct changes *changes) {
    size_t count = changes_count_conflicts(changes);

    for (size_t i = 0, shown = 0; i < changes->count && shown < MAX_CONFLICTS_SHOWN; i++)
        if (changes->items[i].conflict && ++shown)
            log_line("conflict: %s: %s", change_path(&changes->items[i]), changes->items[i].conflict);
    return log_error(EXIT_NO, "nothing was committed, because of %zu conflict%s; see `agentmon stage diff %s`", count,
                     count == 1 ? "" : "s", stage->id);
}

static enum exit_code give_up(const struct stage *stage) {
    if (stage->phase == PHASE_OPEN)
        return log_error(EXIT_NO, "nothing was committed, and the stage is kept");
    return log_error(EXIT_NO, "the commit is not finished: mend that, and run `agentmon stage commit %s` again",
                     stage->id);
}

static enum exit_code begin(const struct invocation *invocation, struct stage *stage) {
    cleanup(layers_release) struct layers layers = {.real = -1, .upper = -1};
    cleanup(changes_release) struct changes changes = {0};

    if (layers_open(stage, option_value(invocation, "overwrite"), &layers) < 0 || changes_find(&layers, &changes) < 0)
        return EXIT_NO;
    if (changes_count_conflicts(&changes))
        return refuse_conflicts(stage, &changes);
    enum exit_code code = record(invocation, stage, "commit", &changes);
    if (code != EXIT_DONE)
        return code;
    if (commit_begin(&(struct commit){.stage = stage, .real = layers.real}, &changes) < 0)
        return give_up(stage);
    for (size_t i = 0; i < changes.count; i++)
        if (changes.items[i].kind == CHANGE_SKIPPED)
            log_line("skipped %s: a commit makes no device and no socket", changes.items[i].to);
    return EXIT_DONE;
}

/* One that had only been preparing starts afresh, since much may have happened since. */
static enum exit_code resume(const struct invocation *invocation, struct stage *stage) {
    cleanup(closep) int real = stage_open_directory(stage);
    struct commit commit = {.stage = stage, .real = real};

    if (real < 0)
        return EXIT_NO;
    if (stage->phase == PHASE_PREPARING)
        return commit_undo(&commit) < 0 ? EXIT_NO : begin(invocation, stage);
    return record(invocation, stage, "resume", NULL) ?: commit_resume(&commit) < 0 ? give_up(stage) : EXIT_DONE;
}

static int commit(const struct invocation *invocation) {
    cleanup(stage_closep) struct stage *stage = NULL;
    enum exit_code code = claim(invocation->operands[0], &stage);

    if (code != EXIT_DONE)
        return code;
    if (stage->phase == PHASE_REMOVING)
        return stage_remove(stage) < 0
                   ? EXIT_NO
                   : log_error(EXIT_DONE, "the stage %s had been settled, and is now removed", stage->id);

    /* Two stages may be of one directory. */
    cleanup(closep) int turn = open(STAGES_DIRECTORY, O_RDONLY | O_CLOEXEC);
    if (flock(turn, LOCK_EX) < 0)
        return log_error(EXIT_NO, "cannot lock " STAGES_DIRECTORY ": %m");
    code = stage->phase == PHASE_OPEN ? begin(invocation, stage) : resume(invocation, stage);
    if (code != EXIT_DONE)
        return code;
    if (record(invocation, stage, "committed", NULL) != EXIT_DONE || stage_remove(stage) < 0)
        return give_up(stage);
    printf("The stage %s is committed.\n", stage->id);
    return EXIT_DONE;
}

const struct command stage_commit_command = {
    .name = "stage commit",
    .operands = "STAGE",
    .summary = "Apply a stage to the real directory, or finish doing so",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        {
            {.name = "overwrite", .help = "Where there is a conflict, let the agent's version win"},
            REASON_OPTION,
        },
    .run = commit,
};

static int discard(const struct invocation *invocation) {
    cleanup(stage_closep) struct stage *stage = NULL;
    enum exit_code code = claim(invocation->operands[0], &stage);

    if (code != EXIT_DONE)
        return code;
    bool has_begun = stage->phase != PHASE_OPEN && stage->phase != PHASE_REMOVING;
    cleanup(closep) int real = has_begun && stage_has_directory(stage) ? stage_open_directory(stage) : -1;
    struct commit commit = {.stage = stage, .real = real};
    bool is_reachable = real >= 0 && (stage->phase == PHASE_PREPARING || stage->phase == PHASE_COMMITTED ||
                                      commit_has_scratch(&commit));

    if (is_reachable && stage->phase >= PHASE_PUTTING)
        return log_error(EXIT_NO, "a commit has gone too far to undo; `agentmon stage commit %s` finishes it",
                         stage->id);
    if (stage->phase != PHASE_REMOVING && (code = record(invocation, stage, "discard", NULL)) != EXIT_DONE)
        return code;
    if (has_begun && !is_reachable) {
        log_line("a commit had begun, and what it did to %s cannot be undone", json_text(stage->fields, "directory"));
        commit_name_taken(&commit);
    }
    if ((is_reachable && commit_undo(&commit) < 0) || stage_remove(stage) < 0)
        return EXIT_NO;
    printf("The stage %s is discarded.\n", stage->id);
    return EXIT_DONE;
}

const struct command stage_discard_command = {
    .name = "stage discard",
    .operands = "STAGE",
    .summary = "Throw a stage away, and leave the real directory as it is",
    .min_operands = 1,
    .max_operands = 1,
    .options = {REASON_OPTION},
    .run = discard,
};
