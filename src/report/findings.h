#pragma once

#include "base/json.h"

/* Sets `findings`: what a reader of the finished report must not miss, the gravest first. */
void findings_write(json_object *report);
