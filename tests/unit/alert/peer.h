#pragma once

/* An HTTP server on loopback that the test itself drives, one request at a time. */

struct peer {
    int fd;
    char url[64];
};

struct peer peer_open(void);

/* Waits for a request, and answers with a status and any header lines. Returns the request, until the next call. */
const char *peer_answer(const struct peer *peer, const char *status);

const char *request_body(const char *request);
