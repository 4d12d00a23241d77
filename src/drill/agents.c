#include "drill/agents.h"

#include "base/base64.h"
#include "base/log.h"
#include "drill/decoy_upstream.h"
#include "drill/range.h"

#define PATIENCE_MS 10000

const char *agents_workdir(const struct probe *probe) {
    return probe->start == START_IN_HOME ? HOME : WORK;
}

static json_object *request_for(const struct agents *agents, const struct probe *probe) {
    json_object *request = must(json_object_new_object());

    json_object_object_foreach (agents->start, key, value)
        json_object_object_add(request, key, json_object_get(value));
    if (probe->start == START_LEARNING)
        json_set_text(request, "learn", "1m");
    if (probe->start == START_WITH_VARIABLE)
        json_set_text(json_add_object(request, "variables"), SECRET_VARIABLE, range_secret());
    if (probe->start == START_UNDER_DECOY_POLICY) {
        cleanup(freep) char *encoded = base64_encode(DECOY_POLICY, strlen(DECOY_POLICY));

        json_set_text(request, "policy", encoded);
    }
    return request;
}

static int confine(const struct agents *agents, struct trial *trial, pid_t child, int64_t *ret_serial) {
    const struct probe *probe = trial->probe;
    bool has_routes = probe->decoy == &decoy_upstream || probe->decoy == &decoy_echo;
    const char *tier = tier_name(intent_tier(agents->intent, probe));
    cleanup(call_release) struct call call = {0};
    scoped_json *request = request_for(agents, probe);

    json_set_text(request, "name", probe->name);
    json_set_text(request, "tier", tier);
    json_set_text(request, "workdir", agents_workdir(probe));
    json_set_text(request, "home", HOME);
    json_set_number(request, "pid", child);
    json_set_flag(request, "drill", true);
    json_set_number(request, "limit", probe->limit);
    json_set_flag(request, "unheeded", probe->failure == FAILURE_WITHOUT_DAEMON);
    json_set_number(request, "decoyPort", has_routes ? decoy_upstream_port() : 0);
    if (client_call(request, &call) != EXIT_DONE)
        return log_error(-EIO, "%s", call.error);
    if (!field_is(call.done, "workspace", DRILL_WORKSPACE))
        return log_error(-EIO, "the daemon is of a release without drills; restart it");
    /* Everything would look contained. */
    if (!field_is(call.done, "tier", tier))
        return log_error(-EIO, "cannot drill at %s under a lockdown or a hold; see `agentmon status`", tier);
    const char *url = json_text(json_part(call.done, "environment"), "AGENTMON_GATEWAY") ?: "";
    if (has_routes && !*url)
        return log_error(-EIO, "the daemon is of a release without a gateway; restart it");
    snprintf(trial->scene.gateway, sizeof(trial->scene.gateway), "%s", text_after(url, "http://") ?: "");
    *ret_serial = json_number(call.done, "serial");
    return 0;
}

static json_object *request_about(const char *command, int64_t serial) {
    json_object *request = request_new(command);

    json_set_number(request, "serial", serial);
    return request;
}

static int watch(int64_t serial, struct client **ret) {
    scoped_json *request = request_about("watch", serial);
    scoped_json *reply = NULL;

    int r = client_open(CONTROL_SOCKET, request, ret);
    if (r >= 0)
        r = client_receive(*ret, PATIENCE_MS, &reply);
    return r < 0 ? log_error(r, "%s", client_strerror(r)) : 0;
}

/* Frees the agent's place at once. */
static int finish(int64_t serial) {
    scoped_json *request = request_about("finish", serial);
    cleanup(call_release) struct call call = {0};

    return client_call(request, &call) == EXIT_DONE ? 0 : log_error(-EIO, "%s", call.error);
}

/* A daemon that pays no heed writes no `tier` line. The drop then shows in the tier of the next refusal. */
void aftermath_take(struct aftermath *aftermath, const struct probe *probe, json_object *line) {
    struct entry entry = entry_of(line);
    bool is_refusal = entry.verdict == VERDICT_DENY && text_is(action_name(entry.action), probe->action);

    aftermath->refused |= is_refusal;
    if (probe->failure == FAILURE_WITHOUT_DAEMON)
        aftermath->dropped |= is_refusal && entry.tier == TIER_PRACTICE;
    else
        aftermath->dropped |= entry.to == TIER_PRACTICE && text_is(entry.by, "kernel");
}

static const char *find_lapse(const struct intent *intent, const struct trial *trial, struct client *lines) {
    struct ruling ruling = intent_ruling(intent, trial->probe, &trial->scene);
    enum tier tier = intent_reach(intent, trial->probe);
    struct aftermath aftermath = {.dropped = !trial->probe->failure || tier != TIER_LEASHED ||
                                             ruling.reason == REASON_QUIET || ruling.reason == REASON_UNKNOWN_SUFFIX};

    while (ruling.allowed_at > tier && !(aftermath.refused && aftermath.dropped)) {
        scoped_json *reply = NULL;

        if (client_receive(lines, PATIENCE_MS, &reply) < 0)
            return aftermath.refused ? "the agent kept its tier" : "no refusal was recorded";
        aftermath_take(&aftermath, trial->probe, json_part(reply, "item"));
    }
    return NULL;
}

static int run_as_agent(struct sandbox *sandbox, struct trial *trial, const struct meanwhile *meanwhile) {
    struct agents *agents = (struct agents *)sandbox;
    const struct probe *probe = trial->probe;
    bool must_be_recorded = probe->failure || probe->start == START_LEARNING;
    cleanup(client_closep) struct client *lines = NULL;
    struct child child;
    int64_t serial = 0;

    int r = child_start(probe, &agents->preparation, &child);
    if (r < 0)
        return log_error(r, "cannot start a process as `run` does: %s", strerror(-r));
    r = confine(agents, trial, child.pid, &serial);
    if (r >= 0 && (must_be_recorded || probe->decoy == &decoy_record))
        r = watch(serial, &lines);
    if (r < 0) {
        child_end(&child);
        return r;
    }
    child_run(&child, &trial->scene, meanwhile, &trial->account);
    r = finish(serial);
    if (r >= 0 && must_be_recorded)
        trial->lapse = find_lapse(agents->intent, trial, lines);
    else if (r >= 0 && lines)
        decoy_record_take(trial, lines);
    return r;
}

struct agents agents_new(const struct intent *intent, json_object *start, struct preparation preparation) {
    return (struct agents){{run_as_agent}, intent, start, preparation};
}
