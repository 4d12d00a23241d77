#pragma once

/*
 * A stage as it is stored: a directory named by its id, with
 *
 *     stage.json   the version, whose it is, and how far a commit has come
 *     baseline     the work directory as it was (ledger.h)
 *     plan         the changes of a commit that has begun
 *     upper, work  the overlay's
 *
 * Each function logs why it failed.
 */

#include "base/json.h"
#include "stage/changes.h"

#define STAGE_VERSION 1
#define STAGE_UPPER "upper"
#define STAGE_WORK "work"

/* See commit.h. */
enum phase {
    PHASE_OPEN,
    PHASE_PREPARING,
    PHASE_TAKING,
    PHASE_PUTTING,
    PHASE_COMMITTED,
    PHASE_REMOVING,
    PHASE_COUNT
};

struct stage {
    char *id, *path;
    int fd;
    enum phase phase;

    /* `v`, `phase`, `time`, `directory` and its `inode`. Once it has an agent: `workspace`, `workload`, `agent`, `run`
     * and `cgroup`. During a commit: `scratch` and `scratchInode`. */
    json_object *fields;
};

/* `directory` is the absolute path of `real`. The stage comes locked, and with an empty upper layer. */
int stage_create(const char *stages, const char *directory, int real, struct stage **ret);

/* -ENOENT, which is not logged, if there is none. */
int stage_open(const char *stages, const char *id, struct stage **ret);

void stage_close(struct stage *stage);
DEFINE_CLEANUP(struct stage *, stage_close)

/* Until it is closed. False if `run`, a commit or a discard has it. */
bool stage_lock(struct stage *stage);
bool stage_is_locked(const struct stage *stage);

/* Stores the fields too, all at once and durably. */
int stage_save(struct stage *stage, enum phase phase);

int stage_load_baseline(const struct stage *stage, struct node **ret);
int stage_save_baseline(const struct stage *stage, const struct node *baseline);
int stage_load_plan(const struct stage *stage, struct changes *ret);
int stage_save_plan(const struct stage *stage, const struct changes *plan);

/* Returns a descriptor of the work directory, found through no link. -ESTALE if it is gone, or is another by now. */
int stage_open_directory(const struct stage *stage);
bool stage_has_directory(const struct stage *stage);

int stage_remove(struct stage *stage);
