#pragma once

/* One Event on its pod for each drop. It is named when the drop happens, so that sending it twice makes only one. */

#include "kube/sync/work_item.h"

#define MAX_WAITING_EVENTS 4096

extern const struct work_item_kind drop_event_kind;

void drop_event_add(struct correlator *correlator, const struct agent *agent, enum tier from,
                    const struct cause *cause);
