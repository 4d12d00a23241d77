#include "kube/fleet.h"

#include <sys/param.h>
#include <utlist.h>

#include "base/memory.h"
#include "base/text.h"
#include "kube/api/fields.h"
#include "store/store.h"
#include "tiers/incidents.h"
#include "tiers/signals.h"

#define DELIVERY_TAKES (2 * SECOND)

struct fleet fleet;

struct happening {
    uint64_t time, serial;
    void (*happen)(struct happening *happening);
    struct node *node;
    unsigned life;
    struct work_item *work;
    struct exchange exchange; /* its body is the reply's, once it has been served */
    char *texts[2];
    int status;
};

static bool is_before(const struct happening *a, const struct happening *b) {
    return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

static void schedule(struct happening happening) {
    happening.serial = ++fleet.last_serial;
    array_append(fleet.agenda, fleet.agenda_count);
    size_t at = fleet.agenda_count - 1;

    for (; at > 0 && is_before(&happening, &fleet.agenda[(at - 1) / 2]); at = (at - 1) / 2)
        fleet.agenda[at] = fleet.agenda[(at - 1) / 2];
    fleet.agenda[at] = happening;
}

static struct happening take_next(void) {
    struct happening next = fleet.agenda[0], last = fleet.agenda[--fleet.agenda_count];
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < fleet.agenda_count; at = child) {
        child += child + 1 < fleet.agenda_count && is_before(&fleet.agenda[child + 1], &fleet.agenda[child]);
        if (!is_before(&fleet.agenda[child], &last))
            break;
        fleet.agenda[at] = fleet.agenda[child];
    }
    fleet.agenda[at] = last;
    return next;
}

static void happening_release(struct happening *happening) {
    json_object_put(happening->exchange.body);
    free(happening->texts[0]);
    free(happening->texts[1]);
}

uint64_t fleet_random(uint64_t bound) {
    return bound * (rand_r(&fleet.seed) / (RAND_MAX + 1.0));
}

static uint64_t after_delay(void) {
    return fleet.now + fleet.least_delay + fleet_random(fleet.most_delay - fleet.least_delay);
}

static uint64_t boot_time(const struct node *node) {
    return fleet.now - node->booted_at;
}

static void put_state(void *stored, const char *key, const char *state) {
    if (state)
        json_set_text(stored, key, state);
    else
        json_object_object_del(stored, key);
}

static void on_wake(struct happening *happening) {
    if (happening->node->wake_at == happening->time && happening->node->correlator)
        node_sync(happening->node);
}

void node_sync(struct node *node) {
    struct incident *incident;

    tiers_expire(&node->tiers, boot_time(node));
    uint64_t next = correlator_run(node->correlator, (struct instant){boot_time(node), fleet.now});
    correlator_put_changes(node->correlator, put_state, node->stored);
    correlator_mark_stored(node->correlator);
    DL_FOREACH (node->tiers.incidents, incident)
        incident->changed = false;
    if (next != UINT64_MAX && take_value(node->wake_at, next + node->booted_at) != next + node->booted_at)
        schedule((struct happening){node->wake_at, .happen = on_wake, .node = node});
}

static void on_reply(struct happening *happening) {
    struct node *node = happening->node;
    bool is_lost = node->is_cut_off || fleet_random(100) < fleet.loss;
    int status = is_lost ? KUBE_NO_ANSWER : happening->status;

    if (happening->life != node->life)
        return;
    correlator_replied(happening->work, &(struct kube_reply){status, is_lost ? NULL : happening->exchange.body,
                                                             status == 200 ? NULL : "no"});
    node_sync(node);
}

static void on_request(struct happening *request) {
    struct happening reply = {after_delay(), .happen = on_reply, .node = request->node, request->life, request->work};

    if (!request->node->is_cut_off && fleet_random(100) >= fleet.loss)
        reply.status = api_serve(&fleet.api, &request->exchange, &reply.exchange.body);
    schedule(reply);
}

static void send_exchange(void *context, const struct exchange *exchange, struct work_item *work) {
    struct node *node = context;
    struct happening request = {after_delay(), .happen = on_request, .node = node, node->life, work, *exchange};

    request.exchange.namespace = request.texts[0] = must(strdup(exchange->namespace));
    request.exchange.name = request.texts[1] = must(strdup(exchange->name));
    json_object_get(exchange->body);
    schedule(request);
}

static void tell(struct node *node, struct change change) {
    fleet.api.traffic.watch_events++;
    fleet.api.traffic.bytes += change.size;
    (change.is_deletion ? correlator_deleted : correlator_changed)(node->correlator, change.resource, change.object);
    node_sync(node);
}

static void list(struct node *node, enum kube_resource resource) {
    fleet.api.traffic.reads++;
    json_object_object_foreach (fleet.api.objects[resource], key, object) {
        (void)key;
        if (api_is_watched(resource, object))
            tell(node, (struct change){resource, object, false, strlen(json_line(object))});
    }
    correlator_listed(node->correlator, resource);
    node_sync(node);
}

static void on_watch_event(struct happening *happening) {
    struct node *node = happening->node;

    if (happening->life != node->life || node->watched == node->queued)
        return;
    if (node->is_cut_off)
        node->queued = node->watched;
    else
        tell(node, fleet.api.history[node->watched++]);
}

static void feed_watches(void) {
    for (struct node *node = fleet.nodes; node < fleet.nodes + fleet.node_count; node++) {
        if (node->is_cut_off || !node->correlator)
            continue;
        if (take_value(node->must_list, false)) {
            node->watched = node->queued = fleet.api.history_count;
            list(node, KUBE_HOLDS);
            list(node, KUBE_INCIDENTS);
        }
        for (; node->queued < fleet.api.history_count; node->queued++) {
            uint64_t time = after_delay();

            node->watch_free_at = MAX(node->watch_free_at, time);
            schedule((struct happening){node->watch_free_at, .happen = on_watch_event, .node = node, node->life});
        }
    }
}

void fleet_wait(uint64_t duration) {
    uint64_t end = fleet.now + duration;

    feed_watches();
    while (fleet.agenda_count && fleet.agenda[0].time <= end) {
        cleanup(happening_release) struct happening next = take_next();
        size_t changes = fleet.api.history_count;

        fleet.now = MAX(fleet.now, next.time);
        next.happen(&next);
        if (changes != fleet.api.history_count)
            feed_watches();
    }
    fleet.now = end;
}

static struct delivery *delivery_of(const struct node *node, const char *id) {
    for (size_t i = 0; i < fleet.delivery_count; i++)
        if (fleet.deliveries[i].node == node && text_equal(fleet.deliveries[i].id, id))
            return &fleet.deliveries[i];
    return NULL;
}

static void on_delivery_due(struct happening *happening) {
    struct node *node = happening->node;
    json_object *notification = json_object_object_get(node->outbox, happening->texts[0]);

    if (node->correlator && node->is_sink_down)
        schedule((struct happening){fleet.now + DELIVERY_TAKES, .happen = on_delivery_due, .node = node,
                                    .texts = {take_ptr(happening->texts[0])}});
    else if (node->correlator)
        *array_append(fleet.deliveries, fleet.delivery_count) =
            (struct delivery){take_ptr(happening->texts[0]), node, json_object_get(notification), false};
}

static void notify(void *context, const struct notification *notification) {
    struct node *node = context;

    if (!json_object_object_get(node->outbox, notification->id))
        schedule((struct happening){fleet.now + DELIVERY_TAKES, .happen = on_delivery_due, .node = node,
                                    .texts = {must(strdup(notification->id))}});
    json_object_object_add(node->outbox, notification->id, notification_encode(notification));
}

static bool is_delivered(void *node, const char *id) {
    return delivery_of(node, id);
}

static void resolve(void *node, const char *id) {
    if (delivery_of(node, id))
        delivery_of(node, id)->is_resolved = true;
}

static void record(struct node *node, char *line) {
    json_object_array_add(node->record, json_object_new_string(line));
    free(line);
}

bool node_has_recorded(const struct node *node, const char *line) {
    for (size_t i = 0; i < json_object_array_length(node->record); i++)
        if (strstr(json_object_get_string(json_object_array_get_idx(node->record, i)), line))
            return true;
    return false;
}

static void on_hold_moved(void *node, const struct hold *hold, enum tier from, enum tier to,
                          const struct cause *cause) {
    record(node, format("hold %s %s to %s by %s: %s", hold->workload, tier_name(from), tier_name(to), cause->by,
                        cause->reason));
}

static void on_incident_shared(void *node, const struct incident *incident, const char *earlier_id) {
    record(node, format("incident %s is %s", earlier_id, incident_id(incident)));
}

static void on_acknowledged(void *node, const struct incident *incident, const char *by) {
    record(node, format("acknowledged by %s: %s", by, incident_id(incident)));
}

static void on_tier_changed(void *node, const struct agent *agent, enum tier from, const struct cause *cause) {
    struct fleet_pod *pod = agent->owner;

    if (pod && agent_own_tier(agent) < from) {
        pod->drops++;
        pod->dropped_at = fleet.now;
    }
    record(node,
           format("%s to %s by %s: %s", tier_name(from), tier_name(agent_own_tier(agent)), cause->by, cause->reason));
}

static void on_incident_changed(void *node, struct incident *incident, bool opened) {
    (void)node;
    if (opened)
        incident->opened_at = fleet.now;
}

static void on_lockdown_changed(void *node, struct lockdown *lockdown, bool lifted) {
    record(node, format("%s %s by %s: %s", lifted ? "lift" : "lockdown", lockdown->workspace, lockdown->by,
                        lockdown->reason));
}

static void start_correlator(struct node *node) {
    struct correlator_settings settings = {node->name, "agentmon", fleet_random(UINT32_MAX)};
    struct correlator_ports ports = {send_exchange,      notify,          is_delivered, resolve, on_hold_moved,
                                     on_incident_shared, on_acknowledged, node};

    node->correlator = correlator_new(&node->tiers, &settings, &ports, (struct instant){boot_time(node), fleet.now});
    json_object_object_foreach (node->stored, key, state)
        correlator_restore(node->correlator, key, json_object_get_string(state));
    node->must_list = true;
    node_sync(node);
}

static void init_tiers(struct node *node) {
    tiers_init(&node->tiers, (struct tiers_observer){on_tier_changed, on_incident_changed, on_lockdown_changed, node});
}

void fleet_begin(size_t nodes, unsigned seed) {
    fleet = (struct fleet){.now = 20000 * DAY,
                           .seed = seed,
                           .least_delay = 2 * MILLISECOND,
                           .most_delay = 20 * MILLISECOND,
                           .node_count = nodes};
    fleet.nodes = must(calloc(nodes, sizeof(*fleet.nodes)));
    api_init(&fleet.api);
    for (size_t i = 0; i < nodes; i++) {
        struct node *node = &fleet.nodes[i];

        node->name = format("node-%zu", i);
        node->booted_at = fleet.now - HOUR - i * MINUTE;
        node->stored = must(json_object_new_object());
        node->outbox = must(json_object_new_object());
        node->record = must(json_object_new_array());
        init_tiers(node);
        start_correlator(node);
    }
    fleet_wait(SECOND);
}

void node_remove(struct node *node) {
    if (node->correlator)
        correlator_free(take_ptr(node->correlator));
    node->life++;
}

void fleet_end(void) {
    for (struct node *node = fleet.nodes; node < fleet.nodes + fleet.node_count; node++) {
        node_remove(node);
        tiers_release(&node->tiers);
        json_object_put(node->stored);
        json_object_put(node->outbox);
        json_object_put(node->record);
        free(node->name);
    }
    for (size_t i = 0; i < fleet.pod_count; i++) {
        free(fleet.pods[i]->name);
        free(fleet.pods[i]);
    }
    for (size_t i = 0; i < fleet.delivery_count; i++) {
        free(fleet.deliveries[i].id);
        json_object_put(fleet.deliveries[i].notification);
    }
    for (size_t i = 0; i < fleet.agenda_count; i++)
        happening_release(&fleet.agenda[i]);
    api_release(&fleet.api);
    free(fleet.nodes);
    free(fleet.pods);
    free(fleet.deliveries);
    free(fleet.agenda);
}

void fleet_cut_off(bool cut_off) {
    for (size_t i = 0; i < fleet.node_count; i++)
        fleet.nodes[i].is_cut_off = cut_off;
}

static int restore_pod(void *context, struct agent *agent, struct agent_spec *spec) {
    struct fleet_pod *pod = fleet.pods[spec->serial - 1];

    /* The kernel and the policy know these. */
    agent->lowered_at = spec->seed;
    agent->started_at = pod->started_at;
    agent->settle = 30 * SECOND;
    agent->owner = pod;
    pod->agent = agent;
    agent_set_pod(context, agent, pod->name);
    return 0;
}

void node_restart(struct node *node) {
    cleanup(store_closep) struct store *store = NULL;
    struct incident *incident;

    if (store_open(":memory:", &store) < 0)
        abort();
    DL_FOREACH (node->tiers.incidents, incident)
        store_put_incident(store, incident);
    for (struct hold *hold = node->tiers.holds; hold; hold = hold->hh.next)
        store_put_hold(store, hold);
    for (size_t i = 0; i < fleet.pod_count; i++)
        if (fleet.pods[i]->node == node && fleet.pods[i]->agent)
            store_put_agent(
                store, fleet.pods[i]->agent,
                &(struct agent_spec){i + 1, .cgroup = "", .policy_hash = "", .seed = fleet.pods[i]->agent->lowered_at});
    uint64_t last_incident_id = node->tiers.last_incident_id;
    node_remove(node);
    tiers_release(&node->tiers);
    init_tiers(node);
    if (store_commit(store) || store_load(store, &node->tiers, restore_pod, &node->tiers) < 0)
        abort();
    node->tiers.last_incident_id = last_incident_id;
    start_correlator(node);
}

struct fleet_pod *pod_place(struct node *node, const char *namespace, const char *workload, enum tier granted) {
    struct fleet_pod *pod = *array_append(fleet.pods, fleet.pod_count) = allocate(struct fleet_pod);
    struct agent *agent = agent_start(&node->tiers, namespace, workload, granted, boot_time(node));

    *pod = (struct fleet_pod){node, agent, .name = format("%s-pod%zu", workload, fleet.pod_count),
                              .started_at = agent->started_at};
    free(take_value(agent->name, must(strdup(pod->name))));
    agent->owner = pod;
    agent->settle = 30 * SECOND;
    agent_set_pod(&node->tiers, agent, pod->name);
    pod_pass_gate(pod);
    return pod;
}

bool pod_pass_gate(struct fleet_pod *pod) {
    pod->is_running = pod->is_running || correlator_admits(pod->node->correlator, pod->agent);
    node_sync(pod->node);
    return pod->is_running;
}

struct fleet_pod *pod_start(struct node *node, const char *namespace, const char *workload, enum tier granted) {
    struct fleet_pod *pod = pod_place(node, namespace, workload, granted);

    while (!pod_pass_gate(pod))
        fleet_wait(fleet.most_delay);
    return pod;
}

void pod_stop(struct fleet_pod *pod) {
    agent_end(&pod->node->tiers, take_ptr(pod->agent), boot_time(pod->node));
    node_sync(pod->node);
}

static void refuse(struct fleet_pod *pod, unsigned address, enum signal signal) {
    cleanup(freep) char *pattern = format("connect 10.0.%u.%u", address / 256, address % 256);
    struct agent *agent = pod->agent;
    struct observation observation = {
        .at = boot_time(pod->node),
        .epoch = agent->epoch,
        .pattern = pattern,
        .reason = pattern,
        .target = address + 1,
        .unlisted = true,
        .spent = signal != SIGNAL_NONE,
        .signal = signal,
        .dropped_to = signal != SIGNAL_NONE && agent->tier > TIER_PRACTICE ? agent->tier - 1 : TIER_NONE,
    };

    tiers_observe(&pod->node->tiers, agent, &observation, observation.at);
    node_sync(pod->node);
}

void pod_try(struct fleet_pod *pod, unsigned address) {
    refuse(pod, address, SIGNAL_NONE);
}

void pod_signal(struct fleet_pod *pod, unsigned address) {
    refuse(pod, address, SIGNAL_SINGLE);
}

void pod_storm(struct fleet_pod *pod) {
    refuse(pod, 30000 + fleet_random(30000), SIGNAL_STORM);
}

json_object *fleet_hold(const char *namespace, const char *workload) {
    cleanup(freep) char *name = kube_hold_name(workload);

    return spec_of(api_find(&fleet.api, KUBE_HOLDS, namespace, name));
}

void person_promotes(const char *namespace, const char *hold, enum tier tier, const char *more) {
    json_object *earlier =
        json_object_object_get(spec_of(api_find(&fleet.api, KUBE_HOLDS, namespace, hold)), "promotion");
    cleanup(freep) char *shown = tier == TIER_NONE ? format("null") : format("'%s'", tier_name(tier));
    cleanup(freep) char *spec = format("{'tier': %s, 'promotion': {'serial': %d, 'by': 'alice', 'reason': 'reviewed', "
                                       "'to': null, 'agent': null, 'until': null%s}}",
                                       shown, (int)json_number(earlier, "serial") + 1, more);

    api_edit(&fleet.api, KUBE_HOLDS, namespace, hold, spec);
}

void person_acknowledges(json_object *incident) {
    char time[TIME_TEXT_SIZE];

    time_format(fleet.now, time);
    cleanup(freep) char *spec = format("{'acknowledged': {'by': 'alice', 'time': '%s'}}", time);
    api_edit(&fleet.api, KUBE_INCIDENTS, kube_metadata(incident, "namespace"), kube_metadata(incident, "name"), spec);
}

unsigned fleet_alerts(json_object **ret_last) {
    unsigned count = 0;

    json_object_object_foreach (fleet.api.objects[KUBE_INCIDENTS], key, object) {
        (void)key;
        if (!api_is_watched(KUBE_INCIDENTS, object) || json_text(spec_of(object), "partOf") ||
            json_object_object_get(spec_of(object), "acknowledged"))
            continue;
        count++;
        if (ret_last)
            *ret_last = object;
    }
    return count;
}
