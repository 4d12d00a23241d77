#include "daemon/notes.h"

#include "base/clock.h"
#include "base/log.h"
#include "daemon/kubernetes.h"
#include "daemon/learning.h"
#include "daemon/metrics.h"
#include "daemon/recorder.h"
#include "record/policies.h"
#include "record/writer.h"
#include "tiers/agents.h"
#include "tiers/incidents.h"
#include "tiers/lockdowns.h"

static void note_tier(struct daemon *daemon, uint64_t serial, struct fields *fields, enum tier from, enum tier to,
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
    recorder_note(daemon->recorder, "tier", serial, fields);
}

static void on_tier_changed(void *daemon, const struct agent *agent, enum tier from, const struct cause *cause) {
    struct resident *resident = agent->owner;
    struct fields fields = {0};

    if (resident && agent_own_tier(agent) < from) {
        metrics_of(daemon, agent)->drops[agent_own_tier(agent)]++;
        resident->has_cut_sockets = true;
        learning_stop(daemon, resident, cause->by, cause->reason);
    }
    fields_identity(&fields, agent->workspace, agent->workload, agent->name);
    if (resident)
        fields_run(&fields, &resident->placement);
    note_tier(daemon, resident ? resident->placement.serial : 0, &fields, from, agent_own_tier(agent), cause);
}

void note_hold(struct daemon *daemon, const struct hold *hold, enum tier from, enum tier to,
               const struct cause *cause) {
    struct fields fields = {0};

    fields_identity(&fields, hold->workspace, hold->workload, NULL);
    note_tier(daemon, 0, &fields, from, to, cause);
}

static void fields_incident(struct fields *fields, const struct incident *incident, const char *event) {
    fields_text(fields, "workspace", incident->workspace);
    fields_text(fields, "id", incident_id(incident));
    fields_text(fields, "event", event);
    fields_text(fields, "trigger", trigger_name(incident->trigger));
    fields_text(fields, "pattern", incident->pattern);
}

static void on_incident_changed(void *context, struct incident *incident, bool opened) {
    struct daemon *daemon = context;
    struct fields fields = {0};

    if (opened) {
        incident->opened_at = clock_wall();
        log_line("alert %s in workspace %s: %s (%s); see `agentmon alerts`", incident_id(incident), incident->workspace,
                 incident->pattern, trigger_name(incident->trigger));
    }
    fields_incident(&fields, incident, opened ? "open" : "join");
    fields_texts(&fields, "agents", (const char *const *)incident->agents + incident->agents_told,
                 incident->agent_count - incident->agents_told);
    incident->agents_told = incident->agent_count;
    recorder_note(daemon->recorder, "incident", 0, &fields);
}

static void on_lockdown_changed(void *context, struct lockdown *lockdown, bool lifted) {
    struct daemon *daemon = context;
    struct fields fields = {0};

    fields_text(&fields, "workspace", lockdown->workspace);
    fields_text(&fields, "event", lifted ? "lift" : lockdown->frozen ? "freeze" : "start");
    fields_text(&fields, "by", lockdown->by);
    fields_text(&fields, "reason", lockdown->reason);
    if (lockdown->is_for_pods)
        fields_flag(&fields, "pods", true);
    recorder_note(daemon->recorder, "lockdown", 0, &fields);
    lockdown->since = lockdown->since ?: clock_wall();
    for_each_resident (daemon, resident)
        if (!lifted && resident->agent && lockdown_of(&daemon->tiers, resident->agent))
            learning_stop(daemon, resident, lockdown->by, "lockdown");
}

struct tiers_observer notes_observer(struct daemon *daemon) {
    return (struct tiers_observer){on_tier_changed, on_incident_changed, on_lockdown_changed, daemon};
}

void note_agent(struct daemon *daemon, const struct resident *resident, const char *event, const char *by,
                const char *reason) {
    struct fields fields = {0};

    fields_append(&fields, resident->identity.text, resident->identity.size);
    fields_text(&fields, "event", event);
    fields_text(&fields, "tier", tier_name(resident->agent->tier));
    fields_text(&fields, "granted", tier_name(resident->agent->granted));
    fields_text(&fields, "policyHash", resident->placement.policy_hash);
    fields_text(&fields, "cgroup", resident->placement.cgroup);
    fields_text(&fields, "source", resident->placement.source);
    if (resident_pod_uid(resident)) {
        fields_text(&fields, "podUID", resident_pod_uid(resident));
        fields_text(&fields, "image", resident->image);
    }
    fields_text(&fields, "workdir", resident->placement.workdir);
    fields_text(&fields, "home", resident->placement.home);
    fields_text(&fields, "by", by ?: "daemon");
    if (reason)
        fields_text(&fields, "reason", reason);
    kept_policy_touch(record_directory(recorder_record(daemon->recorder)), resident->placement.policy_hash);
    recorder_note(daemon->recorder, "agent", resident->placement.serial, &fields);
}

void note_learning(struct daemon *daemon, const struct resident *resident, uint64_t duration, const char *by,
                   const char *reason) {
    struct fields fields = {0};

    fields_append(&fields, resident->identity.text, resident->identity.size);
    fields_text(&fields, "event", duration ? "start" : "end");
    if (duration)
        fields_number(&fields, "seconds", duration / SECOND);
    fields_text(&fields, "by", by);
    fields_text(&fields, "reason", reason);
    recorder_note(daemon->recorder, "learn", resident->placement.serial, &fields);
}

void note_policy(struct daemon *daemon, const char *name, const char *hash, size_t agents, const char *by,
                 const char *reason) {
    struct fields fields = {0};

    fields_text(&fields, "policy", name);
    fields_text(&fields, "policyHash", hash);
    fields_number(&fields, "count", agents);
    fields_text(&fields, "by", by);
    fields_text(&fields, "reason", reason);
    recorder_note(daemon->recorder, "policy", 0, &fields);
}

void note_sharing(struct daemon *daemon, const struct incident *incident, const char *earlier_id) {
    struct fields fields = {0};

    fields_incident(&fields, incident, "share");
    fields_text(&fields, "earlierId", earlier_id);
    recorder_note(daemon->recorder, "incident", 0, &fields);
}

void note_ack(struct daemon *daemon, const struct incident *incident, const char *by) {
    struct fields fields = {0};

    fields_text(&fields, "workspace", incident->workspace);
    fields_text(&fields, "id", incident_id(incident));
    fields_text(&fields, "by", by);
    recorder_note(daemon->recorder, "ack", 0, &fields);
}

void note_losses(struct daemon *daemon, const struct resident *resident, uint64_t count) {
    struct fields fields = {0};

    fields_append(&fields, resident->identity.text, resident->identity.size);
    fields_number(&fields, "count", count);
    recorder_note_losses(daemon->recorder, resident->placement.serial, resident->losses_noted, &fields);
}

void note_outage(struct recorder *recorder, const char *reason, uint64_t since) {
    struct fields fields = {0};

    fields_text(&fields, "event", "outage");
    fields_text(&fields, "version", AGENTMON_VERSION);
    fields_text(&fields, "reason", reason);
    if (since) {
        char time[TIME_TEXT_SIZE];

        time_format(clock_wall() - clock_boot() + since, time);
        fields_text(&fields, "since", time);
        fields_number(&fields, "seconds", (clock_boot() - since + SECOND - 1) / SECOND);
    }
    recorder_note(recorder, "daemon", 0, &fields);
}

void note_daemon(struct recorder *recorder, const char *event, size_t bytes) {
    struct fields fields = {0};

    fields_text(&fields, "event", event);
    fields_text(&fields, "version", AGENTMON_VERSION);
    if (bytes)
        fields_number(&fields, "bytes", bytes);
    recorder_note(recorder, "daemon", 0, &fields);
}
