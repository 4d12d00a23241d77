#pragma once

/* One request and its answer, with the repeats that the server asks for. */

#include "kube/api/endpoint.h"
#include "kube/api/stream.h"
#include "kube/api/transport.h"

/* What all exchanges with one server share. */
struct kube_link {
    sd_event *loop;
    struct transport *transport; /* which reports to kube_exchange_ended() */
    struct kube_endpoint endpoint;
    uint64_t patience;
};

struct kube_question {
    const char *method, *path;
    const char *content_type;                  /* of the body */
    json_object *body;                         /* may be NULL */
    const struct kube_stream_observer *stream; /* may be NULL */
    void *stream_context;
};

struct kube_exchange;

/* `done` is called from the loop, and may free the exchange. */
struct kube_exchange *kube_exchange_new(struct kube_link *link, const struct kube_question *question,
                                        kube_reply_fn *done, void *context);
void kube_exchange_free(struct kube_exchange *exchange);

/* Call one of these, once. The second fails it without sending anything. */
void kube_exchange_start(struct kube_exchange *exchange);
void kube_exchange_refuse(struct kube_exchange *exchange, const char *why);

transport_ended_fn kube_exchange_ended;
