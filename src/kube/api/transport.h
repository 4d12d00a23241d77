#pragma once

/* Drives libcurl's transfers from the event loop, and keeps their connections for the next ones. */

#include <curl/curl.h>
#include <systemd/sd-event.h>

struct transport;

/* `context` is the transfer's CURLOPT_PRIVATE. */
typedef void transport_ended_fn(void *context, CURLcode result);

struct transport *transport_new(sd_event *loop, transport_ended_fn *ended);
void transport_free(struct transport *transport);

void transport_add(struct transport *transport, CURL *transfer);

/* Also for a transfer that has ended, or was never added. */
void transport_remove(struct transport *transport, CURL *transfer);
