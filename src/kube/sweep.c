#include "kube/sweep.h"

struct sweep {
    struct errand errand;
    uint64_t due; /* since boot */
};

static bool review(struct errand *errand) {
    struct correlator *correlator = errand->correlator;
    struct sweep *sweep = (struct sweep *)errand;

    if (!sweep->due)
        sweep->due = correlator->boot + correlator_random(correlator, SWEEP_WITHIN);
    if (errand_due(errand, wall_of(correlator, sweep->due)) && errand_may_send(errand))
        errand_send(errand, VERB_LIST, NULL);
    return true;
}

static void on_answered(struct errand *errand, const struct kube_reply *reply) {
    json_object *items = json_field(reply->body, "items", json_type_array);

    ((struct sweep *)errand)->due = 0;
    for (size_t i = 0; items && i < json_object_array_length(items); i++)
        correlator_changed(errand->correlator, KUBE_INCIDENTS, json_object_array_get_idx(items, i));
}

const struct errand_kind sweep_kind = {"sweep", KUBE_INCIDENTS, sizeof(struct sweep), review, .answered = on_answered};
