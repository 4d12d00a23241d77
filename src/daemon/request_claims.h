#pragma once

/* Claims about an agent go into the record, and nowhere else. */

#include "daemon/requests.h"

/* How a `note` request names this agent, also once it has ended. An `agent` line of the record serves too. */
json_object *note_subject(const struct resident *resident);

void handle_note(const struct request *request);
