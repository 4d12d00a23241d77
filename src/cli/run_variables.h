#pragma once

/* The caller's variables that send tools to a proxy, a mirror or another endpoint. `run` withholds them as it does
 * others. */

#include "base/json.h"
#include "policy/advice.h"

/* Whether the caller has one for a proxy. */
bool variables_name_a_proxy(void);

/*
 * Adds the proxy's variables to `passed`, if the tier allows that proxy and its URL holds no password. Without them a
 * tool would go direct, which costs a tier.
 */
void variables_pass_proxy(struct adviser *adviser, enum tier tier, json_object *passed);

/* Names those that are in neither object, and says how to pass them. NULL if there are none. */
char *variables_describe_withheld(json_object *given, json_object *passed);
