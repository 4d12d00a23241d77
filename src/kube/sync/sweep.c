#include "kube/sync/sweep.h"

struct sweep {
    struct work_item work;
    uint64_t due; /* since boot */
};

static bool review(struct work_item *work) {
    struct correlator *correlator = work->correlator;
    struct sweep *sweep = (struct sweep *)work;

    if (!sweep->due)
        sweep->due = correlator->boot + correlator_random(correlator, SWEEP_WITHIN);
    if (work_item_due(work, wall_of(correlator, sweep->due)) && work_item_may_send(work))
        work_item_send(work, VERB_LIST, NULL);
    return true;
}

static void on_answered(struct work_item *work, const struct kube_reply *reply) {
    json_object *items = json_list(reply->body, "items");

    ((struct sweep *)work)->due = 0;
    for_each_element (items, element)
        correlator_changed(work->correlator, KUBE_INCIDENTS, element);
}

const struct work_item_kind sweep_kind = {"sweep", KUBE_INCIDENTS, sizeof(struct sweep), review,
                                          .answered = on_answered};
