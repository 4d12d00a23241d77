#include "base/base64.h"

#include <openssl/evp.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/memory.h"

char *base64_encode(const void *bytes, size_t size) {
    char *text = must(malloc(EVP_ENCODE_LENGTH(size)));

    EVP_EncodeBlock((unsigned char *)text, bytes, size);
    return text;
}

char *base64_decode(const char *text, size_t *ret_size) {
    cleanup(freep) char *bytes = must(calloc(1, strlen(text) + 1));
    int size = EVP_DecodeBlock((unsigned char *)bytes, (const unsigned char *)text, strlen(text));
    /* The decoder counts padding as bytes. */
    int padding = strspn(text + strcspn(text, "="), "=");

    if (size < padding)
        return NULL;
    *ret_size = size - padding;
    bytes[*ret_size] = '\0';
    return take_ptr(bytes);
}
