#pragma once

/* One transfer to an upstream. */

#include "agentmon/endpoint.h"
#include "gateway/reply.h"
#include "gateway/request.h"
#include "kube/api/transport.h"

struct upstream {
    /* Set by the owner. `progress` tells of news in the reply; it must not stop the transfer. */
    struct transport *transport;
    struct request *request;
    struct reply *reply;
    void (*progress)(void *context);
    void *context;

    const char *refusal; /* ERROR_SIMULATED or ERROR_FORBIDDEN_ADDRESS, if no address was acceptable */

    CURL *transfer;
    struct curl_slist *header_lines;
    char *root, *url, *host, *ca_file;
    size_t sent;
    bool is_simulated, is_paused, has_tried;
};

/* For transport_new. */
void upstream_ended(void *context, CURLcode result);

/*
 * Starts what an `allow` message asks for. libcurl repeats a request if a reused connection dies before it answers;
 * `at_most_once` prevents that.
 */
void upstream_start(struct upstream *upstream, json_object *order, bool at_most_once);

/* Call after reading from the reply. */
void upstream_resume(struct upstream *upstream);

/* Also for one that has ended, or never started. */
void upstream_stop(struct upstream *upstream);

/* NULL, or the ERROR_ name for why a URL's `host` must not lead to this address. */
const char *upstream_refusal(const char *host, const struct endpoint *address, bool is_simulated);
