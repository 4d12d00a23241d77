#include "stage/commit.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"
#include "stage/content.h"
#include "stage/scratch.h"

struct slot {
    char name[32];
};

static struct slot slot_of(const char *side, size_t number) {
    struct slot slot;

    snprintf(slot.name, sizeof(slot.name), "%s-%zu", side, number);
    return slot;
}

/* A directory that exists is moved or adjusted, and never copied. */
static bool keeps_directory(const struct change *change) {
    return change->from && change->to && S_ISDIR(change->after.mode);
}

static bool is_taken(const struct change *change) {
    return change->from && !(keeps_directory(change) && change->kind == CHANGE_MODIFIED);
}

static bool is_copied(const struct change *change) {
    return change->to && change->kind != CHANGE_SKIPPED && !keeps_directory(change);
}

static bool is_put(const struct change *change) {
    return change->to && (is_copied(change) || is_taken(change));
}

/* What a phase did is on disk before the next one is. */
static int enter(const struct commit *commit, enum phase phase) {
    commit_step(commit);
    if (syncfs(commit->real) < 0)
        return commit_fail(commit, "sync", "", -errno);
    return stage_save(commit->stage, phase);
}

/* Names of one file in the upper layer become names of one copy. */
static int copy_in(int upper, int scratch, const struct change *change, size_t number) {
    cleanup(freep) char *shared = format("inode-%" PRIu64, change->after.inode);
    struct place original = {upper, change->to, &change->after};

    if (S_ISDIR(change->after.mode) || change->after.links == 1)
        return content_copy(original, scratch, slot_of("new", number).name);
    int r = content_copy(original, scratch, shared);
    if (r < 0 && r != -EEXIST)
        return r;
    return linkat(scratch, shared, scratch, slot_of("new", number).name, 0) < 0 ? -errno : 0;
}

/* Network file systems lack this, and without it nothing that was taken could be put back. */
static int try_careful_rename(const struct commit *commit, int scratch) {
    if (mkdirat(scratch, "trial", 0700) < 0 || renameat2(scratch, "trial", scratch, "tried", RENAME_NOREPLACE) < 0)
        return commit_fail(commit, "rename without replacing in", commit_scratch_name(commit), -errno);
    return 0;
}

static int prepare(const struct commit *commit, const struct changes *changes) {
    int r = stage_save_plan(commit->stage, changes) ?: commit_make_scratch(commit);

    if (r < 0)
        return r;
    cleanup(closep) int scratch = commit_open_scratch(commit);
    cleanup(closep) int upper = beneath_open(commit->stage->fd, STAGE_UPPER, O_PATH | O_DIRECTORY);
    if (scratch < 0)
        return commit_fail(commit, "open", commit_scratch_name(commit), scratch);
    if ((r = try_careful_rename(commit, scratch)) < 0)
        return r;
    for (size_t i = 0; i < changes->count; i++) {
        if (!is_copied(&changes->items[i]))
            continue;
        commit_step(commit);
        if ((r = copy_in(upper, scratch, &changes->items[i], i)) < 0)
            return log_error(r, "cannot copy %s: %s", changes->items[i].to, strerror(-r));
    }
    return enter(commit, PHASE_TAKING);
}

/* Returns 1 if the slot is filled, else 0. */
static int is_filled(int scratch, struct slot slot) {
    int r = facts_at(scratch, slot.name, &(struct facts){0});

    return r == 0 ? 1 : r == -ENOENT ? 0 : r;
}

static int take(const struct commit *commit, int scratch, const struct change *change, struct slot slot) {
    struct facts now;
    int r = is_filled(scratch, slot);

    if (r == 0) {
        const char *name;

        commit_step(commit);
        cleanup(closep) int parent = beneath_open_parent(commit->real, change->from, &name);
        if ((r = parent < 0 ? parent : facts_at(parent, name, &now)) < 0)
            return r;
        if (!facts_untouched(&change->before, &now))
            return -ESTALE;
        commit_step(commit);
        r = renameat(parent, name, scratch, slot.name) < 0 ? -errno : 0;
    }
    /* Only now can nobody else reach it by name. */
    if (r < 0 || (r = facts_at(scratch, slot.name, &now)) < 0)
        return r;
    bool is_deleted_directory = !change->to && S_ISDIR(now.mode);
    return facts_same_file(&change->before, &now) && (!is_deleted_directory || beneath_is_empty(scratch, slot.name))
               ? 0
               : -ESTALE;
}

/* Returns 1 if it moved something, and 0 if that was done before. */
static int put(const struct commit *commit, int scratch, struct slot slot, const char *path) {
    const char *name;
    int r = is_filled(scratch, slot);

    if (r <= 0)
        return r;
    commit_step(commit);
    cleanup(closep) int parent = beneath_open_parent(commit->real, path, &name);
    if (parent < 0)
        return parent;
    return renameat2(scratch, slot.name, parent, name, RENAME_NOREPLACE) < 0 ? -errno : 1;
}

static int adjust_directory(const struct commit *commit, const struct change *change) {
    if (facts_same_access(&change->before, &change->after))
        return 0;
    commit_step(commit);
    cleanup(closep) int fd = beneath_open(commit->real, change->to, O_RDONLY | O_DIRECTORY);
    struct facts now;
    int r = fd < 0 ? fd : facts_at(fd, ".", &now);

    /* One that someone has removed or replaced since is theirs. */
    if (r < 0 || !facts_same_file(&change->before, &now))
        return beneath_is_gone(r) ? 0 : r;
    return fchown(fd, change->after.uid, change->after.gid) < 0 || fchmod(fd, change->after.mode & ALLPERMS) < 0
               ? -errno
               : 0;
}

static int compare_origins(const void *a, const void *b) {
    return strcmp((*(const struct change *const *)a)->from, (*(const struct change *const *)b)->from);
}

/* Each directory comes before what it held. */
static const struct change **list_taken(const struct changes *changes, size_t *ret_count) {
    const struct change **taken = must(calloc(changes->count + 1, sizeof(*taken)));

    *ret_count = 0;
    for (size_t i = 0; i < changes->count; i++)
        if (is_taken(&changes->items[i]))
            taken[(*ret_count)++] = &changes->items[i];
    qsort(taken, *ret_count, sizeof(*taken), compare_origins);
    return taken;
}

/* The last moment at which a name that someone else has used meanwhile can still undo the commit. */
static int check_room(const struct commit *commit, const struct changes *changes) {
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        int r = is_put(change) ? beneath_facts(commit->real, change->to, &(struct facts){0}) : -ENOENT;

        if (r != -ENOENT)
            return commit_fail(commit, "write", change->to, r ?: -EEXIST);
    }
    return 0;
}

static int take_all(const struct commit *commit, int scratch, const struct changes *changes) {
    size_t count;
    cleanup(freep) const struct change **taken = list_taken(changes, &count);

    while (count--) {
        int r = take(commit, scratch, taken[count], slot_of("old", taken[count] - changes->items));

        if (r < 0)
            return commit_fail(commit, "move", taken[count]->from, r);
    }
    return check_room(commit, changes) ?: enter(commit, PHASE_PUTTING);
}

static int put_all(const struct commit *commit, int scratch, const struct changes *changes) {
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        int r = is_put(change) ? put(commit, scratch, slot_of(is_copied(change) ? "new" : "old", i), change->to) : 0;

        if (r >= 0 && keeps_directory(change))
            r = adjust_directory(commit, change);
        if (r < 0)
            return commit_fail(commit, "write", change->to, r);
    }
    return enter(commit, PHASE_COMMITTED);
}

/* A rename moves a file's time of change, which a later commit must not take for someone else's work. */
static void excuse(const struct commit *commit, struct node *baseline, const char *path) {
    struct node *node = tree_find(baseline, path);
    struct facts now;

    if (node && beneath_facts(commit->real, path, &now) == 0 && facts_same_file(&node->facts, &now))
        node->facts.changed = now.changed;
}

static int put_back(const struct commit *commit, int scratch, const struct changes *changes) {
    cleanup(tree_freep) struct node *baseline = NULL;
    size_t count;
    cleanup(freep) const struct change **taken = list_taken(changes, &count);
    int r = stage_load_baseline(commit->stage, &baseline);

    for (size_t i = 0; r >= 0 && i < count; i++) {
        if ((r = put(commit, scratch, slot_of("old", taken[i] - changes->items), taken[i]->from)) < 0)
            return commit_fail(commit, "put back", taken[i]->from, r);
        if (r > 0)
            excuse(commit, baseline, taken[i]->from);
    }
    return r < 0 ? r : enter(commit, PHASE_PREPARING) ?: stage_save_baseline(commit->stage, baseline);
}

static int reopen(const struct commit *commit, struct changes *ret_plan) {
    cleanup(closep) int scratch = commit_open_scratch(commit);

    if (beneath_is_gone(scratch))
        return log_error(scratch,
                         "%s/%s, which holds the rest of the commit, is gone; put it back, or discard the stage",
                         json_text(commit->stage->fields, "directory"), commit_scratch_name(commit));
    if (scratch < 0)
        return commit_fail(commit, "open", commit_scratch_name(commit), scratch);
    return stage_load_plan(commit->stage, ret_plan) ?: take_fd(scratch);
}

void commit_name_taken(const struct commit *commit) {
    cleanup(changes_release) struct changes plan = {0};

    if ((commit->stage->phase != PHASE_TAKING && commit->stage->phase != PHASE_PUTTING) ||
        stage_load_plan(commit->stage, &plan) < 0)
        return;
    for (size_t i = 0; i < plan.count; i++)
        if (is_taken(&plan.items[i]))
            log_line("%s/%s may hold %s", commit_scratch_name(commit), slot_of("old", i).name, plan.items[i].from);
}

int commit_undo(const struct commit *commit) {
    if (commit->stage->phase == PHASE_TAKING) {
        cleanup(changes_release) struct changes plan = {0};
        cleanup(closep) int scratch = reopen(commit, &plan);
        int r = scratch < 0 ? scratch : put_back(commit, scratch, &plan);

        if (r < 0)
            return r;
    }
    return commit->stage->phase == PHASE_PREPARING ? commit_remove_scratch(commit) ?: enter(commit, PHASE_OPEN) : 0;
}

int commit_resume(const struct commit *commit) {
    if (commit->stage->phase == PHASE_COMMITTED)
        return commit_remove_scratch(commit);

    cleanup(changes_release) struct changes plan = {0};
    cleanup(closep) int scratch = reopen(commit, &plan);
    if (scratch < 0)
        return scratch;
    int r = commit->stage->phase == PHASE_TAKING ? take_all(commit, scratch, &plan) : 0;
    if (r < 0)
        commit_undo(commit);
    return r ?: put_all(commit, scratch, &plan) ?: commit_remove_scratch(commit);
}

int commit_begin(const struct commit *commit, const struct changes *changes) {
    int r = prepare(commit, changes);

    if (r < 0)
        commit_undo(commit);
    return r ?: commit_resume(commit);
}
