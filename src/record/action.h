#pragma once

#include "agentmon/event.h"

/* As the record and the metrics spell it. Mapping a file as code is an "exec", and any other number is "unknown". */
const char *action_name(enum action action);

/* The same for a reason. To "unlisted" the record adds what is, as in "unlisted-path". */
const char *reason_word(enum reason reason);
