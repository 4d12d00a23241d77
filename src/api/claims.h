#pragma once

/* Claims about an agent go into the record, and nowhere else. */

#include "api/requests.h"
#include "node/agents.h"

/* How a `note` request names this agent, also once it has ended. An `agent` line of the record serves too. */
json_object *note_subject(const struct managed_agent *managed);

void handle_note(const struct request *request);
