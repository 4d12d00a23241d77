#pragma once

#include "api/requests.h"

/* Records what a command is about to do to a stage, or has done. The daemon itself never touches one. */
void handle_stage(const struct request *request);
