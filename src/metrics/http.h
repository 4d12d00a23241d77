#pragma once

/* A few read-only pages over HTTP, from an event loop that has better things to do. */

#include <stdio.h>
#include <systemd/sd-event.h>

#include "agentmon/endpoint.h"

#define HTTP_MAX_CLIENTS 32

/* Writes the page at `path`, and returns its HTTP status. */
typedef unsigned http_page(void *context, const char *path, FILE *body);

struct http *http_new(http_page *page, void *context);
void http_free(struct http *http);

/* Port 0 stops listening. An address that cannot be had is logged, and tried again until it can. */
void http_listen(struct http *http, const struct endpoint *address);

/* Why it is not listening, or NULL. */
const char *http_error(const struct http *http);

/* Serves from a thread of its own until http_serve_on, and no other function may be called meanwhile but http_free. */
int http_serve_aside(struct http *http);

int http_serve_on(struct http *http, sd_event *loop);
