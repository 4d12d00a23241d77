#include "record/policy_pruning.h"

#include "base/clock.h"
#include "base/memory.h"
#include "record/policies.h"
#include "record/prefilter.h"

/* A file's time is set a moment before its line is made, and by a coarser clock. */
#define MARGIN (2 * SECOND)

static bool add_size(void *total, const char *, const struct stat *status) {
    *(uint64_t *)total += status->st_blocks * S_BLKSIZE;
    return true;
}

uint64_t policies_size(int directory_fd, struct policy_total *total) {
    struct stat status = {0};

    fstatat(directory_fd, KEPT_POLICIES, &status, 0);
    if (memcmp(&status.st_mtim, &total->changed, sizeof(total->changed)) != 0) {
        *total = (struct policy_total){.changed = status.st_mtim};
        kept_policies_visit(directory_fd, add_size, &total->bytes);
    }
    return total->bytes;
}

/* As the keys of an object. */
static json_object *hashes_in_kept_lines(int directory_fd) {
    json_object *hashes = must(json_object_new_object());
    cleanup(lines_closep) struct lines *lines = NULL;
    struct line line;

    lines_open(directory_fd, KEPT_SEGMENT, &lines);
    while (lines && lines_next(lines, &line) > 0) {
        if (!prefilter_value(line, KEY(policy_hash)))
            continue;
        scoped_entry entry = entry_parse(line);
        if (entry.policy_hash)
            json_set_flag(hashes, entry.policy_hash, true);
    }
    return hashes;
}

struct sweep {
    uint64_t oldest_line;
    json_object *in_kept_lines;
    bool (*is_in_use)(void *context, const char *hash);
    void *context;
};

static bool is_needed(void *context, const char *hash, const struct stat *status) {
    const struct sweep *sweep = context;

    return status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec + MARGIN >= sweep->oldest_line ||
           json_flag(sweep->in_kept_lines, hash) || sweep->is_in_use(sweep->context, hash);
}

void policies_prune(int directory_fd, uint64_t through, bool (*is_in_use)(void *context, const char *hash),
                    void *context) {
    scoped_json *hashes = hashes_in_kept_lines(directory_fd);
    struct sweep sweep = {entry_first_time(directory_fd, through + 1), hashes, is_in_use, context};

    kept_policies_visit(directory_fd, is_needed, &sweep);
}
