#pragma once

/*
 * The values that `run --env` gave an agent, which are masked in all that is told about it. The next daemon needs them
 * too, and no disk may have them, so they wait in the runtime directory. A reboot ends both that and the agent.
 */

#include "base/json.h"
#include "daemon/policy_source.h"
#include "daemon/residents.h"

/* Before the agent runs. `variables` maps names to values, and may be NULL. */
int secret_values_keep(struct resident *resident, json_object *variables, const struct policy_source *source);

/* Once the residents are restored. It also removes the files that a killed daemon left behind. */
void secret_values_restore(struct daemon *daemon);

/* Once the agent's last event is written. */
void secret_values_remove(const struct resident *resident);

/* What is known to be secret for an agent's events. `resident` may be NULL. */
static inline const struct known_values *secret_values_of(const struct daemon *daemon,
                                                          const struct resident *resident) {
    return resident ? &resident->secret_values : &daemon->credential_values;
}

/* For files that someone has deleted. */
void secret_values_save_again(const struct daemon *daemon);
