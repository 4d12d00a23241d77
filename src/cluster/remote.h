#pragma once

/* A cluster behind the interface of control/client.h, so that commands and `top` treat it as they do a daemon. */

#include "cluster/kubectl.h"
#include "control/client.h"

/* As client_call. */
enum exit_code remote_call(const struct kubectl *kubectl, json_object *request, struct call *ret);

/*
 * As client_open. A child process answers, so the caller never waits for kubectl. Besides the nodes' events, `watch`
 * returns {"type": "feed", "problem": TEXT or null} whenever some are missing, and once they no longer are.
 * Without `denied`, its events are only the allowed decisions.
 */
int remote_open(const struct kubectl *kubectl, json_object *request, struct client **ret);
