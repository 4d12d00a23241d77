#include "record/kept.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "base/thread.h"
#include "record/prefilter.h"

#define WORK_FILE ".keeping"

struct keeping {
    int directory_fd;
    uint64_t after, through;
    struct chain last;
    bool knows_last;
    struct line_selection *selection;
    pthread_t thread;
    atomic_bool stopping, has_ended;
    struct kept result;
    bool replaces; /* else the file stays as it is */
    bool moves_aside;
};

static struct chain digest_of(const struct fields *text, uint64_t lines) {
    struct chain digest = {0};

    if (lines)
        chain_extend(&digest, text->text, text->size);
    digest.seq = lines;
    return digest;
}

int kept_digest(int directory_fd, struct chain *ret) {
    cleanup(lines_closep) struct lines *lines = NULL;
    cleanup(fields_release) struct fields text = {0};
    struct line line;

    int r = lines_open(directory_fd, KEPT_SEGMENT, &lines);
    while (lines && text.size <= MAX_KEPT_BYTES && (r = lines_next(lines, &line)) > 0)
        fields_append(&text, line.text, line.size);
    if (r != 0 && r != -ENOENT)
        return r < 0 ? r : -EFBIG;
    *ret = digest_of(&text, lines ? lines_position(lines)->number : 0);
    return 0;
}

static bool is_damage(int error) {
    return error == -EBADMSG || error == -EBADFD || error == -EIO || error == -EMSGSIZE || error == -EFBIG;
}

/* A search of the `prune` lines that account for all the `missing` lines, as `log verify` makes it. */
struct search {
    uint64_t missing;
    const char *hash;
    bool found_any, found_hash;
};

static int search_segment(struct keeping *keeping, uint64_t first, struct search *search) {
    cleanup(lines_closep) struct lines *lines = NULL;
    struct line line;

    int r = lines_open(keeping->directory_fd, first, &lines);
    while (lines && ((r = lines_next(lines, &line)) > 0 || r == -EMSGSIZE)) {
        if (keeping->stopping)
            return -ECANCELED;
        if (r < 0 || prefilter_type(line) != ENTRY_PRUNE)
            continue;
        scoped_entry entry = entry_parse(line);
        if (entry.type != ENTRY_PRUNE || (uint64_t)entry.through < search->missing)
            continue;
        search->found_any = true;
        search->found_hash |= text_equal(entry.kept_hash ?: "", search->hash);
    }
    return r == -ENOENT || is_damage(r) ? 0 : r;
}

/* Returns whether the file, which has that hash, is not what pruning left. A new hash would then hide the change. */
static int was_changed(struct keeping *keeping, const char *hash) {
    cleanup(segments_release) struct segments segments = {0};

    if (keeping->knows_last)
        return !text_equal(hash, keeping->last.hash);
    int r = segments_list(keeping->directory_fd, &segments);
    if (r < 0 || segments.count == 0)
        return r;
    struct search search = {.missing = segments.firsts[0] - 1, .hash = hash};
    if (!search.missing && !*hash)
        return false;
    for (size_t i = segments.count; r >= 0 && i > 0 && !search.found_hash; i--)
        r = search_segment(keeping, segments.firsts[i - 1], &search);
    /* With no `prune` line and no file, the segments were deleted by hand, which is another matter. */
    return r < 0 ? r : !search.found_hash && (search.found_any || *hash);
}

/* Returns whether it held any line to keep. What is damaged cannot be kept, and must not hold up pruning for good. */
static int offer_segment(struct keeping *keeping, uint64_t first) {
    cleanup(lines_closep) struct lines *lines = NULL;
    bool has_any = false;
    struct line line;

    int r = lines_open(keeping->directory_fd, first, &lines);
    while (lines && ((r = lines_next(lines, &line)) > 0 || r == -EMSGSIZE)) {
        if (keeping->stopping)
            return -ECANCELED;
        has_any |= r > 0 && selection_offer(keeping->selection, line);
    }
    return r < 0 && r != -ENOENT && !is_damage(r) ? r : has_any;
}

/* Leaves in `result.through` how far the segments hold nothing to keep. */
static int offer_all(struct keeping *keeping, bool with_kept) {
    cleanup(segments_release) struct segments segments = {0};
    bool has_any = false;

    int r = segments_list(keeping->directory_fd, &segments);
    if (r >= 0 && with_kept)
        r = offer_segment(keeping, KEPT_SEGMENT);
    for (size_t i = 0; r >= 0 && i + 1 < segments.count && segments.firsts[i] <= keeping->through; i++) {
        if (segments.firsts[i] <= keeping->after)
            continue;
        r = offer_segment(keeping, segments.firsts[i]);
        has_any |= r != 0;
        if (!has_any)
            keeping->result.through = segments.firsts[i + 1] - 1;
    }
    return r;
}

static int write_aside(int directory_fd, const struct fields *text) {
    cleanup(closep) int fd = segment_create(directory_fd, WORK_FILE, O_TRUNC);
    int r = fd < 0 ? fd : write_at(fd, text->text, text->size, 0);

    return r < 0 ? r : fsync(fd) < 0 ? -errno : 0;
}

static int keep(struct keeping *keeping) {
    cleanup(fields_release) struct fields text = {0};
    struct kept *result = &keeping->result;

    int r = kept_digest(keeping->directory_fd, &result->digest);
    int changed = r >= 0 ? was_changed(keeping, result->digest.hash) : is_damage(r) ? true : r;
    if (changed < 0)
        return changed;
    r = selection_wants_any(keeping->selection) ? offer_all(keeping, !changed) : 0;
    /* A shorter pruning leaves the file as it is, and so would vouch for it. */
    if (changed)
        result->through = keeping->after;
    if (r < 0)
        return r;
    uint64_t count = selection_take(keeping->selection, &text);
    struct chain digest = digest_of(&text, count);
    bool differs = changed || strcmp(digest.hash, result->digest.hash) != 0;
    r = differs && digest.seq ? write_aside(keeping->directory_fd, &text) : 0;
    if (r < 0)
        return r;
    keeping->replaces = differs;
    keeping->moves_aside = changed;
    *result = (struct kept){.digest = digest,
                            .lost = selection_lost(keeping->selection),
                            .through = keeping->through,
                            .was_changed = changed};
    return 0;
}

static void *work(void *context) {
    struct keeping *keeping = context;
    int r = keep(keeping);

    keeping->result.error = r;
    keeping->has_ended = true;
    return NULL;
}

int keeping_start(int directory_fd, uint64_t after, uint64_t through, const struct chain *last,
                  struct line_selection *selection, struct keeping **ret) {
    cleanup(freep) struct keeping *keeping = allocate(struct keeping);

    keeping->directory_fd = directory_fd;
    keeping->after = keeping->result.through = after;
    keeping->through = through;
    keeping->knows_last = last != NULL;
    keeping->last = last ? *last : (struct chain){0};
    keeping->selection = selection;
    int r = thread_start(&keeping->thread, work, keeping);
    if (r < 0) {
        selection_free(selection);
        return r;
    }
    *ret = take_ptr(keeping);
    return 0;
}

const struct kept *keeping_result(const struct keeping *keeping) {
    return keeping->has_ended ? &keeping->result : NULL;
}

int keeping_commit(struct keeping *keeping) {
    struct segment_name name = segment_name(KEPT_SEGMENT, false);
    int directory_fd = keeping->directory_fd;

    if (keeping->moves_aside && renameat(directory_fd, name.text, directory_fd, CHANGED_KEPT_FILE) < 0 &&
        errno != ENOENT)
        return -errno;
    keeping->moves_aside = false;
    if (keeping->replaces && keeping->result.digest.seq &&
        renameat(directory_fd, WORK_FILE, directory_fd, name.text) < 0)
        return -errno;
    keeping->replaces = false;
    int r = keeping->result.digest.seq ? 0 : remove_if_there(directory_fd, name.text);
    return r < 0 ? r : fsync(directory_fd) < 0 ? -errno : 0;
}

void keeping_free(struct keeping *keeping) {
    keeping->stopping = true;
    pthread_join(keeping->thread, NULL);
    remove_if_there(keeping->directory_fd, WORK_FILE);
    selection_free(keeping->selection);
    free(keeping);
}
