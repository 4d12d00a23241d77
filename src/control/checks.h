#pragma once

/* What a daemon and a cluster check alike, and say alike. A check that fails writes why to the call, and returns false.
 */

#include "control/call.h"

#define NO_SUCH_ALERT "no open alert has the id '%s'; see `agentmon alerts`"
#define NO_SUCH_APPROVAL "no request waits under the id '%s'; see `agentmon approvals`"
#define NO_SUCH_CREDENTIAL "no credential is named '%s'; see `agentmon credential list`"
#define NO_SUCH_INCIDENT "no agent or hold belongs to an incident '%s'"
#define NO_SUCH_LOCKDOWN "`lockdown %s` is not in force; see `agentmon status`"
#define NO_SUCH_REVOCATION "no revoked credential is named '%s'"
#define IS_ABOVE_TIER "%s is at %s, above %s: use `agentmon demote`"
#define IS_ACKNOWLEDGED "alert %s is acknowledged; tiers stay as they are"
#define IS_LOCKED_DOWN                                                                                                 \
    "%s is under lockdown, so nothing there can %s; first `agentmon lockdown --lift %s --reason TEXT`"
#define IS_ON_HOLD "new agents of %s/%s start no higher than %s"
#define IS_RESTORED "%s is no longer revoked"

#define DEFAULT_DEMOTION_REASON "demoted by a person"
#define DEFAULT_LOCKDOWN_REASON "no reason given"

/* A value that is NULL passes. That of `promote --for` sets `ret` if it is there. */
bool check_tier(struct call *call, const char *name);
bool check_reason(struct call *call, const char *reason);
bool check_time_limit(struct call *call, const char *text, uint64_t *ret);

bool check_lockdown_scope(struct call *call, json_object *request, const char *workspace);
bool check_lift_reason(struct call *call, const char *reason);

/* Passes if a search for `name` has found it in exactly one workspace. */
bool check_found_once(struct call *call, const char *name, const char *found_in, const char *also_in);
