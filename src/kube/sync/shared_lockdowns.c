#include "kube/sync/shared_lockdowns.h"

#include "base/memory.h"
#include "kube/api/fields.h"
#include "kube/sync/hold_orders.h"
#include "tiers/lockdowns.h"

struct shared_lockdown {
    struct work_item work;
    char *by, *reason; /* NULL unless it is in force */
    bool freezes, is_for_all;
    int64_t promotion;
};

static const char *workspace_of(const struct shared_lockdown *shared) {
    return shared->is_for_all ? ALL_WORKSPACES : shared->work.namespace;
}

static void lift(struct shared_lockdown *shared, const char *workspace, json_object *promotion) {
    struct correlator *correlator = shared->work.correlator;
    struct lockdown *lockdown = pod_lockdown_find(correlator->tiers, workspace);
    struct cause cause = {json_text(promotion, "by") ?: "", .reason = json_text(promotion, "reason") ?: ""};

    if (lockdown)
        lockdown_lift(correlator->tiers, lockdown, &cause, correlator->boot);
}

static void take_in(struct shared_lockdown *shared) {
    struct correlator *correlator = shared->work.correlator;
    json_object *spec = shared->work.spec, *promotion = json_part(spec, "promotion");
    bool locks = json_text(spec, "tier"), freezes = json_flag(spec, "freeze");
    bool is_for_all =
        field_is(spec, "scope", "cluster") && text_equal(shared->work.namespace, correlator->settings.namespace);
    bool tightens = !shared->by || freezes > shared->freezes || is_for_all > shared->is_for_all;
    bool loosens = !locks || freezes < shared->freezes || is_for_all < shared->is_for_all;

    if (json_number(promotion, "serial") > shared->promotion && shared->by && loosens) {
        lift(shared, shared->work.namespace, promotion);
        lift(shared, workspace_of(shared), promotion);
        free(take_ptr(shared->by));
        shared->freezes = shared->is_for_all = false;
        tightens = true;
    }
    shared->promotion = json_number(promotion, "serial");
    if (!locks || !tightens)
        return;
    free(take_value(shared->by, field_copy(spec, "by") ?: text_copy("unknown")));
    free(take_value(shared->reason, field_copy(spec, "reason") ?: text_copy("locked down in the cluster")));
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

static bool review(struct work_item *work) {
    struct shared_lockdown *shared = (struct shared_lockdown *)work;

    if (work->spec)
        take_in(shared);
    if (shared->by && work->known && !json_text(work->spec, "tier") &&
        may_publish(work, next_pod(work, NULL, NULL), shared->is_for_all)) {
        json_object *spec = must(json_object_new_object());

        field_set_tier(spec, "tier", TIER_PRACTICE);
        if (!work->spec)
            describe(shared, spec);
        work_item_write(work, spec, NULL);
    }
    return work->spec || shared->by;
}

static void on_replaced(struct work_item *work, json_object *older) {
    ((struct shared_lockdown *)work)->promotion = order_serial(older, "promotion");
}

static bool save(const struct work_item *work, json_object *state) {
    const struct shared_lockdown *shared = (const struct shared_lockdown *)work;
    const struct lockdown *lockdown = pod_lockdown_find(work->correlator->tiers, workspace_of(shared));

    describe(shared, state);
    json_set_number(state, "promotion", shared->promotion);
    field_set_time(state, "since", lockdown && shared->by ? lockdown->since : 0);
    return true;
}

static void restore(struct work_item *work, json_object *state) {
    struct shared_lockdown *shared = (struct shared_lockdown *)work;

    shared->by = field_copy(state, "by");
    shared->reason = field_copy(state, "reason");
    shared->freezes = json_flag(state, "freeze");
    shared->is_for_all = json_text(state, "scope");
    shared->promotion = json_number(state, "promotion");
    if (!shared->by)
        return;
    struct lockdown *lockdown = pod_lockdown_restore(work->correlator->tiers, workspace_of(shared),
                                                     &(struct cause){shared->by, .reason = shared->reason ?: ""});
    lockdown->frozen = shared->freezes;
    lockdown->since = field_time(state, "since");
}

static void release(struct work_item *work) {
    free(((struct shared_lockdown *)work)->by);
    free(((struct shared_lockdown *)work)->reason);
}

const struct work_item_kind shared_lockdown_kind = {
    "lockdown", KUBE_HOLDS, sizeof(struct shared_lockdown), review, on_replaced, NULL, save, restore, release,
};
