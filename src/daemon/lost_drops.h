#pragma once

/* Deals with the running agents that the kernel forgot while no daemon ran, and whose last drops went with it. */

#include "daemon/daemon.h"

/* At the start, before their ends are recorded. Takes in what `run` has noted, and raises an alert for the rest. */
void lost_drops_review(struct daemon *daemon);

/* Once that is stored. */
void lost_drops_forget_notes(const struct daemon *daemon);

/* As the daemon stops. The agents end moments after it at a shutdown, so that is no cause for an alert. */
void lost_drops_note_shutdown(const struct daemon *daemon);
