#include "redact/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <sys/param.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"

/* PCRE2's limit starts anew at each position, so a user's pattern gets this many between looks at the clock. */
#define POSITIONS_PER_STEP 256
#define BYTES_PAST_STEP 256
#define TIME_PER_STEP (100 * MICROSECOND) /* many times what a sound pattern needs */
#define SPARE_TIME SECOND
#define BYTES_PER_CLOCK (64 << 10)
#define MATCH_HEAP_KIB 8192
#define OPENING_BYTES 3
#define OPENINGS (1 << 7 * OPENING_BYTES)
#define START_BYTES 7
#define DEAD_STARTS 251
#define NOWHERE SIZE_MAX

struct redact_pattern {
    char *kind;
    pcre2_code *code;
    uint8_t *openings;             /* a bit for each three characters, or NULL */
    _Atomic uint64_t *dead_starts; /* some that have an opening and cannot become a match; threads share them */
};

/* A pattern, and its next match in the text at hand. */
struct search {
    const struct redact_pattern *pattern;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    size_t start, end;
    const char *kind;
};

DEFINE_CLEANUP(pcre2_match_data *, pcre2_match_data_free)

/* Where executable memory is denied, matching works without the JIT. */
struct redact_pattern *redact_pattern_new(const char *kind, const char *source, char **ret_error) {
    PCRE2_SIZE offset;
    int error;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
                                     kind ? PCRE2_USE_OFFSET_LIMIT : PCRE2_DOTALL, &error, &offset, NULL);

    if (!code) {
        PCRE2_UCHAR message[256];

        pcre2_get_error_message(error, message, sizeof(message));
        *ret_error = format("%s, at offset %zu", (const char *)message, offset);
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE | (kind ? PCRE2_JIT_PARTIAL_HARD : 0));

    struct redact_pattern *pattern = allocate(struct redact_pattern);
    *pattern = (struct redact_pattern){.kind = text_copy(kind), .code = code};
    return pattern;
}

struct redact_pattern *redact_pattern_built_in(const char *source) {
    cleanup(freep) char *error = NULL;

    return must(redact_pattern_new(NULL, source, &error));
}

void redact_pattern_free(struct redact_pattern *pattern) {
    pcre2_code_free(pattern->code);
    free(pattern->kind);
    free(pattern->openings);
    free((void *)pattern->dead_starts);
    free(pattern);
}

/* PCRE2 itself says which starts could still become a match, so no list of them can fall behind the pattern. */
static bool can_become_match(const struct redact_pattern *pattern, pcre2_match_data *match, const void *start,
                             size_t size) {
    return pcre2_match(pattern->code, start, size, 0, PCRE2_ANCHORED | PCRE2_PARTIAL_HARD, match, NULL) !=
           PCRE2_ERROR_NOMATCH;
}

static void find_openings(struct redact_pattern *pattern, pcre2_match_data *match, uint8_t *start, size_t size,
                          uint32_t opening) {
    if (size && !can_become_match(pattern, match, start, size))
        return;
    if (size == OPENING_BYTES)
        pattern->openings[opening / 8] |= 1 << opening % 8;
    else
        for (start[size] = 0; start[size] < 0x80; start[size]++)
            find_openings(pattern, match, start, size + 1, opening << 7 | start[size]);
}

void redact_pattern_index(struct redact_pattern *pattern) {
    cleanup(pcre2_match_data_freep) pcre2_match_data *match = must(pcre2_match_data_create(1, NULL));

    pattern->openings = must(calloc(OPENINGS / 8, 1));
    pattern->dead_starts = must(calloc(DEAD_STARTS, sizeof(*pattern->dead_starts)));
    find_openings(pattern, match, (uint8_t[OPENING_BYTES]){0}, 0, 0);
}

/* Some openings are ordinary words, such as `git`, and each try without the JIT costs 6,000 instructions. */
static bool is_dead_start(const struct redact_pattern *pattern, const char *start) {
    uint64_t bytes = UINT64_MAX; /* so that it differs from an empty place */

    memcpy(&bytes, start, START_BYTES);
    _Atomic uint64_t *place = &pattern->dead_starts[bytes % DEAD_STARTS];
    if (*place == bytes)
        return true;

    cleanup(pcre2_match_data_freep) pcre2_match_data *match = must(pcre2_match_data_create(1, NULL));
    if (can_become_match(pattern, match, start, START_BYTES))
        return false;
    *place = bytes;
    return true;
}

/* Returns the first place from `from` to `last` where a match could begin, or NOWHERE. */
static size_t next_opening(const struct redact_pattern *pattern, const char *text, size_t size, size_t from,
                           size_t last) {
    const uint8_t *openings = pattern->openings;
    uint32_t opening = 0;

    for (size_t at = from, end = MIN(size, last + OPENING_BYTES); at < end; at++) {
        opening = (opening << 7 | (text[at] & 0x7f)) % OPENINGS;
        if (!(openings[opening / 8] >> opening % 8 & 1) || at + 1 < from + OPENING_BYTES)
            continue;
        size_t start = at + 1 - OPENING_BYTES;

        if (start + START_BYTES > size || !is_dead_start(pattern, text + start))
            return start;
    }
    return NOWHERE;
}

bool redact_pattern_may_match(const struct redact_pattern *pattern, const char *text, size_t size, size_t shortest) {
    return size >= shortest && next_opening(pattern, text, size, 0, size - shortest) != NOWHERE;
}

bool redact_pattern_matches(const struct redact_pattern *pattern, const char *text, size_t size) {
    cleanup(pcre2_match_data_freep) pcre2_match_data *match = must(pcre2_match_data_create(1, NULL));

    return pcre2_match(pattern->code, (PCRE2_SPTR)text, size, 0, 0, match, NULL) != PCRE2_ERROR_NOMATCH;
}

void redaction_add(struct redaction *redaction, const struct redact_pattern *pattern) {
    struct search *search = array_append(redaction->searches, redaction->search_count);

    search->pattern = pattern;
    search->match = must(pcre2_match_data_create(1, NULL));
    search->limits = must(pcre2_match_context_create(NULL));
    pcre2_set_heap_limit(search->limits, MATCH_HEAP_KIB);
}

void redaction_release(struct redaction *redaction) {
    for (size_t i = 0; i < redaction->search_count; i++) {
        pcre2_match_data_free(redaction->searches[i].match);
        pcre2_match_context_free(redaction->searches[i].limits);
    }
    free(redaction->searches);
    *redaction = (struct redaction){0};
}

/* A step can be slow only if much text lies ahead of it. */
static bool is_out_of_time(struct redaction *redaction, size_t ahead) {
    struct timespec used;

    redaction->steps++;
    redaction->untimed += ahead + POSITIONS_PER_STEP;
    if (redaction->untimed < BYTES_PER_CLOCK)
        return false;
    redaction->untimed = 0;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);

    uint64_t now = used.tv_sec * SECOND + used.tv_nsec;
    redaction->started = redaction->started ?: now;
    return now - redaction->started > SPARE_TIME + redaction->steps * TIME_PER_STEP;
}

static int match_from(const struct search *search, const char *text, size_t size, size_t from, uint32_t options) {
    const pcre2_code *code = search->pattern->code;

    options |= PCRE2_NOTEMPTY;
    int r = pcre2_match(code, (PCRE2_SPTR)text, size, from, options, search->match, search->limits);

    /* The JIT's stack is small, and a repeated group soon fills it. */
    if (r == PCRE2_ERROR_JIT_STACKLIMIT)
        r = pcre2_match(code, (PCRE2_SPTR)text, size, from, options | PCRE2_NO_JIT, search->match, search->limits);
    return r;
}

static int match_at_openings(const struct search *search, const char *text, size_t size, size_t from) {
    const struct redact_pattern *pattern = search->pattern;

    for (size_t at = from; (at = next_opening(pattern, text, size, at, size)) != NOWHERE; at++) {
        int r = pcre2_match(pattern->code, (PCRE2_SPTR)text, size, at, PCRE2_ANCHORED, search->match, search->limits);

        if (r != PCRE2_ERROR_NOMATCH)
            return r;
    }
    return PCRE2_ERROR_NOMATCH;
}

/* A pattern in UTF mode can neither start nor stop inside a character. */
static size_t character_from(const char *text, size_t size, size_t at) {
    for (int i = 0; i < 3 && at < size && (text[at] & 0xc0) == 0x80; i++)
        at++;
    return MIN(at, size);
}

/*
 * Whatever the offset limit, PCRE2 scans all that it is given: for a first or a last letter, and for bad UTF-8. So a
 * step is shown little more than its own positions, and the rest only if a match might reach into that.
 */
static int match_in_steps(struct redaction *redaction, const struct search *search, const char *text, size_t size,
                          size_t from) {
    int r = PCRE2_ERROR_NOMATCH;

    while (r == PCRE2_ERROR_NOMATCH && from < size) {
        size_t next = character_from(text, size, from + POSITIONS_PER_STEP);
        size_t shown = character_from(text, size, next + BYTES_PAST_STEP);

        if (is_out_of_time(redaction, size - from))
            return PCRE2_ERROR_MATCHLIMIT;
        pcre2_set_offset_limit(search->limits, next);
        r = shown < size ? match_from(search, text, shown, from, PCRE2_PARTIAL_HARD) : PCRE2_ERROR_PARTIAL;
        if (r == PCRE2_ERROR_PARTIAL)
            r = match_from(search, text, size, from, 0);
        from = next;
    }
    return r;
}

static void advance(struct redaction *redaction, struct search *search, const char *text, size_t size, size_t from) {
    const PCRE2_SIZE *found = pcre2_get_ovector_pointer(search->match);
    const char *kind = search->pattern->kind;
    int r = search->pattern->openings ? match_at_openings(search, text, size, from)
            : kind                    ? match_in_steps(redaction, search, text, size, from)
                                      : match_from(search, text, size, from, 0);

    if (r == PCRE2_ERROR_NOMATCH) {
        search->start = NOWHERE;
    } else if (r < 0 || ++redaction->mask_count > MAX_MASKS) {
        /* Past a limit, the rest could hold anything. */
        redaction->failed = true;
        search->start = from;
        search->end = size;
        search->kind = "unchecked";
    } else {
        search->start = found[0];
        search->end = found[1];
        search->kind = kind ?: (const char *)pcre2_get_mark(search->match);
    }
}

static struct search *earliest(const struct redaction *redaction) {
    struct search *first = redaction->searches;

    for (size_t i = 1; i < redaction->search_count; i++)
        if (redaction->searches[i].start < first->start)
            first = &redaction->searches[i];
    return first->start == NOWHERE ? NULL : first;
}

void redaction_search(struct redaction *redaction, const char *text, size_t size, struct masks *masks) {
    for (size_t i = 0; i < redaction->search_count; i++)
        advance(redaction, &redaction->searches[i], text, size, 0);
    for (struct search *next; size && (next = earliest(redaction));) {
        masks_add(masks, next->start, next->end, next->kind);
        if (next->end == size)
            next->start = NOWHERE;
        else
            advance(redaction, next, text, size, next->end);
    }
}

char *redaction_apply(struct redaction *redaction, const char *text, size_t size, size_t *ret_size) {
    struct masks masks = {0};

    redaction_search(redaction, text, size, &masks);
    return masks_apply(&masks, text, size, ret_size);
}
