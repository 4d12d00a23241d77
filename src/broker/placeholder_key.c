#include "broker/placeholder_key.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdbool.h>
#include <string.h>

#include "base/base64.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "control/protocol.h"

#define HOST_KEY_BYTES 32

static uint8_t host_key[HOST_KEY_BYTES];
static bool is_loaded;

void placeholder_key_save_again(void) {
    int r = is_loaded ? file_replace(HOST_KEY_FILE, (const char *)host_key, HOST_KEY_BYTES) : 0;

    if (r < 0)
        log_line("cannot write %s, so placeholders will change at the next start: %s", HOST_KEY_FILE, strerror(-r));
}

static void load_or_make(void) {
    cleanup(closep) int fd = open(HOST_KEY_FILE, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

    is_loaded = true;
    if (fd >= 0 && read(fd, host_key, HOST_KEY_BYTES) == HOST_KEY_BYTES)
        return;
    arc4random_buf(host_key, HOST_KEY_BYTES);
    placeholder_key_save_again();
}

char *placeholder_key(const char *workspace, const char *workload) {
    cleanup(freep) char *name = format("%s/%s", workspace, workload);
    uint8_t key[SHA256_DIGEST_LENGTH];

    if (!is_loaded)
        load_or_make();
    must(HMAC(EVP_sha256(), host_key, sizeof(host_key), (const uint8_t *)name, strlen(name), key, NULL));
    return base64_encode(key, sizeof(key));
}
