#pragma once

/* Stops every agent once the way in which the programs are attached has become unsound: see kernel/mode.h. */

#include "daemon/daemon.h"

/* Call it each second, and before an agent starts. It leaves its finding in `daemon->mode_fault`. */
void mode_review(struct daemon *daemon);
