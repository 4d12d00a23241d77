#pragma once

#include "api/requests.h"

void handle_lockdown(const struct request *request);
void handle_lift(const struct request *request);

/* While refusals could slip through on this host, answers so, and returns false. */
bool request_is_enforceable(const struct request *request);

/* Under a lockdown, answers that nothing can `verb` there, and returns false. */
bool request_is_unlocked(const struct request *request, const char *workspace, const char *verb);
