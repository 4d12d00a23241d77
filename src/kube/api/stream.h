#pragma once

/* What a watch needs of the client, beyond requests. */

#include "kube/api/client.h"

struct kube_stream_observer {
    /* The server has accepted the request. */
    void (*opened)(void *context);

    /* `object` is NULL for a line that is none. Giving false ends the stream, as if the server had. */
    bool (*line)(void *context, json_object *object);
};

/* A GET whose answer is one object a line. It waits for no other request. `done` gets no body on success, which a long
 * silence counts as: the server does not promise to say anything. */
struct kube_request *kube_stream(struct kube_client *client, const char *path,
                                 const struct kube_stream_observer *observer, kube_reply_fn *done, void *context);

sd_event *kube_client_loop(const struct kube_client *client);
