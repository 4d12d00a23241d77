#include "alert/transfer.h"

#include <string.h>

#include "base/authorities.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"

#define CONNECT_SECONDS 10L
#define TRANSFER_SECONDS 30L
#define MAX_RETRY_AFTER_SECONDS 3600

static size_t discard(const char *, size_t size, size_t count, void *) {
    return size * count;
}

static int is_cancelled(void *context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    const struct transfer *transfer = context;

    return transfer->cancelled;
}

/* From numbers alone: libcurl's own messages and a server's words may quote the URL. */
static char *explain(CURL *curl, CURLcode result, long status) {
    long error = 0;

    curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &error);
    if (result == CURLE_OK)
        return format("the server answered %ld", status);
    if (result == CURLE_COULDNT_CONNECT && error)
        return format("cannot connect: %s", strerrordesc_np(error));
    if (result == CURLE_USE_SSL_FAILED)
        return format("the server does not offer STARTTLS, and requireTls is on");
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return format("the server's certificate is not trusted, or is for another name; see caFile");
    if (status >= 400)
        return format("the server answered %ld%s", status, result == CURLE_LOGIN_DENIED ? " to the login" : "");
    return format("%s", curl_easy_strerror(result));
}

static void perform_with_curl(struct transfer *transfer) {
    CURLcode result = curl_easy_perform(transfer->curl);
    curl_off_t seconds = 0;
    long status = 0;

    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(transfer->curl, CURLINFO_RETRY_AFTER, &seconds);
    /* Success is 2xx in HTTP and in SMTP. A redirect is not followed: it would take the message elsewhere. */
    if (result != CURLE_OK || status / 100 != 2)
        transfer->error = explain(transfer->curl, result, status);
    if (seconds > 0)
        transfer->retry_after = (seconds < MAX_RETRY_AFTER_SECONDS ? seconds : MAX_RETRY_AFTER_SECONDS) * SECOND;
}

struct transfer *transfer_new(const char *url, const char *protocols, const char *ca_file) {
    struct transfer *transfer = allocate(struct transfer);
    CURL *curl = transfer->curl = must(curl_easy_init());
    const char *authorities = ca_file ?: authorities_of_host();

    transfer->perform = perform_with_curl;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, protocols);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L); /* or a time-out would still wait for a dead resolver */
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, TRANSFER_SECONDS);
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L); /* so that the thread, not its owner, waits for the goodbye */
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_cancelled);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (authorities)
        curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
    if (ca_file)
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    return transfer;
}

void transfer_add_to_list(struct transfer *transfer, const char *item) {
    transfer->list = must(curl_slist_append(transfer->list, item));
}

static void *run(void *context) {
    struct transfer *transfer = context;

    transfer->perform(transfer);
    transfer->ended = true;
    return NULL;
}

void transfer_start(struct transfer *transfer) {
    int r = thread_start(&transfer->thread, run, transfer);

    transfer->has_thread = r >= 0;
    if (r < 0) {
        transfer->error = format("cannot start a thread: %s", strerror(-r));
        transfer->ended = true;
    }
}

void transfer_stop(struct transfer *transfer) {
    transfer->cancelled = true;
    if (transfer->has_thread)
        pthread_join(transfer->thread, NULL);
    transfer->has_thread = false;
}

void transfer_free(struct transfer *transfer) {
    transfer_stop(transfer);
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->list);
    if (transfer->upload)
        fclose(transfer->upload);
    free(transfer->body);
    free(transfer->error);
    free(transfer);
}
