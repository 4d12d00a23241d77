#pragma once

/* Finds the witnesses that a node left behind when it went. Nobody watches those, so each node looks now and then. */

#include "kube/errand.h"

#define SWEEP_WITHIN DAY

extern const struct errand_kind sweep_kind;
