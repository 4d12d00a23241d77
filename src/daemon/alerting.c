#include "daemon/alerting.h"

#include <utlist.h>

#include "alert/dispatcher.h"
#include "alert/sink_state.h"
#include "alert/trial.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/timer.h"
#include "daemon/recorder.h"
#include "daemon/sync.h"
#include "store/outbox.h"
#include "tiers/incidents.h"

#define BUSY_TICK (20 * MILLISECOND)
#define WAITING_TICK (500 * MILLISECOND)
#define IDLE_TICK SECOND

struct alerting {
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

static int on_tick(sd_event_source *source, uint64_t now, void *context) {
    struct daemon *daemon = context;
    struct alerting *alerting = daemon->alerting;
    bool busy = dispatcher_run(&alerting->dispatcher, clock_boot());

    (void)now;
    /* At once: a kill between a delivery and this sends the message again. */
    if (alerting->dispatcher.outbox.changed && !daemon->store_error)
        daemon_sync(daemon);
    if (busy || has_unsent(&alerting->dispatcher.outbox))
        timer_arm(source, busy ? BUSY_TICK : WAITING_TICK);
    else
        timer_arm_in_step(source, IDLE_TICK);
    return 0;
}

int alerting_start(struct daemon *daemon) {
    struct alerting *alerting = daemon->alerting = allocate(struct alerting);

    alerting->dispatcher.origin = (struct origin){recorder_state(daemon->recorder).node, checkpoint, daemon->recorder};
    alerting->last_posted = daemon->tiers.last_incident_id;
    alerting_configure(daemon);
    int r = store_load_outbox(daemon->store, &alerting->dispatcher.outbox);
    if (r < 0)
        return r;
    alerting->timer = timer_new(daemon->loop, on_tick, daemon);
    timer_arm(alerting->timer, 0);
    return 0;
}

void alerting_configure(struct daemon *daemon) {
    dispatcher_configure(&daemon->alerting->dispatcher, &daemon->config->alerts);
}

void alerting_finish(struct daemon *daemon) {
    dispatcher_finish(&daemon->alerting->dispatcher, clock_boot());
}

void alerting_free(struct alerting *alerting) {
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

void alerting_put_changes(struct daemon *daemon) {
    struct alerting *alerting = daemon->alerting;
    struct outbox *outbox = &alerting->dispatcher.outbox;
    const struct incident *incident;

    DL_FOREACH (daemon->tiers.incidents, incident) {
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
    store_put_outbox(daemon->store, outbox);
}

void alerting_mark_stored(struct daemon *daemon) {
    outbox_mark_stored(&daemon->alerting->dispatcher.outbox);
}

struct outbox *alerting_outbox(const struct daemon *daemon) {
    return &daemon->alerting->dispatcher.outbox;
}

static json_object *sink_item(const char *name, const char *kind, const char *error) {
    json_object *item = must(json_object_new_object());

    json_set_text(item, "name", name);
    json_set_text(item, "kind", kind);
    json_set_text(item, "error", error);
    return item;
}

json_object *alerting_sinks_json(const struct daemon *daemon) {
    json_object *sinks = must(json_object_new_array());
    const struct dispatcher *dispatcher = &daemon->alerting->dispatcher;
    cleanup(freep) struct sink_state *states = dispatcher_states(dispatcher, clock_boot());

    for (size_t i = 0; i < dispatcher->courier_count; i++) {
        json_object *item = sink_item(states[i].name, states[i].kind, states[i].error);

        json_set_number(item, "waiting", states[i].waiting);
        json_set_number(item, "failingSeconds", states[i].failing_for / SECOND);
        json_object_array_add(sinks, item);
    }
    return sinks;
}

/* Whoever asks while a trial is under way shares it. */
void handle_trial(const struct request *request) {
    struct alerting *alerting = request->daemon->alerting;
    struct trial *trial = &alerting->trial;
    bool starts = json_flag(request->body, "start");

    if (starts && trial_has_ended(trial))
        trial_start(trial, &request->daemon->config->alerts, &alerting->dispatcher.origin);
    if (trial->count == 0) {
        connection_fail(request->connection, EXIT_NO, "%s",
                        starts ? "the config names no sink for alerts" : "the daemon restarted during the trial");
        return;
    }
    bool ended = trial_has_ended(trial);
    for (const struct trial_attempt *at = trial->attempts; ended && at < trial->attempts + trial->count; at++)
        connection_item(request->connection, sink_item(at->name, sink_kind_name(at->kind), at->transfer->error));
    json_object *summary = must(json_object_new_object());
    json_set_flag(summary, "ended", ended);
    connection_done(request->connection, summary);
}
