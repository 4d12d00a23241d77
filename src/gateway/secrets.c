#include "gateway/secrets.h"

#include "base/memory.h"
#include "gateway/pieces.h"

/* The body is gone through twice: a secret that a pattern finds in its last text may stand bare in its first. */
struct swap {
    struct secret_search *search;
    struct finding {
        size_t text; /* counts the texts of the body */
        struct mask piece;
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
    texts_free(search->kinds, search->kind_count);
}

/* Returns the search's own copy. */
static const char *note_kind(struct secret_search *search, const char *kind) {
    for (size_t i = 0; i < search->kind_count; i++)
        if (text_equal(search->kinds[i], kind))
            return search->kinds[i];
    return *array_append(search->kinds, search->kind_count) = text_copy(kind);
}

static bool was_issued(const struct secret_search *search, const struct buffer *text, const struct mask *piece) {
    return issued_has(&search->known->issued, search->upstream, text->bytes + piece->start, piece->end - piece->start);
}

static bool check_text(void *context, const struct buffer *name, struct buffer *text) {
    cleanup(masks_release) struct masks pieces = {0};
    struct secret_search *search = context;

    if (!search->redaction.failed)
        pieces_find(&search->redaction, name, text, &pieces);
    for (size_t i = 0; i < pieces.count; i++)
        if (!was_issued(search, text, &pieces.list[i]))
            note_kind(search, pieces.list[i].kind);
    return false;
}

void secrets_check(struct secret_search *search, struct buffer *part, enum text_encoding encoding) {
    texts_edit(part, encoding, check_text, search);
}

/* What has had a placeholder keeps it even if the model later says the same, or earlier turns would change. */
static bool learn_text(void *context, const struct buffer *name, struct buffer *text) {
    cleanup(masks_release) struct masks pieces = {0};
    struct swap *swap = context;
    struct redaction *redaction = &swap->search->redaction;
    struct vault *vault = &swap->search->known->sent;

    if (!redaction->failed)
        pieces_find(redaction, name, text, &pieces);
    for (size_t i = 0; i < pieces.count && !redaction->failed; i++) {
        const struct mask *piece = &pieces.list[i];
        const char *bytes = text->bytes + piece->start;
        size_t size = piece->end - piece->start;

        if (was_issued(swap->search, text, piece) && !vault_has(vault, bytes, size))
            continue;
        *array_append(swap->findings, swap->finding_count) = (struct finding){swap->text, *piece};
        redaction->failed = !vault_put(vault, bytes, size, piece->kind) || swap->finding_count > MAX_MASKS;
    }
    swap->text++;
    return false;
}

/*
 * A model may move a placeholder to where no pattern would know the secret, as from behind `Bearer` into a variable.
 * The agent then sends that back, so the vault's secrets are also looked for as they are.
 */
static bool swap_text(void *context, const struct buffer *, struct buffer *text) {
    cleanup(masks_release) struct masks pieces = {0};
    struct swap *swap = context;
    struct vault *vault = &swap->search->known->sent;
    bool *failed = &swap->search->redaction.failed;
    struct rewrite rewrite = {.text = text};

    while (swap->next_finding < swap->finding_count && swap->findings[swap->next_finding].text == swap->text) {
        const struct mask *piece = &swap->findings[swap->next_finding++].piece;

        masks_add(&pieces, piece->start, piece->end, piece->kind);
    }
    swap->text++;
    *failed = *failed || !vault_recognise(vault, text, &pieces, &swap->effort);
    if (*failed || pieces.count == 0)
        return false;
    /* Now, while the vault still has all the kinds. */
    for (size_t i = 0; i < pieces.count; i++)
        pieces.list[i].kind = note_kind(swap->search, pieces.list[i].kind);
    masks_merge(&pieces);
    for (const struct mask *piece = pieces.list; piece < pieces.list + pieces.count && !*failed; piece++) {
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
