#include "gateway/trust.h"

#include <pthread.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static X509_STORE *store;
static struct stat loaded;

static bool is_loaded(const struct stat *file) {
    return store && file->st_dev == loaded.st_dev && file->st_ino == loaded.st_ino && file->st_size == loaded.st_size &&
           file->st_ctim.tv_sec == loaded.st_ctim.tv_sec && file->st_ctim.tv_nsec == loaded.st_ctim.tv_nsec;
}

/* As with libcurl's own, a certificate in the file is trusted even if it is not a root. */
static void load(const char *file) {
    X509_STORE_free(take_value(store, must(X509_STORE_new())));
    if (!X509_STORE_load_file(store, file) || !X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN))
        X509_STORE_free(take_ptr(store));
}

bool trust_apply(SSL_CTX *tls, const char *file) {
    struct stat info;

    if (!file || stat(file, &info) < 0)
        return false;
    pthread_mutex_lock(&lock);
    if (!is_loaded(&info))
        load(file);
    loaded = info;

    bool has_store = store;
    if (has_store)
        SSL_CTX_set1_cert_store(tls, store);
    pthread_mutex_unlock(&lock);
    return has_store;
}
