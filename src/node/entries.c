#include "node/entries.h"

#include "base/clock.h"
#include "node/agents.h"
#include "node/private.h"
#include "node/recorder.h"
#include "record/policies.h"
#include "record/writer.h"
#include "tiers/agents.h"
#include "tiers/incidents.h"

static void note_tier(struct node *node, uint64_t serial, struct fields *fields, enum tier from, enum tier to,
                      const struct cause *cause) {
    fields_text(fields, "from", tier_name(from));
    fields_text(fields, "to", tier_name(to));
    fields_text(fields, "by", cause->by);
    fields_text(fields, "reason", cause->reason);
    if (cause->until) {
        char until[TIME_TEXT_SIZE];

        time_format(clock_wall() - clock_boot() + cause->until, until);
        fields_text(fields, "until", until);
    }
    if (cause->incident)
        fields_text(fields, "incident", incident_id(cause->incident));
    recorder_note(node->recorder, "tier", serial, fields);
}

void note_hold(struct node *node, const struct hold *hold, enum tier from, enum tier to, const struct cause *cause) {
    struct fields fields = {0};

    fields_identity(&fields, hold->workspace, hold->workload, NULL);
    note_tier(node, 0, &fields, from, to, cause);
}

static void fields_incident(struct fields *fields, const struct incident *incident, const char *event) {
    fields_text(fields, "workspace", incident->workspace);
    fields_text(fields, "id", incident_id(incident));
    fields_text(fields, "event", event);
    fields_text(fields, "trigger", trigger_name(incident->trigger));
    fields_text(fields, "pattern", incident->pattern);
}

void note_agent(struct node *node, const struct managed_agent *managed, const char *event, const char *by,
                const char *reason) {
    struct fields fields = {0};

    fields_append(&fields, managed->identity.text, managed->identity.size);
    fields_text(&fields, "event", event);
    fields_text(&fields, "tier", tier_name(managed->agent->tier));
    fields_text(&fields, "granted", tier_name(managed->agent->granted));
    fields_text(&fields, "policyHash", managed->spec.policy_hash);
    fields_text(&fields, "cgroup", managed->spec.cgroup);
    fields_text(&fields, "source", managed->spec.source);
    if (managed_pod_uid(managed)) {
        fields_text(&fields, "podUID", managed_pod_uid(managed));
        fields_text(&fields, "image", managed->image);
    }
    fields_text(&fields, "workdir", managed->spec.workdir);
    fields_text(&fields, "home", managed->spec.home);
    fields_text(&fields, "by", by ?: "daemon");
    if (reason)
        fields_text(&fields, "reason", reason);
    kept_policy_touch(record_directory(recorder_record(node->recorder)), managed->spec.policy_hash);
    recorder_note(node->recorder, "agent", managed->spec.serial, &fields);
}

void note_learning(struct node *node, const struct managed_agent *managed, uint64_t duration, const char *by,
                   const char *reason) {
    struct fields fields = {0};

    fields_append(&fields, managed->identity.text, managed->identity.size);
    fields_text(&fields, "event", duration ? "start" : "end");
    if (duration)
        fields_number(&fields, "seconds", duration / SECOND);
    fields_text(&fields, "by", by);
    fields_text(&fields, "reason", reason);
    recorder_note(node->recorder, "learn", managed->spec.serial, &fields);
}

void note_policy(struct node *node, const char *name, const char *hash, size_t agents, const char *by,
                 const char *reason) {
    struct fields fields = {0};

    fields_text(&fields, "policy", name);
    fields_text(&fields, "policyHash", hash);
    fields_number(&fields, "count", agents);
    fields_text(&fields, "by", by);
    fields_text(&fields, "reason", reason);
    recorder_note(node->recorder, "policy", 0, &fields);
}

void note_sharing(struct node *node, const struct incident *incident, const char *earlier_id) {
    struct fields fields = {0};

    fields_incident(&fields, incident, "share");
    fields_text(&fields, "earlierId", earlier_id);
    recorder_note(node->recorder, "incident", 0, &fields);
}

void note_ack(struct node *node, const struct incident *incident, const char *by) {
    struct fields fields = {0};

    fields_text(&fields, "workspace", incident->workspace);
    fields_text(&fields, "id", incident_id(incident));
    fields_text(&fields, "by", by);
    recorder_note(node->recorder, "ack", 0, &fields);
}

void note_losses(struct node *node, const struct managed_agent *managed, uint64_t count) {
    struct fields fields = {0};

    fields_append(&fields, managed->identity.text, managed->identity.size);
    fields_number(&fields, "count", count);
    recorder_note_losses(node->recorder, managed->spec.serial, managed->losses_noted, &fields);
}

void note_agent_tier(struct node *node, const struct agent *agent, enum tier from, const struct cause *cause) {
    const struct managed_agent *managed = agent->owner;
    struct fields fields = {0};

    fields_identity(&fields, agent->workspace, agent->workload, agent->name);
    if (managed)
        fields_run(&fields, &managed->spec);
    note_tier(node, managed ? managed->spec.serial : 0, &fields, from, agent_own_tier(agent), cause);
}

void note_incident(struct node *node, struct incident *incident, bool opened) {
    struct fields fields = {0};

    fields_incident(&fields, incident, opened ? "open" : "join");
    fields_texts(&fields, "agents", (const char *const *)incident->agents + incident->agents_told,
                 incident->agent_count - incident->agents_told);
    incident->agents_told = incident->agent_count;
    recorder_note(node->recorder, "incident", 0, &fields);
}

void note_lockdown(struct node *node, const struct lockdown *lockdown, bool lifted) {
    struct fields fields = {0};

    fields_text(&fields, "workspace", lockdown->workspace);
    fields_text(&fields, "event", lifted ? "lift" : lockdown->frozen ? "freeze" : "start");
    fields_text(&fields, "by", lockdown->by);
    fields_text(&fields, "reason", lockdown->reason);
    if (lockdown->is_for_pods)
        fields_flag(&fields, "pods", true);
    recorder_note(node->recorder, "lockdown", 0, &fields);
}
