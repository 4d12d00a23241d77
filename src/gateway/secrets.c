#include "gateway/secrets.h"

#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "gateway/pieces.h"

/* The body is gone through twice: a secret that a pattern finds in its last text may stand bare in its first. */
struct swap {
    struct secret_search *search;
    struct finding {
        size_t text; /* counts the texts of the body */
        struct span piece;
    } * findings;
    size_t finding_count, next_finding, text, placeholder_count;
    uint64_t effort;
};

void known_secrets_release(struct known_secrets *known) {
    vault_release(&known->sent);
    issued_release(&known->issued);
}

void secret_search_release(struct secret_search *search) {
    redaction_release(&search->redaction);
    for (size_t i = 0; i < search->kind_count; i++)
        free(search->kinds[i]);
    free(search->kinds);
}

static const char *kind_of(const struct span *piece) {
    return piece->kind ?: "secret";
}

/* Returns the search's own copy. */
static const char *note_kind(struct secret_search *search, const char *kind) {
    for (size_t i = 0; i < search->kind_count; i++)
        if (text_equal(search->kinds[i], kind))
            return search->kinds[i];
    return *array_append(search->kinds, search->kind_count) = text_copy(kind);
}

static bool was_issued(const struct secret_search *search, const struct buffer *text, const struct span *piece) {
    return issued_has(&search->known->issued, search->upstream, text->bytes + piece->start, piece->end - piece->start);
}

static bool check_text(void *context, const struct buffer *name, struct buffer *text) {
    cleanup(spans_release) struct spans pieces = {0};
    struct secret_search *search = context;

    if (!search->redaction.failed)
        pieces_find(&search->redaction, name, text, &pieces);
    for (size_t i = 0; i < pieces.count; i++)
        if (!was_issued(search, text, &pieces.list[i]))
            note_kind(search, kind_of(&pieces.list[i]));
    return false;
}

void secrets_check(struct secret_search *search, struct buffer *part, enum text_encoding encoding) {
    texts_edit(part, encoding, check_text, search);
}

/* What has had a placeholder keeps it even if the model later says the same, or earlier turns would change. */
static bool learn_text(void *context, const struct buffer *name, struct buffer *text) {
    cleanup(spans_release) struct spans pieces = {0};
    struct swap *swap = context;
    struct redaction *redaction = &swap->search->redaction;
    struct vault *vault = &swap->search->known->sent;

    if (!redaction->failed)
        pieces_find(redaction, name, text, &pieces);
    for (size_t i = 0; i < pieces.count && !redaction->failed; i++) {
        const struct span *piece = &pieces.list[i];
        const char *bytes = text->bytes + piece->start;
        size_t size = piece->end - piece->start;

        if (was_issued(swap->search, text, piece) && !vault_has(vault, bytes, size))
            continue;
        *array_append(swap->findings, swap->finding_count) = (struct finding){swap->text, *piece};
        redaction->failed = !vault_put(vault, bytes, size, kind_of(piece)) || swap->finding_count > MAX_MASKS;
    }
    swap->text++;
    return false;
}

static int compare_starts(const void *left, const void *right) {
    const struct span *a = left, *b = right;

    return (a->start > b->start) - (a->start < b->start);
}

/* Pieces that overlap become one. Their kinds are noted now, while the vault still has them all. */
static void merge(struct secret_search *search, struct spans *pieces) {
    size_t kept = 0;

    qsort(pieces->list, pieces->count, sizeof(*pieces->list), compare_starts);
    for (size_t i = 0; i < pieces->count; i++) {
        struct span piece = pieces->list[i];

        piece.kind = note_kind(search, kind_of(&piece));
        if (kept && piece.start < pieces->list[kept - 1].end)
            pieces->list[kept - 1].end = MAX(pieces->list[kept - 1].end, piece.end);
        else
            pieces->list[kept++] = piece;
    }
    pieces->count = kept;
}

/*
 * A model may move a placeholder to where no pattern would know the secret, as from behind `Bearer` into a variable.
 * The agent then sends that back, so the vault's secrets are also looked for as they are.
 */
static bool swap_text(void *context, const struct buffer *name, struct buffer *text) {
    cleanup(spans_release) struct spans pieces = {0};
    struct swap *swap = context;
    struct vault *vault = &swap->search->known->sent;
    bool *failed = &swap->search->redaction.failed;
    struct rewrite rewrite = {.text = text};

    (void)name;
    while (swap->next_finding < swap->finding_count && swap->findings[swap->next_finding].text == swap->text)
        *array_append(pieces.list, pieces.count) = swap->findings[swap->next_finding++].piece;
    swap->text++;
    *failed = *failed || !vault_recognise(vault, text, &pieces, &swap->effort);
    if (*failed || pieces.count == 0)
        return false;
    merge(swap->search, &pieces);
    for (const struct span *piece = pieces.list; piece < pieces.list + pieces.count && !*failed; piece++) {
        const char *start = text->bytes + piece->start, *end = text->bytes + piece->end;
        const struct vault_secret *secret = vault_put(vault, start, end - start, piece->kind);

        if (secret)
            buffer_add_text(rewrite_replace(&rewrite, start, end), secret->placeholder);
        *failed = !secret || ++swap->placeholder_count > MAX_MASKS;
    }
    return rewrite_finish(&rewrite);
}

void secrets_swap(struct secret_search *search, struct buffer *body) {
    struct swap swap = {.search = search};

    texts_edit(body, TEXT_JSON, learn_text, &swap);
    swap.text = 0;
    if (!vault_is_empty(&search->known->sent))
        texts_edit(body, TEXT_JSON, swap_text, &swap);
    free(swap.findings);
}
