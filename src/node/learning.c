#include "node/learning.h"

#include "kernel/slots.h"
#include "node/entries.h"
#include "node/private.h"

uint64_t learning_left(const struct node *node, const struct managed_agent *managed) {
    uint64_t until = slot_standing(node->kernel, managed->spec.slot)->learns_until, now = clock_boot();

    return until > now ? until - now : 0;
}

void learning_stop(struct node *node, struct managed_agent *managed, const char *by, const char *reason) {
    if (!slot_standing(node->kernel, managed->spec.slot)->learns_until)
        return;
    slot_set_learning(node->kernel, managed->spec.slot, 0);
    managed->has_cut_sockets = true;
    queue_learning(node, managed, 0, by, reason);
}
