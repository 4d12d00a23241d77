#include "node/entries.h"

#include "node/private.h"
#include "node/recorder.h"
#include "record/policies.h"
#include "tiers/agents.h"
#include "tiers/incidents.h"

static void queue_tier(struct node *node, uint64_t serial, struct entry entry, const struct cause *cause) {
    char until[TIME_TEXT_SIZE];

    time_format(clock_wall() - clock_boot() + cause->until, until);
    entry.type = ENTRY_TIER;
    entry.by = cause->by;
    entry.reason = cause->reason;
    entry.until = cause->until ? until : NULL;
    entry.incident = cause->incident ? incident_id(cause->incident) : NULL;
    recorder_queue(node->recorder, serial, &entry);
}

void queue_hold(struct node *node, const struct hold *hold, enum tier from, enum tier to, const struct cause *cause) {
    queue_tier(node, 0,
               (struct entry){.workspace = hold->workspace, .workload = hold->workload, .from = from, .to = to}, cause);
}

void queue_agent_tier(struct node *node, const struct agent *agent, enum tier from, const struct cause *cause) {
    const struct managed_agent *managed = agent->owner;
    cleanup(freep) char *run = managed ? agent_spec_run(&managed->spec) : NULL;
    struct entry entry = {.workspace = agent->workspace,
                          .workload = agent->workload,
                          .agent = agent->name,
                          .run = run,
                          .tags.spelled = managed ? managed->spec.tags : NULL,
                          .from = from,
                          .to = agent_own_tier(agent)};

    queue_tier(node, managed ? managed->spec.serial : 0, entry, cause);
}

void queue_agent(struct node *node, const struct managed_agent *managed, const char *event, const char *by,
                 const char *reason) {
    const struct agent_spec *spec = &managed->spec;
    struct entry entry = {.type = ENTRY_AGENT,
                          .identity = &managed->identity,
                          .event = event,
                          .tier = managed->agent->tier,
                          .granted = managed->agent->granted,
                          .policy_hash = spec->policy_hash,
                          .cgroup = spec->cgroup,
                          .source = spec->source,
                          .pod_uid = managed_pod_uid(managed),
                          .image = managed->image,
                          .workdir = spec->workdir,
                          .home = spec->home,
                          .by = by ?: "daemon",
                          .reason = reason};

    kept_policy_touch(record_directory(recorder_record(node->recorder)), spec->policy_hash);
    recorder_queue(node->recorder, spec->serial, &entry);
}

void queue_learning(struct node *node, const struct managed_agent *managed, uint64_t duration, const char *by,
                    const char *reason) {
    struct entry entry = {.type = ENTRY_LEARN,
                          .identity = &managed->identity,
                          .event = duration ? "start" : "end",
                          .seconds = {duration / SECOND, .is_set = duration != 0},
                          .by = by,
                          .reason = reason};

    recorder_queue(node->recorder, managed->spec.serial, &entry);
}

void queue_policy(struct node *node, const char *name, const char *hash, size_t agents, const char *by,
                  const char *reason) {
    struct entry entry = {
        .type = ENTRY_POLICY, .policy = name, .policy_hash = hash, .count = agents, .by = by, .reason = reason};

    recorder_queue(node->recorder, 0, &entry);
}

static struct entry about_incident(const struct incident *incident, const char *event) {
    return (struct entry){.type = ENTRY_INCIDENT,
                          .workspace = incident->workspace,
                          .id = incident_id(incident),
                          .event = event,
                          .trigger = trigger_name(incident->trigger),
                          .pattern = incident->pattern};
}

void queue_incident(struct node *node, struct incident *incident, bool opened) {
    struct entry entry = about_incident(incident, opened ? "open" : "join");
    size_t told = take_value(incident->agents_told, incident->agent_count);

    entry.agents = text_list_of(incident->agents + told, incident->agent_count - told);
    recorder_queue(node->recorder, 0, &entry);
}

void queue_sharing(struct node *node, const struct incident *incident, const char *earlier_id) {
    struct entry entry = about_incident(incident, "share");

    entry.earlier_id = earlier_id;
    recorder_queue(node->recorder, 0, &entry);
}

void queue_ack(struct node *node, const struct incident *incident, const char *by) {
    struct entry entry = {.type = ENTRY_ACK, .workspace = incident->workspace, .id = incident_id(incident), .by = by};

    recorder_queue(node->recorder, 0, &entry);
}

void queue_lockdown(struct node *node, const struct lockdown *lockdown, bool lifted) {
    const char *event = lifted ? "lift" : lockdown->frozen ? "freeze" : "start";
    struct entry entry = {.type = ENTRY_LOCKDOWN,
                          .workspace = lockdown->workspace,
                          .event = event,
                          .by = lockdown->by,
                          .reason = lockdown->reason,
                          .pods = lockdown->is_for_pods};

    recorder_queue(node->recorder, 0, &entry);
}
