#include "kube/shared_lockdowns.h"

#include "base/memory.h"
#include "base/text.h"
#include "kube/fields.h"
#include "kube/hold_orders.h"
#include "tiers/lockdowns.h"

struct shared_lockdown {
    struct errand errand;
    char *by, *reason; /* NULL unless it is in force */
    bool freezes, is_for_all;
    int64_t promotion;
};

static const char *workspace_of(const struct shared_lockdown *shared) {
    return shared->is_for_all ? ALL_WORKSPACES : shared->errand.namespace;
}

static void lift(struct shared_lockdown *shared, const char *workspace, json_object *promotion) {
    struct correlator *correlator = shared->errand.correlator;
    struct lockdown *lockdown = pod_lockdown_find(correlator->tiers, workspace);
    struct cause cause = {json_text(promotion, "by") ?: "", .reason = json_text(promotion, "reason") ?: ""};

    if (lockdown)
        lockdown_lift(correlator->tiers, lockdown, &cause, correlator->boot);
}

static void take_in(struct shared_lockdown *shared) {
    struct correlator *correlator = shared->errand.correlator;
    json_object *spec = shared->errand.spec, *promotion = json_field(spec, "promotion", json_type_object);
    bool locks = json_text(spec, "tier"), freezes = json_flag(spec, "freeze");
    bool is_for_all =
        field_is(spec, "scope", "cluster") && text_equal(shared->errand.namespace, correlator->settings.namespace);
    bool tightens = !shared->by || freezes > shared->freezes || is_for_all > shared->is_for_all;
    bool loosens = !locks || freezes < shared->freezes || is_for_all < shared->is_for_all;

    if (json_number(promotion, "serial") > shared->promotion && shared->by && loosens) {
        lift(shared, shared->errand.namespace, promotion);
        lift(shared, workspace_of(shared), promotion);
        free(take_ptr(shared->by));
        shared->freezes = shared->is_for_all = false;
        tightens = true;
    }
    shared->promotion = json_number(promotion, "serial");
    if (!locks || !tightens)
        return;
    free(take_value(shared->by, field_copy(spec, "by") ?: must(strdup("unknown"))));
    free(take_value(shared->reason, field_copy(spec, "reason") ?: must(strdup("locked down in the cluster"))));
    shared->freezes |= freezes;
    shared->is_for_all |= is_for_all;
    pod_lockdown_impose(correlator->tiers, workspace_of(shared), shared->freezes,
                        &(struct cause){shared->by, .reason = shared->reason}, correlator->boot);
}

static void describe(const struct shared_lockdown *shared, json_object *spec) {
    field_set_text(spec, "by", shared->by);
    field_set_text(spec, "reason", shared->reason);
    json_set_flag(spec, "freeze", shared->freezes);
    field_set_text(spec, "scope", shared->is_for_all ? "cluster" : NULL);
}

static bool review(struct errand *errand) {
    struct shared_lockdown *shared = (struct shared_lockdown *)errand;

    if (errand->spec)
        take_in(shared);
    if (shared->by && errand->known && !json_text(errand->spec, "tier") &&
        may_publish(errand, next_pod(errand, NULL, NULL), shared->is_for_all)) {
        json_object *spec = must(json_object_new_object());

        field_set_tier(spec, "tier", TIER_PRACTICE);
        if (!errand->spec)
            describe(shared, spec);
        errand_write(errand, spec, NULL);
    }
    return errand->spec || shared->by;
}

static void on_replaced(struct errand *errand, json_object *older) {
    ((struct shared_lockdown *)errand)->promotion = order_serial(older, "promotion");
}

static bool save(const struct errand *errand, json_object *state) {
    const struct shared_lockdown *shared = (const struct shared_lockdown *)errand;
    const struct lockdown *lockdown = pod_lockdown_find(errand->correlator->tiers, workspace_of(shared));

    describe(shared, state);
    json_set_number(state, "promotion", shared->promotion);
    field_set_time(state, "since", lockdown && shared->by ? lockdown->since : 0);
    return true;
}

static void restore(struct errand *errand, json_object *state) {
    struct shared_lockdown *shared = (struct shared_lockdown *)errand;

    shared->by = field_copy(state, "by");
    shared->reason = field_copy(state, "reason");
    shared->freezes = json_flag(state, "freeze");
    shared->is_for_all = json_text(state, "scope");
    shared->promotion = json_number(state, "promotion");
    if (!shared->by)
        return;
    struct lockdown *lockdown = pod_lockdown_restore(errand->correlator->tiers, workspace_of(shared),
                                                     &(struct cause){shared->by, .reason = shared->reason ?: ""});
    lockdown->frozen = shared->freezes;
    lockdown->since = field_time(state, "since");
}

static void release(struct errand *errand) {
    free(((struct shared_lockdown *)errand)->by);
    free(((struct shared_lockdown *)errand)->reason);
}

const struct errand_kind shared_lockdown_kind = {
    "lockdown", KUBE_HOLDS, sizeof(struct shared_lockdown), review, on_replaced, NULL, save, restore, release,
};
