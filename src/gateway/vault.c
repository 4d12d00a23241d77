#include "gateway/vault.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <utlist.h>

#include "base/base64.h"
#include "base/memory.h"
#include "base/text.h"

#define BUCKET_BITS 14
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define MAX_EFFORT (UINT64_C(1) << 30)

void vault_set_key(struct vault *vault, const char *key) {
    uint8_t random[SHA256_DIGEST_LENGTH];

    if (vault->key)
        return;
    arc4random_buf(random, sizeof(random));
    vault->key = text_copy(key) ?: base64_encode(random, sizeof(random));
}

/* Secrets of one kind begin alike, so it is their ends that tell them apart. */
static struct vault_secret **bucket_of(const struct vault *vault, const char *end) {
    uint64_t tail[SHORTEST_RECOGNISED / sizeof(uint64_t)];

    memcpy(tail, end - sizeof(tail), sizeof(tail));
    return &vault->buckets[(tail[0] * GOLDEN_RATIO + tail[1]) * GOLDEN_RATIO >> (64 - BUCKET_BITS)];
}

static void forget_oldest(struct vault *vault) {
    struct vault_secret *secret = vault->secrets;

    HASH_DELETE(hh, vault->secrets, secret);
    if (secret->text.size >= SHORTEST_RECOGNISED)
        LL_DELETE(*bucket_of(vault, secret->text.bytes + secret->text.size), secret);
    vault->bytes -= secret->text.size;
    explicit_bzero(secret->text.bytes, secret->text.size);
    buffer_release(&secret->text);
    free(secret->kind);
    free(secret);
}

void vault_release(struct vault *vault) {
    while (vault->secrets)
        forget_oldest(vault);
    free(vault->buckets);
    free(vault->key);
    *vault = (struct vault){0};
}

void vault_lease_begin(struct vault_lease *lease, struct vault *vault) {
    *lease = (struct vault_lease){.vault = vault, .since = ++vault->clock};
    DL_APPEND(vault->leases, lease);
}

void vault_lease_end(struct vault_lease *lease) {
    if (lease->vault)
        DL_DELETE(lease->vault->leases, lease);
    lease->vault = NULL;
}

static struct vault_secret *find(const struct vault *vault, const char *placeholder) {
    struct vault_secret *secret;

    HASH_FIND(hh, vault->secrets, placeholder, PLACEHOLDER_BYTES, secret);
    return secret;
}

const struct vault_secret *vault_get(const struct vault *vault, const char *placeholder) {
    return find(vault, placeholder);
}

/* The key keeps the provider from testing a guess, and from seeing that two workloads hold the same secret. */
static void make_placeholder(struct vault *vault, const char *bytes, size_t size, char *out) {
    uint8_t digest[SHA256_DIGEST_LENGTH];

    vault_set_key(vault, NULL);
    must(HMAC(EVP_sha256(), vault->key, (int)strlen(vault->key), (const uint8_t *)bytes, size, digest, NULL));
    text_put_hex(stpcpy(out, PLACEHOLDER_START), digest, PLACEHOLDER_DIGITS / 2);
}

bool begins_with_placeholder(const char *text) {
    const char *digits = text_after(text, PLACEHOLDER_START);

    return digits && strspn(strndupa(digits, PLACEHOLDER_DIGITS), "0123456789abcdef") == PLACEHOLDER_DIGITS;
}

bool vault_has(struct vault *vault, const char *bytes, size_t size) {
    char placeholder[PLACEHOLDER_BYTES + 1];

    make_placeholder(vault, bytes, size, placeholder);
    return find(vault, placeholder);
}

static bool make_room(struct vault *vault, size_t size) {
    if (size > MAX_VAULT_BYTES)
        return false;
    while (vault->secrets &&
           (HASH_COUNT(vault->secrets) == MAX_VAULT_SECRETS || vault->bytes + size > MAX_VAULT_BYTES)) {
        if (vault->leases && vault->secrets->sent_at >= vault->leases->since)
            return false;
        forget_oldest(vault);
    }
    return true;
}

static struct vault_secret *secret_new(struct vault *vault, const char *placeholder, const char *bytes, size_t size,
                                       const char *kind) {
    struct vault_secret *secret = allocate(struct vault_secret);

    memcpy(secret->placeholder, placeholder, sizeof(secret->placeholder));
    secret->kind = text_copy(kind);
    buffer_add(&secret->text, bytes, size);
    vault->bytes += size;
    vault->buckets = vault->buckets ?: must(calloc(1 << BUCKET_BITS, sizeof(void *)));
    if (size >= SHORTEST_RECOGNISED)
        LL_PREPEND(*bucket_of(vault, bytes + size), secret);
    return secret;
}

const struct vault_secret *vault_put(struct vault *vault, const char *bytes, size_t size, const char *kind) {
    char placeholder[PLACEHOLDER_BYTES + 1];

    make_placeholder(vault, bytes, size, placeholder);

    struct vault_secret *secret = find(vault, placeholder);
    if (secret)
        HASH_DELETE(hh, vault->secrets, secret);
    else if (make_room(vault, size))
        secret = secret_new(vault, placeholder, bytes, size, kind);
    else
        return NULL;
    secret->sent_at = vault->clock;
    HASH_ADD(hh, vault->secrets, placeholder, PLACEHOLDER_BYTES, secret);
    return secret;
}

bool vault_recognise(const struct vault *vault, const struct buffer *text, struct masks *masks, uint64_t *effort) {
    for (size_t end = SHORTEST_RECOGNISED; vault->secrets && end <= text->size; end++) {
        for (const struct vault_secret *secret = *bucket_of(vault, text->bytes + end); secret; secret = secret->next) {
            const char *bytes = secret->text.bytes;
            size_t size = secret->text.size, same = 0;

            while (size <= end && same < size && bytes[size - same - 1] == text->bytes[end - same - 1])
                same++;
            if (same == size)
                masks_add(masks, end - size, end, secret->kind);
            *effort += same + 1;
            if (*effort > MAX_EFFORT || masks->count > MAX_MASKS)
                return false;
        }
    }
    return true;
}
