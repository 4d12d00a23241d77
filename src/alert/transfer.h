#pragma once

/* One attempt to hand a message to a sink. It runs in a thread of its own, and shares nothing while it does. */

#include <curl/curl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct transfer {
    /* Set before it starts, and freed with it. */
    void (*perform)(struct transfer *transfer);
    char *body;
    size_t size;
    CURL *curl;
    struct curl_slist *list; /* of headers or recipients */
    FILE *upload;

    /* To be read once it has ended. */
    char *error; /* NULL if the sink took the message; never holds a secret */
    uint64_t retry_after;

    pthread_t thread;
    bool has_thread;
    atomic_bool ended, cancelled;
};

/* One that libcurl performs, for the caller to add options to. `ca_file` may be NULL. */
struct transfer *transfer_new(const char *url, const char *protocols, const char *ca_file);
void transfer_add_to_list(struct transfer *transfer, const char *item);

void transfer_start(struct transfer *transfer);

/* Makes it end within about a second, and waits for that. */
void transfer_stop(struct transfer *transfer);
void transfer_free(struct transfer *transfer);
