#include "daemon/placeholder_key.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdbool.h>
#include <string.h>

#include "base/base64.h"
#include "base/cleanup.h"
#include "base/log.h"
#include "base/memory.h"
#include "control/protocol.h"

#define HOST_KEY_BYTES 32

/* A file that a crash left short has keyed nothing yet, and is written anew. */
static void load_or_make(uint8_t *key) {
    cleanup(closep) int fd = open(HOST_KEY_FILE, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

    if (fd >= 0 && read(fd, key, HOST_KEY_BYTES) == HOST_KEY_BYTES)
        return;
    arc4random_buf(key, HOST_KEY_BYTES);
    if (fd < 0 || pwrite(fd, key, HOST_KEY_BYTES, 0) != HOST_KEY_BYTES || fsync(fd) < 0)
        log_line("cannot write %s, so placeholders will change at the next start: %s", HOST_KEY_FILE, strerror(errno));
}

char *placeholder_key(const char *workspace, const char *workload) {
    static uint8_t host_key[HOST_KEY_BYTES];
    static bool is_loaded;
    cleanup(freep) char *name = format("%s/%s", workspace, workload);
    uint8_t key[SHA256_DIGEST_LENGTH];

    if (!take_value(is_loaded, true))
        load_or_make(host_key);
    must(HMAC(EVP_sha256(), host_key, sizeof(host_key), (const uint8_t *)name, strlen(name), key, NULL));
    return base64_encode(key, sizeof(key));
}
