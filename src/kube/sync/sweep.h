#pragma once

/* Finds the witnesses that a node left behind when it went. Nobody watches those, so each node looks now and then. */

#include "kube/sync/work_item.h"

#define SWEEP_WITHIN DAY

extern const struct work_item_kind sweep_kind;
