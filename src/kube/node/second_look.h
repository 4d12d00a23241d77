#pragma once

/*
 * Reads a pod and its namespace afresh. They come by two watches, so a tier label that moves from one to the other can
 * seem to be on neither.
 */

#include "kube/api/client.h"
#include "kube/api/pod.h"

struct second_look {
    struct kube_client *client;
    /* `is_unlabelled` only if the API has shown both, and neither has the label. */
    void (*done)(void *context, const char *uid, bool is_unlabelled);
    void *context;

    struct kube_request *request; /* NULL while it is free for another pod */
    char *uid, *namespace;
};

void second_look_start(struct second_look *look, const struct pod *pod);
void second_look_release(struct second_look *look);
