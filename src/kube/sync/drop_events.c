#include "kube/sync/drop_events.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/memory.h"
#include "kube/api/fields.h"
#include "tiers/agents.h"

#define MAX_REASON 256

struct drop_event {
    struct work_item work;
    json_object *object; /* NULL once the API has taken or refused it */
};

void drop_event_add(struct correlator *correlator, const struct agent *agent, enum tier from,
                    const struct cause *cause) {
    enum tier to = agent_own_tier(agent);
    uint64_t time = wall_of(correlator, agent->lowered_at);
    cleanup(freep) char *name = format("%s.%" PRIx64 ".%s", agent->pod_uid, time, tier_name(to));
    cleanup(freep) char *raw =
        format("From %s to %s, by %s: %.*s", tier_name(from), tier_name(to), cause->by, MAX_REASON, cause->reason);
    cleanup(freep) char *message = text_printable(raw);

    if (HASH_COUNT(correlator->work_items[WORK_ITEM_EVENT]) >= MAX_WAITING_EVENTS) {
        log_line("%s/%s gets no Event for its drop: %d are waiting", agent->workspace, agent->name, MAX_WAITING_EVENTS);
        return;
    }
    json_object *object = kube_object_new(KUBE_EVENTS, agent->workspace, name);
    json_object *pod = json_add_object(object, "involvedObject"), *source = json_add_object(object, "source");
    struct drop_event *event = work_item_get(correlator, WORK_ITEM_EVENT, agent->workspace, name);

    json_set_text(pod, "apiVersion", "v1");
    json_set_text(pod, "kind", "Pod");
    json_set_text(pod, "namespace", agent->workspace);
    json_set_text(pod, "name", agent->name);
    json_set_text(pod, "uid", agent->pod_uid);
    json_set_text(source, "component", "agentmon");
    json_set_text(source, "host", correlator->settings.node);
    json_set_text(object, "type", "Warning");
    json_set_text(object, "reason", "Demoted");
    json_set_text(object, "message", message);
    json_set_number(object, "count", 1);
    field_set_time(object, "firstTimestamp", time);
    field_set_time(object, "lastTimestamp", time);
    json_object_put(take_value(event->object, object));
}

static bool review(struct work_item *work) {
    struct drop_event *event = (struct drop_event *)work;

    if (event->object && work_item_may_send(work))
        work_item_send(work, VERB_CREATE, event->object);
    return event->object;
}

static void release(struct work_item *work) {
    json_object_put(take_ptr(((struct drop_event *)work)->object));
}

static void on_answered(struct work_item *work, const struct kube_reply *) {
    release(work);
}

static bool save(const struct work_item *work, json_object *state) {
    json_object_object_add(state, "object", json_object_get(((const struct drop_event *)work)->object));
    return true;
}

static void restore(struct work_item *work, json_object *state) {
    json_object *object = json_object_get(json_part(state, "object"));

    json_object_put(take_value(((struct drop_event *)work)->object, object));
}

const struct work_item_kind drop_event_kind = {
    "event", KUBE_EVENTS, sizeof(struct drop_event), review, NULL, on_answered, save, restore, release,
};
