#pragma once

/* An HTTPS server on loopback that answers as a test tells it to, and a client of it. Both share one loop, which runs
 * only while the test waits for something. */

#include <criterion/criterion.h>
#include <openssl/ssl.h>

#include "kube/api/client.h"

#define API_MAX_CALLS 32

/* One connection, which carries one request. */
struct api_call {
    SSL *tls;
    sd_event_source *source;
    char text[4096];
    size_t size;
    bool is_complete;
};

extern struct scripted_api {
    sd_event *loop;
    struct kube_access access;
    struct kube_client *client;
    unsigned requests; /* that have arrived whole */
} api;

void api_start(void);
void api_stop(void);

/* Replaces the client, after a change to `api.access`. */
void api_reconnect(void);

void api_write_token(const char *text);

/* Puts a certificate that is not the server's in the CA file. */
void api_trust_another(void);

void api_turn(void);
#define api_await(condition)                                                                                           \
    while (!(condition))                                                                                               \
    api_turn()

/* Waits for the next request, which must begin with `start`. */
struct api_call *api_expect(const char *start);

/* In the text of these, ' stands for ". The head may go on after its status, as in "429 Busy\r\nRetry-After: 1". */
void api_begin(struct api_call *call, const char *head);
void api_send(struct api_call *call, const char *text);
void api_send_blanks(struct api_call *call, size_t count);
void api_end(struct api_call *call);
void api_answer(struct api_call *call, const char *head, const char *body);

/* Closes the connection wherever the answer is. */
void api_hang_up(struct api_call *call);

#define assert_contains(text, part) cr_assert(strstr(text, part), "'%s' is missing from: %s", part, text)
