/* Requests that make a cgroup an agent, and release it. */

#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "daemon/containers.h"
#include "daemon/credentials.h"
#include "daemon/drills.h"
#include "daemon/kubernetes.h"
#include "daemon/learning.h"
#include "daemon/limits.h"
#include "daemon/mode_watch.h"
#include "daemon/notes.h"
#include "daemon/own_places.h"
#include "daemon/policy_source.h"
#include "daemon/protection.h"
#include "daemon/request_claims.h"
#include "daemon/request_lockdown.h"
#include "daemon/secret_values.h"
#include "daemon/shared_places.h"
#include "daemon/sync.h"
#include "host/cgroup.h"
#include "host/common_places.h"
#include "host/process.h"
#include "kernel/slots.h"
#include "policy/prompt.h"
#include "record/tags.h"
#include "tiers/agents.h"

struct application {
    struct policy_source source;
    uint64_t learning;
    const char *workspace, *workload, *reason;
    enum tier tier;
    struct placement placement;
};

static void application_release(struct application *application) {
    policy_source_release(&application->source);
    placement_release(&application->placement);
}

static bool check_name(const struct request *request, const char *name) {
    return name_is_valid(name) ||
           connection_fail(request->connection, EXIT_USAGE, "'%s' cannot be a name: " NAME_ADVICE, name);
}

static bool read_application(const struct request *request, struct application *application) {
    struct problem problem;

    if (!request_tier(request, "tier", TIER_PRACTICE, &application->tier) ||
        !request_reason(request, &application->reason) ||
        !request_learning_time(request, "learn", &application->learning) ||
        !request_check(request,
                       tags_spell(json_object_object_get(request->body, "tags"), &application->placement.tags)) ||
        !request_policy(request, &application->source))
        return false;
    application->placement.policy_hash = text_copy(application->source.hash);
    if (policy_allows_tier(application->source.policy, application->tier, &problem) < 0)
        return request_reject_policy(request, &problem);
    application->workspace = json_text(request->body, "workspace") ?: DEFAULT_WORKSPACE;
    application->workload = json_text(request->body, "name") ?: application->source.policy->name;
    /* A drill's agent is about to lose its routes. */
    bool is_drill = json_flag(request->body, "drill") && text_equal(json_text(request->body, "command"), "start");
    if (!is_drill && credentials_allow_tier(request->daemon, application->source.policy, NULL, application->workspace,
                                            application->tier, &problem) < 0)
        return request_reject_policy(request, &problem);
    placement_draw(&application->placement);
    return check_name(request, application->workspace) && check_name(request, application->workload) &&
           (!application->learning ||
            request_may_start_learning(request, application->workspace, application->workload, application->reason));
}

/* The agent is on disk before its cgroup is bound: one that only the kernel knew could not be promoted or released. */
static struct resident *admit(const struct request *request, struct application *application) {
    struct daemon *daemon = request->daemon;
    struct placement *placement = &application->placement;
    struct agent_settings settings;
    struct problem problem;
    cleanup(freep) char *obstacle = residents_make_room(daemon, application->workload, placement);

    if (obstacle) {
        connection_fail(request->connection, EXIT_NO, "%s", obstacle);
        return NULL;
    }
    if (resident_prepare_policy(daemon, placement, application->workspace, application->source.policy, &settings,
                                &problem) < 0) {
        request_reject_policy(request, &problem);
        return NULL;
    }
    slot_configure(daemon->kernel, placement->slot, &settings);

    struct agent *agent =
        agent_start(&daemon->tiers, application->workspace, application->workload, application->tier, clock_boot());
    struct resident *resident = resident_new(daemon, agent, placement, application->source.policy);
    policy_source_keep(daemon, &application->source);
    note_agent(daemon, resident, "start", request->person, application->reason);
    daemon_sync(daemon);
    if (application->learning && !sync_error(daemon) &&
        !learning_start(request, resident, application->learning, application->reason)) {
        resident_end(daemon, resident, NULL, "its rules for learning could not be loaded");
        return NULL;
    }
    if (!sync_error(daemon))
        return resident;
    connection_fail(request->connection, EXIT_NO, "refused, because it could not be recorded: %s", sync_error(daemon));
    resident_end(daemon, resident, NULL, "it could not be recorded");
    return NULL;
}

/* Gives NULL, or why the step failed, as limits_apply does. */
static const char *failure(int result) {
    return result < 0 ? strerror(-result) : NULL;
}

/* The limits come before the move, so that a failure leaves no cgroup behind, and after it, for those of a process. */
static const char *confine_child(struct daemon *daemon, struct resident *resident, pid_t child) {
    const char *cgroup = resident->placement.cgroup;
    const char *problem = failure(cgroup_make(cgroup)) ?: limits_apply(resident);

    problem = problem ?: failure(resident_bind(daemon, resident));
    problem = problem ?: failure(cgroup_move_process(cgroup, child));
    return problem ?: limits_apply(resident);
}

static void give_up(const struct request *request, struct resident *resident, const char *why) {
    connection_fail(request->connection, EXIT_NO, "cannot confine the cgroup %s: %s", resident->placement.cgroup, why);
    resident_end(request->daemon, resident, NULL, why);
}

/* For the tier that it starts at, which a hold can make lower than the one that was asked for. */
static char *write_prompt(const struct resident *resident, const struct application *application) {
    struct prompt_setting setting = {
        .tier = resident->agent->tier,
        .place = {resident->placement.workdir, resident->placement.home, .root_fd = -1},
        .is_learning = application->learning != 0,
    };

    return policy_prompt(application->source.policy, &setting);
}

/* On a terminal, the leader of the agent's session stands between them. */
static bool was_started_by(pid_t process, pid_t caller) {
    pid_t parent = process > 0 ? process_parent(process) : -1;

    return caller > 0 && parent > 0 && (parent == caller || process_parent(parent) == caller);
}

void handle_start(const struct request *request) {
    cleanup(application_release) struct application application = {0};
    pid_t child = json_number(request->body, "pid");

    if (!read_application(request, &application))
        return;
    if (!request_is_enforceable(request))
        return;
    if (!was_started_by(child, connection_peer(request->connection)->pid)) {
        connection_fail(request->connection, EXIT_NO,
                        "the daemon cannot see the process to confine; use `run` in the daemon's PID namespace");
        return;
    }
    if (!drill_adapt_start(request, &application.workspace, &application.placement, application.source.policy))
        return;
    application.placement.workdir = text_copy(json_text(request->body, "workdir"));
    application.placement.home = text_copy(json_text(request->body, "home"));
    application.placement.protection = protection_of_start(request->daemon, request->body, application.source.policy,
                                                           &application.placement, application.learning);
    application.placement.cgroup =
        format(RUN_CGROUP "/%.64s.%" PRIx64, application.workload, application.placement.serial);
    struct resident *resident = admit(request, &application);
    if (!resident)
        return;
    resident->is_unheeded = resident->agent->is_drill && json_flag(request->body, "unheeded");

    int r = secret_values_keep(resident, json_field(request->body, "variables", json_type_object), &application.source);
    if (r < 0) {
        connection_fail(request->connection, EXIT_NO, "cannot keep the values of --env for masking: %s", strerror(-r));
        resident_end(request->daemon, resident, NULL, "the values of --env could not be kept");
        return;
    }
    const char *problem = confine_child(request->daemon, resident, child);
    if (problem) {
        give_up(request, resident, problem);
        return;
    }
    r = door_follow(request->daemon, resident);
    if (r < 0) {
        connection_fail(request->connection, EXIT_NO, "cannot listen on 127.0.0.1 for its routes: %s", strerror(-r));
        return;
    }
    cleanup(freep) char *prompt = write_prompt(resident, &application);
    json_object *summary = must(json_object_new_object());
    json_set_text(summary, "prompt", prompt);
    own_places_tell(summary, application.source.policy, &resident->placement, application.learning);
    json_object_object_add(summary, "environment", door_environment(resident));
    json_object_object_add(summary, "subject", note_subject(resident));
    json_set_number(summary, "serial", resident->placement.serial);
    json_set_number(summary, "slot", resident->placement.slot);
    json_set_text(summary, "name", resident->agent->name);
    json_set_text(summary, "workspace", resident->agent->workspace);
    json_set_text(summary, "workload", resident->agent->workload);
    json_set_text(summary, "tier", tier_name(resident->agent->tier));
    json_set_text(summary, "granted", tier_name(resident->agent->granted));
    json_set_flag(summary, "lockedDown", resident->agent->locked_from != TIER_NONE);
    json_set_text(summary, "fallsBackTo", resident->agent->loan.until ? tier_name(resident->agent->loan.tier) : NULL);
    connection_done(request->connection, summary);
}

void handle_finish(const struct request *request) {
    for_each_resident (request->daemon, resident)
        if (resident->placement.serial == (uint64_t)json_number(request->body, "serial"))
            resident_refresh(request->daemon, resident);
    daemon_sync(request->daemon);
    connection_done(request->connection, NULL);
}

static bool can_be_labelled(const struct request *request, const struct placement *placement) {
    cleanup(freep) char *obstacle = residents_obstacle(request->daemon, placement->cgroup);
    const char *name;
    enum engine engine = engine_of(placement->source, &name);

    if (obstacle)
        return connection_fail(request->connection, EXIT_USAGE, "%s", obstacle);
    if (placement_pod_uid(placement))
        return connection_fail(request->connection, EXIT_USAGE, "a pod is labelled with `kubectl label`");
    if (engine != ENGINE_NONE && !engine_accepts_name(engine, name))
        return connection_fail(request->connection, EXIT_USAGE, "'%s' cannot be a container", placement->source);
    for_each_resident (request->daemon, resident)
        if (resident->agent && placement->source && text_equal(resident->placement.source ?: "", placement->source))
            return connection_fail(request->connection, EXIT_USAGE, "%s is already the agent %s/%s", placement->source,
                                   resident->agent->workspace, resident->agent->name);
    /* That of a unit or a container may be yet to come. */
    return placement->source || cgroup_exists(placement->cgroup) ||
           connection_fail(request->connection, EXIT_USAGE, "there is no cgroup '%s' under %s", placement->cgroup,
                           cgroup_root());
}

void handle_label(const struct request *request) {
    cleanup(application_release) struct application application = {.placement.labelled = true};

    application.placement.cgroup = text_copy(json_text(request->body, "target") ?: "");
    application.placement.source = text_copy(json_text(request->body, "source"));
    application.placement.shared_places = json_number(request->body, "sharedPlaces") & ALL_COMMON_PLACES;
    if (!read_application(request, &application) || !can_be_labelled(request, &application.placement))
        return;
    struct resident *resident = admit(request, &application);
    if (!resident)
        return;
    const char *problem = limits_apply(resident) ?: failure(resident_bind(request->daemon, resident));
    if (problem) {
        give_up(request, resident, problem);
        return;
    }
    const struct agent *agent = resident->agent;
    agent_set_waiting(&request->daemon->tiers, resident->agent, !cgroup_is_populated(resident->placement.cgroup),
                      clock_boot());
    mode_review(request->daemon);
    connection_say(request->connection, "%s is now the agent %s/%s, at %s%s",
                   resident->placement.source ?: resident->placement.cgroup, agent->workspace, agent->name,
                   tier_name(agent->tier),
                   agent->tier == agent->granted     ? ""
                   : agent->locked_from != TIER_NONE ? ", because its workspace is under lockdown"
                                                     : ", because its workload is on hold");
    shared_places_advise(request, resident, application.source.policy);
    cleanup(freep) char *gateway = door_url(resident);
    if (gateway)
        connection_say(request->connection, "its routes are at %s/ROUTE", gateway);
    door_follow(request->daemon, resident);
    containers_tick(request->daemon);
    connection_done(request->connection, NULL);
}

/* `found` is the cgroup that the target leads to just now, if any. */
static struct resident *resident_labelled_as(const struct daemon *daemon, const char *target, const char *found) {
    const char *cgroup = found ?: text_after(target, cgroup_root()) ?: target;
    struct resident *by_bare_name = NULL;
    size_t bare_names = 0;

    for_each_resident (daemon, resident) {
        const char *source = resident->placement.source, *name;

        if (!resident->agent)
            continue;
        if (text_equal(resident->placement.cgroup, cgroup) || (source && text_equal(source, target)))
            return resident;
        if (engine_of(source, &name) != ENGINE_NONE && text_equal(name, target)) {
            by_bare_name = resident;
            bare_names++;
        }
    }
    return bare_names == 1 ? by_bare_name : NULL;
}

static bool is_anothers_name(const struct daemon *daemon, const char *word, const struct resident *labelled) {
    for_each_resident (daemon, resident)
        if (resident != labelled && resident->agent && resident->placement.labelled &&
            text_equal(resident->agent->name, word))
            return true;
    return false;
}

void handle_unlabel(const struct request *request) {
    const char *target = json_text(request->body, "target") ?: "", *reason;
    struct resident *resident = resident_labelled_as(request->daemon, target, json_text(request->body, "cgroup"));
    struct selection selection;

    if (!request_reason(request, &reason))
        return;
    if (resident && is_anothers_name(request->daemon, target, resident)) {
        connection_fail(request->connection, EXIT_USAGE, "'%s' is ambiguous: write %s, or WORKSPACE/%s", target,
                        resident->placement.source ?: resident->placement.cgroup, target);
        return;
    }
    if (!resident && target[0] != '/') {
        if (!request_select(request, target, &selection))
            return;
        resident = selection.agent_count == 1 ? selection.agents[0]->owner : NULL;
    }
    if (!resident || !resident->placement.labelled) {
        connection_fail(request->connection, EXIT_NO, "'%s' is not one labelled agent", target);
        return;
    }
    if (!request_spares_pods(request, &resident->agent, 1, "remove its label with `kubectl label`"))
        return;
    connection_say(request->connection, "%s is no longer an agent",
                   resident->placement.source ?: resident->placement.cgroup);
    resident_end(request->daemon, resident, request->person, reason);
    connection_done(request->connection, NULL);
}
