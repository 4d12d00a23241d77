#include "record/chain.h"

/* For SHA256_Init: EVP allocates and wipes a context for each line. */
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>

static char hex_digit(uint8_t value) {
    return value + (value < 10 ? '0' : 'a' - 10);
}

void chain_extend(struct chain *chain, const char *line, size_t size) {
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256_CTX context;

    SHA256_Init(&context);
    SHA256_Update(&context, line, size);
    SHA256_Final(digest, &context);
    for (size_t i = 0; i < sizeof(digest); i++) {
        chain->hash[2 * i] = hex_digit(digest[i] >> 4);
        chain->hash[2 * i + 1] = hex_digit(digest[i] & 0xf);
    }
    chain->seq++;
}
