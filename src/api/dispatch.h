#pragma once

/* Finds the handler of each request, and commits before and after it. */

#include "control/server.h"

/* `context` is the struct api. */
void requests_handle(void *context, struct connection *connection, json_object *body);
