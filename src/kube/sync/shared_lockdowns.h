#pragma once

/* A namespace's lockdown, or the cluster's. As with a hold, only a new promotion lifts, narrows or thaws it. */

#include "kube/sync/work_item.h"

extern const struct work_item_kind shared_lockdown_kind;
