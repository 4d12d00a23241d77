#include "record/verify.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"
#include "record/kept.h"
#include "record/reader.h"

#define WRITE_PATIENCE_MICROSECONDS 200000

struct check {
    const char *directory;
    char **problem;
    struct reader *reader;
    struct chain chain;
    struct line_position start, previous;
    uint64_t missing; /* lines before the start */
    uint64_t excused; /* by `prune` lines */
    uint64_t vouched; /* by those of them that have the hash of the kept lines */
    struct chain kept;
    struct stat kept_file;                 /* when `kept` was read */
    const struct chain *awaited, *no_more; /* the checkpoints that have not been reached, ascending */
};

static void check_release(struct check *check) {
    reader_closep(&check->reader);
}

#define fail(check, error, ...) (*(check)->problem = format(__VA_ARGS__), (error))

/* Takes `problem`. */
static int bad_line(struct check *check, const struct line_position *position, char *problem) {
    cleanup(freep) char *place = position_text(check->directory, position);

    *check->problem = format("%s: %s", place, problem);
    free(problem);
    return -EBADMSG;
}

/* What keeps a line from being a record at all, or NULL. The first three come from editors and transfers. */
static const char *form_problem(struct line line, const struct entry *entry) {
    if (line.size == 1)
        return "the line is blank";
    if (line.text[line.size - 2] == '\r')
        return "the line ends in CRLF; copy the record as binary files";
    if (line.size > strlen(BYTE_ORDER_MARK) && memcmp(line.text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        return "the line begins with a byte order mark; copy the record as binary files";
    if (!entry->json)
        return "the line is not a JSON object";
    if (entry->format_version > RECORD_VERSION)
        return "the line is in a newer format; check it with a newer agentmon";
    if (entry->format_version != RECORD_VERSION || entry->seq <= 0 || !entry->time || !entry->prev ||
        !json_text(entry->json, entry_key_name(KEY(type))))
        return "the line lacks a valid v, seq, time, prev or type";
    return NULL;
}

static int check_name(struct check *check, const struct line_position *at) {
    if (at->first == check->chain.seq + 1)
        return 0;
    return bad_line(check, at,
                    format("the file's name does not fit seq %" PRIu64 ", which is due", check->chain.seq + 1));
}

/* Whether lines may be missing before the oldest that is there shows only at the end. */
static void begin_at(struct check *check, const struct line_position *at, const struct entry *entry) {
    check->start = *at;
    check->chain.seq = check->missing = at->first - 1;
    snprintf(check->chain.hash, sizeof(check->chain.hash), "%s", entry->prev);
}

static int check_checkpoints(struct check *check) {
    for (; check->awaited < check->no_more && check->awaited->seq == check->chain.seq; check->awaited++)
        if (!text_equal(check->awaited->hash, check->chain.hash))
            return bad_line(check,
                            check->chain.seq > check->missing ? &check->previous : reader_position(check->reader),
                            format("line %" PRIu64 " has SHA-256 %s, not the checkpoint's: the chain was rewritten, or "
                                   "the checkpoint is from another record",
                                   check->chain.seq, check->chain.hash));
    return 0;
}

/* A running daemon replaces the file at any time, but only after the `prune` line that has the new hash. */
static void read_kept(struct check *check) {
    int directory_fd = reader_directory(check->reader);
    struct stat now = {0};

    fstatat(directory_fd, segment_name(KEPT_SEGMENT, false).text, &now, 0);
    if (now.st_ino && now.st_ino == check->kept_file.st_ino &&
        memcmp(&now.st_ctim, &check->kept_file.st_ctim, sizeof(now.st_ctim)) == 0)
        return;
    check->kept_file = now;
    if (kept_digest(directory_fd, &check->kept) < 0)
        check->kept = CHAIN_EMPTY;
}

static void take_pruning(struct check *check, const struct entry *entry) {
    uint64_t through = entry->through;

    check->excused = MAX(check->excused, through);
    read_kept(check);
    if (text_equal(entry->kept_hash ?: "", check->kept.hash))
        check->vouched = MAX(check->vouched, through);
}

static int check_line(struct check *check, struct line line) {
    const struct line_position *at = reader_position(check->reader);
    scoped_entry entry = entry_parse(line);
    const char *problem = form_problem(line, &entry);

    if (problem)
        return bad_line(check, at, format("%s", problem));
    if (at->number == 1 && reader_in_oldest(check->reader) && at->first > check->chain.seq + 1)
        begin_at(check, at, &entry);
    uint64_t seq = entry.seq, due = check->chain.seq + 1;
    if (entry.type == ENTRY_PRUNE && (uint64_t)entry.through < seq)
        take_pruning(check, &entry);
    if (seq != due)
        return bad_line(check, at,
                        format("seq is %" PRIu64 " where %" PRIu64 " is due: lines are %s", seq, due,
                               seq > due ? "missing or moved" : "repeated"));
    if (text_equal(entry.prev, check->chain.hash))
        return at->number == 1 ? check_name(check, at) : 0;
    if (seq == 1)
        return bad_line(check, at, format("the first line's prev is not all zeros"));

    cleanup(freep) char *here = position_text(check->directory, at);
    return bad_line(check, &check->previous,
                    format("the line's hash is not the prev of the next, %s: one of the two was changed", here));
}

static int check_end(struct check *check) {
    struct line_position end = *reader_position(check->reader);

    if (end.unfinished > 0) {
        end.number++;
        return bad_line(check, &end,
                        format("the last line is cut short; after a crash, the daemon's next start removes it"));
    }
    if (check->chain.seq == 0)
        return fail(check, -ENODATA, "%s holds no record: no lines in files named like %s", check->directory,
                    segment_name(1, false).text);
    if (check->missing > check->excused)
        return bad_line(check, &check->start,
                        format("seq is %" PRIu64 " where %" PRIu64 " is due: lines are missing that were not pruned",
                               check->missing + 1, check->excused + 1));
    if (check->missing > check->vouched)
        return bad_line(check, &(struct line_position){.file = segment_name(KEPT_SEGMENT, false)},
                        format("the lines that pruning kept for open incidents were changed, added or removed"));
    return end.number == 0 ? check_name(check, &end) : 0;
}

static int check_none_awaited(struct check *check) {
    if (check->awaited == check->no_more)
        return 0;
    if (check->awaited->seq < check->missing)
        return fail(check, -EBADMSG,
                    "the checkpoint's line %" PRIu64
                    " has been pruned, so it proves nothing; give one from line %" PRIu64 " on",
                    check->awaited->seq, check->missing);
    return fail(check, -EBADMSG,
                "the record ends at line %" PRIu64 ", before the checkpoint's line %" PRIu64
                ": its tail was cut, or the checkpoint is from another record",
                check->chain.seq, check->awaited->seq);
}

/* A running daemon's write can be seen half done, so a partial last line gets a second look. */
static int next_line(struct reader *reader, struct line *ret) {
    int r = reader_next(reader, ret);

    if (r != 0 || reader_position(reader)->unfinished == 0)
        return r;
    usleep(WRITE_PATIENCE_MICROSECONDS);
    return reader_next(reader, ret);
}

static int check_lines(struct check *check) {
    struct line line;
    int r;

    while ((r = next_line(check->reader, &line)) > 0) {
        if (reader_position(check->reader)->first == KEPT_SEGMENT)
            continue;
        r = check_line(check, line);
        if (r >= 0)
            r = check_checkpoints(check);
        if (r < 0)
            return r;
        chain_extend(&check->chain, line.text, line.size);
        check->previous = *reader_position(check->reader);
    }
    if (r < 0)
        return bad_line(check, reader_position(check->reader), format("%s", lines_strerror(r)));
    return check_end(check) ?: check_checkpoints(check) ?: check_none_awaited(check);
}

static int compare_seqs(const void *a, const void *b) {
    const struct chain *left = a, *right = b;

    return (left->seq > right->seq) - (left->seq < right->seq);
}

int record_check(const char *directory, struct checkpoints *checkpoints, struct verified *ret, char **ret_problem) {
    cleanup(check_release) struct check check = {.directory = directory, .problem = ret_problem, .chain = CHAIN_EMPTY};

    if (checkpoints->count > 0) {
        qsort(checkpoints->items, checkpoints->count, sizeof(*checkpoints->items), compare_seqs);
        check.awaited = checkpoints->items;
        check.no_more = checkpoints->items + checkpoints->count;
    }
    int r = reader_open(directory, (struct filter){0}, &check.reader);
    if (r < 0)
        return fail(&check, r, "cannot read the record in %s: %s", directory, lines_strerror(r));
    r = check_lines(&check);
    if (r < 0)
        return r;
    *ret = (struct verified){.end = check.chain, .pruned = check.missing, .kept = check.missing ? check.kept.seq : 0};
    return 0;
}

int record_verify_against(const char *directory, struct checkpoints *checkpoints, struct verified *ret) {
    cleanup(freep) char *problem = NULL;
    int r = record_check(directory, checkpoints, ret, &problem);

    return r < 0 ? log_error(r, "%s", problem) : r;
}
