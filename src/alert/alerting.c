#include "alert/alerting.h"

#include <utlist.h>

#include "alert/dispatcher.h"
#include "alert/trial.h"
#include "base/timer.h"
#include "node/commit.h"
#include "node/recorder.h"
#include "store/outbox.h"
#include "tiers/incidents.h"

#define BUSY_TICK (20 * MILLISECOND)
#define WAITING_TICK (500 * MILLISECOND)
#define IDLE_TICK SECOND

struct alerting {
    struct node *node;
    struct dispatcher dispatcher;
    struct trial trial;
    sd_event_source *timer;
    uint64_t last_posted; /* an incident's id */
};

static struct chain checkpoint(void *recorder) {
    return recorder_checkpoint(recorder);
}

static bool has_unsent(const struct outbox *outbox) {
    for_each_entry (outbox, entry)
        if (!entry->delivered)
            return true;
    return false;
}

static int on_tick(sd_event_source *source, uint64_t, void *context) {
    struct alerting *alerting = context;
    bool busy = dispatcher_run(&alerting->dispatcher, clock_boot());

    /* At once: a kill between a delivery and this sends the message again. */
    if (alerting->dispatcher.outbox.changed && !node_store_error(alerting->node))
        node_commit(alerting->node);
    if (busy || has_unsent(&alerting->dispatcher.outbox))
        timer_arm(source, busy ? BUSY_TICK : WAITING_TICK);
    else
        timer_arm_in_step(source, IDLE_TICK);
    return 0;
}

void alerting_configure(struct alerting *alerting) {
    dispatcher_configure(&alerting->dispatcher, &node_config(alerting->node)->alerts);
}

void alerting_finish(struct alerting *alerting) {
    dispatcher_finish(&alerting->dispatcher, clock_boot());
}

void alerting_free(struct alerting *alerting) {
    if (!alerting)
        return;
    sd_event_source_disable_unref(alerting->timer);
    trial_release(&alerting->trial);
    dispatcher_release(&alerting->dispatcher);
    free(alerting);
}

static struct notified_agent notified_agent(const struct incident *incident, const char *name) {
    for (size_t i = 0; i < incident->move_count; i++)
        if (text_equal(incident->moves[i].agent, name))
            return (struct notified_agent){name, tier_name(incident->moves[i].from), tier_name(incident->moves[i].to)};
    return (struct notified_agent){.name = name};
}

static void post(struct dispatcher *dispatcher, const char *id, const struct incident *incident) {
    struct notified_agent agents[MAX_AGENTS];
    struct notification notification = {
        .id = id,
        .node = dispatcher->origin.node,
        .workspace = incident->workspace,
        .trigger = trigger_name(incident->trigger),
        .pattern = incident->pattern,
        .reason = incident->reason,
        .opened_at = incident->opened_at,
        .agents = agents,
        .agent_count = incident->agent_count,
    };

    for (size_t i = 0; i < incident->agent_count; i++)
        agents[i] = notified_agent(incident, incident->agents[i]);
    outbox_post(&dispatcher->outbox, &notification, clock_boot());
}

/* An incident becomes an alert here, in the transaction that stores it. */
static void raise_alerts(void *context) {
    struct alerting *alerting = context;
    struct outbox *outbox = &alerting->dispatcher.outbox;
    const struct incident *incident;

    DL_FOREACH (node_tiers(alerting->node)->incidents, incident) {
        if (!incident->changed)
            continue;
        const char *id = incident->own_id;
        bool is_new = incident->id > alerting->last_posted;

        if (is_new)
            alerting->last_posted = incident->id;
        if ((is_new && !incident->is_shared) || outbox_find(outbox, id))
            post(&alerting->dispatcher, id, incident);
        if (incident->acknowledged)
            outbox_resolve(outbox, id);
    }
    store_put_outbox(node_store(alerting->node), outbox);
}

static void mark_stored(void *context) {
    struct alerting *alerting = context;

    outbox_mark_stored(&alerting->dispatcher.outbox);
}

struct alerting *alerting_new(struct node *node) {
    struct alerting *alerting = allocate(struct alerting);

    alerting->node = node;
    return alerting;
}

int alerting_start(struct alerting *alerting) {
    alerting->dispatcher.origin =
        (struct origin){recorder_state(node_recorder(alerting->node)).node, checkpoint, node_recorder(alerting->node)};
    alerting->last_posted = node_tiers(alerting->node)->last_incident_id;
    alerting_configure(alerting);
    int r = store_load_outbox(node_store(alerting->node), &alerting->dispatcher.outbox);
    if (r < 0)
        return r;
    alerting->timer = timer_new(node_loop(alerting->node), on_tick, alerting);
    timer_arm(alerting->timer, 0);
    node_add_feature(alerting->node, (struct node_feature){
                                         .context = alerting, .put_changes = raise_alerts, .mark_stored = mark_stored});
    return 0;
}

struct outbox *alerting_outbox(struct alerting *alerting) {
    return &alerting->dispatcher.outbox;
}

static json_object *sink_item(const char *name, const char *kind, const char *error) {
    json_object *item = must(json_object_new_object());

    json_set_text(item, "name", name);
    json_set_text(item, "kind", kind);
    json_set_text(item, "error", error);
    return item;
}

json_object *alerting_sinks_json(struct alerting *alerting) {
    json_object *sinks = must(json_object_new_array());
    const struct dispatcher *dispatcher = &alerting->dispatcher;
    cleanup(freep) struct sink_state *states = dispatcher_states(dispatcher, clock_boot());

    for (size_t i = 0; i < dispatcher->sender_count; i++) {
        json_object *item = sink_item(states[i].name, states[i].kind, states[i].error);

        json_set_number(item, "waiting", states[i].waiting);
        json_set_number(item, "failingSeconds", states[i].failing_for / SECOND);
        json_object_array_add(sinks, item);
    }
    return sinks;
}

json_object *alerting_try(struct alerting *alerting, bool starts, bool *ret_ended) {
    struct trial *trial = &alerting->trial;

    if (starts && trial_has_ended(trial))
        trial_start(trial, &node_config(alerting->node)->alerts, &alerting->dispatcher.origin);
    if (trial->count == 0)
        return NULL;
    json_object *items = must(json_object_new_array());
    *ret_ended = trial_has_ended(trial);
    for (const struct trial_attempt *at = trial->attempts; *ret_ended && at < trial->attempts + trial->count; at++)
        json_object_array_add(items, sink_item(at->name, sink_kind_name(at->kind), at->transfer->error));
    return items;
}
