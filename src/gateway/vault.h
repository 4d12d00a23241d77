#pragma once

/* The secrets that one agent has sent to models, under their placeholders. They are kept in memory only. */

#include <uthash.h>

#include "base/buffer.h"
#include "policy/route.h"
#include "redact/pattern.h"

/* One word, which no language quotes or escapes. Its first letter occurs nowhere else in it. */
#define PLACEHOLDER_DIGITS 20
#define PLACEHOLDER_BYTES (sizeof(PLACEHOLDER_START) - 1 + PLACEHOLDER_DIGITS)

/* Past either, the secret that was sent longest ago is forgotten. */
#define MAX_VAULT_SECRETS 16384
#define MAX_VAULT_BYTES (4 << 20)

#define SHORTEST_RECOGNISED 16 /* a shorter secret would turn up in other text by chance */

struct vault_secret {
    char placeholder[PLACEHOLDER_BYTES + 1];
    char *kind;
    struct buffer text;
    uint64_t sent_at;          /* on the vault's clock */
    struct vault_secret *next; /* in its bucket */
    UT_hash_handle hh;         /* by placeholder, in the order of `sent_at` */
};

/* While a request has one, nothing that was sent since it began is forgotten. It starts zeroed. */
struct vault_lease {
    struct vault *vault;
    uint64_t since;
    struct vault_lease *prev, *next;
};

/* It starts zeroed. */
struct vault {
    char *key;
    struct vault_secret *secrets;
    struct vault_secret **buckets; /* by a secret's last bytes */
    struct vault_lease *leases;
    size_t bytes;
    uint64_t clock;
};

/* Only the first call counts, so that no placeholder changes. With NULL, the key is random. */
void vault_set_key(struct vault *vault, const char *key);
void vault_release(struct vault *vault);

static inline bool vault_is_empty(const struct vault *vault) {
    return !vault->secrets;
}

void vault_lease_begin(struct vault_lease *lease, struct vault *vault);
void vault_lease_end(struct vault_lease *lease);

/* Whether the text begins with a word of a placeholder's form. */
bool begins_with_placeholder(const char *text);

bool vault_has(struct vault *vault, const char *bytes, size_t size);

/* Takes note that the secret is being sent. NULL if open requests need all the room. */
const struct vault_secret *vault_put(struct vault *vault, const char *bytes, size_t size, const char *kind);

/* By the PLACEHOLDER_BYTES at that address. NULL if this agent has not sent it. */
const struct vault_secret *vault_get(const struct vault *vault, const char *placeholder);

/*
 * Appends where the vault's secrets stand in a text, whatever is around them. The kinds are borrowed until the next
 * vault_put. False if `effort`, which counts the bytes compared for one request, passes its limit.
 */
bool vault_recognise(const struct vault *vault, const struct buffer *text, struct masks *masks, uint64_t *effort);
