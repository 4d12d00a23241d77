#pragma once

/* The API server as libcurl sees it: its address, the authority that vouches for it, and the token for it. */

#include <curl/curl.h>

#include "kube/api/client.h"

struct kube_endpoint {
    char *server, *token_file, *ca_file, *token;
};

/* Logs why it fails. */
int kube_endpoint_init(const struct kube_access *access, struct kube_endpoint *ret);
void kube_endpoint_release(struct kube_endpoint *endpoint);

/* What the token file holds now, or what it last held while it is unreadable. Valid until the next call. */
const char *kube_endpoint_token(struct kube_endpoint *endpoint);

CURL *kube_endpoint_transfer(const struct kube_endpoint *endpoint, const char *path);
