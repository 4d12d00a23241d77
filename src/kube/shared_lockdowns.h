#pragma once

/* A namespace's lockdown, or the cluster's. As with a hold, only a new promotion lifts, narrows or thaws it. */

#include "kube/errand.h"

extern const struct errand_kind shared_lockdown_kind;
