#include "broker/broker.h"

#include "broker/credentials.h"
#include "broker/placeholder_key.h"
#include "broker/private.h"
#include "broker/revocations.h"
#include "broker/supervisor.h"

static void react(void *broker) {
    gateway_requests_review(broker);
    listeners_reconcile(broker);
}

static void tick(void *broker) {
    listeners_tick(broker);
    credentials_tick(broker);
}

static void take_policy(void *broker, const struct managed_agent *managed, const struct policy *policy) {
    listener_take_policy(listener_of(broker, managed), policy);
}

static void free_slot(void *context, unsigned slot) {
    struct broker *broker = context;

    listener_release(&broker->listeners[slot]);
}

static void save_key_again(void *) {
    placeholder_key_save_again();
}

int broker_open(struct node *node, struct alerting *alerting, struct broker **ret) {
    struct broker *broker = *ret = allocate(struct broker);

    broker->node = node;
    broker->alerting = alerting;
    node_add_feature(node, (struct node_feature){
                               .context = broker,
                               .react = react,
                               .put_changes = revocations_put_changes,
                               .mark_stored = revocations_mark_stored,
                               .tick = tick,
                               .policy_taken = take_policy,
                               .slot_freed = free_slot,
                               .recover = revocations_recover,
                               .state_deleted = save_key_again,
                           });
    return revocations_start(broker);
}

void broker_free(struct broker *broker) {
    if (!broker)
        return;
    supervisor_stop(broker);
    credentials_stop(broker);
    revocations_stop(broker);
    for_each_managed (broker->node, managed)
        listener_release(listener_of(broker, managed));
    free(broker);
}
