#include "gateway/splicer.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "gateway/scan.h"

#define KEPT_CAPACITY (64 << 10)

/* What has come of a placeholder so far, and where each of its characters is spelled in the output. */
struct strand {
    struct strand_name name;
    size_t count;
    char seen[PLACEHOLDER_BYTES];
    struct spelling {
        size_t at, size;
    } spellings[PLACEHOLDER_BYTES];
};

void splicer_release(struct splicer *splicer) {
    free(splicer->strands);
    buffer_release(&splicer->out);
}

void splicer_copy(struct splicer *splicer, const char *start, const char *end) {
    buffer_add(&splicer->out, start, end - start);
}

static bool continues(const struct strand *strand, char character) {
    if (strand->count < strlen(PLACEHOLDER_START))
        return character == PLACEHOLDER_START[strand->count];
    return character && strchr("0123456789abcdef", character);
}

/* Takes bytes out of the output, and moves what the open strands know of the rest. */
static void cut_out(struct splicer *splicer, struct spelling cut) {
    struct buffer *out = &splicer->out;

    out->size -= cut.size;
    memmove(out->bytes + cut.at, out->bytes + cut.at + cut.size, out->size - cut.at + 1);
    for (size_t i = 0; i < splicer->strand_count; i++)
        for (struct spelling *other = splicer->strands[i].spellings;
             other < splicer->strands[i].spellings + splicer->strands[i].count; other++)
            other->at -= other->at > cut.at ? cut.size : 0;
}

/* One that this agent has not sent stays as it is. */
static void complete(struct splicer *splicer, struct strand *strand) {
    const struct vault_secret *secret = vault_get(splicer->vault, strand->seen);

    strand->count = 0;
    if (secret && splicer->out.size + secret->text.size > MAX_HELD_BYTES)
        splicer->fault = TOO_MUCH_HELD;
    if (!secret || splicer->fault)
        return;
    for (size_t i = PLACEHOLDER_BYTES; i-- > 0;)
        cut_out(splicer, strand->spellings[i]);
    buffer_add(&splicer->out, secret->text.bytes, secret->text.size);
}

/* Returns the length of its spelling. Of the escapes, only \u00XX could be part of a placeholder. */
static size_t read_character(const char *at, const char *end, char *ret) {
    *ret = *at;
    if (*at != '\\' || end - at < 2)
        return 1;
    if (at[1] != 'u' || (size_t)(end - at) < UNICODE_ESCAPE)
        return 2;
    if (at[2] == '0' && at[3] == '0')
        *ret = (char)strtoul((char[]){at[4], at[5], '\0'}, NULL, 16);
    return UNICODE_ESCAPE;
}

static void follow(struct splicer *splicer, struct strand *strand, const char *at, const char *end) {
    const char *copied = at;

    for (size_t size; at < end; at += size) {
        char character;

        size = read_character(at, end, &character);
        if (!continues(strand, character))
            strand->count = 0;
        if (!continues(strand, character))
            continue;
        strand->seen[strand->count] = character;
        strand->spellings[strand->count++] = (struct spelling){splicer->out.size + (at - copied), size};
        if (strand->count == PLACEHOLDER_BYTES) {
            splicer_copy(splicer, take_value(copied, at + size), at + size);
            complete(splicer, strand);
        }
    }
    splicer_copy(splicer, copied, end);
}

void splicer_add_text(struct splicer *splicer, const char *start, const char *end) {
    follow(splicer, &(struct strand){0}, start, end);
}

static void end_strand(struct splicer *splicer, size_t i) {
    splicer->strands[i] = splicer->strands[--splicer->strand_count];
}

void splicer_add_piece(struct splicer *splicer, const struct strand_name *name, const char *start, const char *end) {
    struct strand strand = {0};

    if (start == end)
        return;
    for (size_t i = splicer->strand_count; i-- > 0;) {
        const struct strand *other = &splicer->strands[i];
        bool is_same = other->name.hash == name->hash;

        if (is_same)
            strand = *other;
        if (is_same || (other->name.is_prose && other->name.group == name->group))
            end_strand(splicer, i);
    }
    follow(splicer, &strand, start, end);
    if (strand.count == 0)
        return;
    if (splicer->strand_count == MAX_OPEN_STRANDS) {
        splicer->fault = "its reply streams too many texts at once";
        return;
    }
    strand.name = *name;
    *array_append(splicer->strands, splicer->strand_count) = strand;
}

void splicer_end_group(struct splicer *splicer, long group) {
    for (size_t i = splicer->strand_count; i-- > 0;)
        if (splicer->strands[i].name.group == group)
            end_strand(splicer, i);
}

void splicer_end_all(struct splicer *splicer) {
    splicer->strand_count = 0;
}

size_t splicer_read(struct splicer *splicer, char *out, size_t room) {
    size_t ready = splicer->out.size;

    for (size_t i = 0; i < splicer->strand_count; i++)
        ready = MIN(ready, splicer->strands[i].spellings[0].at);

    size_t size = splicer->fault ? 0 : MIN(room, ready - splicer->read);
    if (size == 0)
        return 0;
    memcpy(out, splicer->out.bytes + splicer->read, size);
    splicer->read += size;
    if (splicer->read == ready)
        cut_out(splicer, (struct spelling){0, take_value(splicer->read, 0)});
    if (splicer->out.size == 0 && splicer->out.capacity > KEPT_CAPACITY)
        buffer_release(&splicer->out);
    return size;
}
