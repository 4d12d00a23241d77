/* Requests that make a cgroup an agent, and release it. */

#include <inttypes.h>

#include "api/own_places.h"
#include "api/requests.h"
#include "broker/credentials.h"
#include "broker/listeners.h"
#include "host/cgroup.h"
#include "host/common_places.h"
#include "host/engines.h"
#include "host/process.h"
#include "node/admission.h"
#include "node/binding.h"
#include "node/commit.h"
#include "node/containers.h"
#include "node/limits.h"
#include "node/mode_watch.h"
#include "node/news.h"
#include "node/secret_values.h"
#include "node/shared_places.h"
#include "policy/prompt.h"
#include "record/tags.h"
#include "tiers/agents.h"

struct application {
    struct policy_source source;
    uint64_t learning;
    const char *workspace, *workload, *reason;
    enum tier tier;
    struct agent_spec spec;
};

static void application_release(struct application *application) {
    policy_source_release(&application->source);
    agent_spec_release(&application->spec);
}

static bool check_name(const struct request *request, const char *name) {
    return name_is_valid(name) || call_fail(request->call, EXIT_USAGE, "'%s' cannot be a name: " NAME_ADVICE, name);
}

static bool read_application(const struct request *request, struct application *application) {
    struct problem problem;

    if (!request_tier(request, "tier", TIER_PRACTICE, &application->tier) ||
        !request_reason(request, &application->reason) ||
        !request_learning_time(request, "learn", &application->learning) ||
        !request_check(request, tags_spell(json_object_object_get(request->body, "tags"), &application->spec.tags)) ||
        !request_policy(request, &application->source))
        return false;
    if (policy_allows_tier(application->source.policy, application->tier, &problem) < 0)
        return request_reject_policy(request, &problem);
    application->workspace = json_text(request->body, "workspace") ?: DEFAULT_WORKSPACE;
    application->workload = json_text(request->body, "name") ?: application->source.policy->name;
    /* A drill's agent is about to lose its routes. */
    bool is_drill = json_flag(request->body, "drill") && field_is(request->body, "command", "start");
    if (!is_drill && credentials_allow_tier(request->api->broker, application->source.policy, NULL,
                                            application->workspace, application->tier, &problem) < 0)
        return request_reject_policy(request, &problem);
    agent_spec_draw(&application->spec);
    return check_name(request, application->workspace) && check_name(request, application->workload) &&
           (!application->learning ||
            request_may_start_learning(request, application->workspace, application->workload, application->reason));
}

/* The agent is on disk before its cgroup is bound: one that only the kernel knew could not be promoted or released. */
static struct managed_agent *admit(const struct request *request, struct application *application) {
    struct node *node = request->node;
    struct admission admission = {application->workspace,       application->workload, application->tier,
                                  &application->spec,           &application->source,  request->person,
                                  .reason = application->reason};
    struct managed_agent *managed;
    struct problem problem;
    enum admission_result result = node_admit(node, &admission, &managed, &problem);

    if (result == ADMISSION_NO_RULES)
        request_reject_policy(request, &problem);
    if (result == ADMISSION_FAILED)
        call_fail(request->call, EXIT_NO, "%s", problem.text);
    if (result != ADMITTED)
        return NULL;
    if (!node_commit(node) && application->learning &&
        !request_start_learning(request, managed, application->learning, application->reason)) {
        managed_end(node, managed, NULL, "its rules for learning could not be loaded");
        return NULL;
    }
    if (!node_commit_error(node))
        return managed;
    call_fail(request->call, EXIT_NO, "refused, because it could not be recorded: %s", node_commit_error(node));
    managed_end(node, managed, NULL, "it could not be recorded");
    return NULL;
}

/* Returns NULL, or why the step failed, as limits_apply does. */
static const char *failure(int result) {
    return result < 0 ? strerror(-result) : NULL;
}

/* The limits come before the move, so that a failure leaves no cgroup behind, and after it, for those of a process. */
static const char *confine_child(struct node *node, struct managed_agent *managed, pid_t child) {
    const char *cgroup = managed->spec.cgroup;
    const char *problem = failure(cgroup_make(cgroup)) ?: limits_apply(managed);

    problem = problem ?: failure(managed_bind(node, managed));
    problem = problem ?: failure(cgroup_move_process(cgroup, child));
    return problem ?: limits_apply(managed);
}

static void give_up(const struct request *request, struct managed_agent *managed, const char *why) {
    call_fail(request->call, EXIT_NO, "cannot confine the cgroup %s: %s", managed->spec.cgroup, why);
    managed_end(request->node, managed, NULL, why);
}

/* For the tier that it starts at, which a hold can make lower than the one that was asked for. */
static char *write_prompt(const struct managed_agent *managed, const struct application *application) {
    struct prompt_setting setting = {
        .tier = managed->agent->tier,
        .place = {managed->spec.workdir, managed->spec.home, .root_fd = -1},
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

    if (!read_application(request, &application) || !request_is_enforceable(request))
        return;
    if (!was_started_by(child, connection_peer(request->connection)->pid)) {
        call_fail(request->call, EXIT_NO,
                  "the daemon cannot see the process to confine; use `run` in the daemon's PID namespace");
        return;
    }
    if (!drill_adapt_start(request, &application.workspace, &application.spec, application.source.policy))
        return;
    application.spec.workdir = text_copy(json_text(request->body, "workdir"));
    application.spec.home = text_copy(json_text(request->body, "home"));
    application.spec.protection = protection_of_start(request->node, request->body, application.source.policy,
                                                      &application.spec, application.learning);
    application.spec.cgroup = format(RUN_CGROUP "/%.64s.%" PRIx64, application.workload, application.spec.serial);
    struct managed_agent *managed = admit(request, &application);
    if (!managed)
        return;
    managed->is_unheeded = managed->agent->is_drill && json_flag(request->body, "unheeded");

    int r = secret_values_keep(managed, json_part(request->body, "variables"), &application.source);
    if (r < 0) {
        call_fail(request->call, EXIT_NO, "cannot keep the values of --env for masking: %s", strerror(-r));
        managed_end(request->node, managed, NULL, "the values of --env could not be kept");
        return;
    }
    const char *problem = confine_child(request->node, managed, child);
    if (problem) {
        give_up(request, managed, problem);
        return;
    }
    r = listener_follow(request->api->broker, managed);
    if (r < 0) {
        call_fail(request->call, EXIT_NO, "cannot listen on 127.0.0.1 for its routes: %s", strerror(-r));
        return;
    }
    cleanup(freep) char *prompt = write_prompt(managed, &application);
    json_object *summary = must(json_object_new_object());
    json_set_text(summary, "prompt", prompt);
    own_places_tell(summary, application.source.policy, &managed->spec, application.learning);
    json_object_object_add(summary, "environment", listener_environment(request->api->broker, managed));
    json_object_object_add(summary, "subject", note_subject(managed));
    json_set_number(summary, "serial", managed->spec.serial);
    json_set_number(summary, "slot", managed->spec.slot);
    json_set_text(summary, "name", managed->agent->name);
    json_set_text(summary, "workspace", managed->agent->workspace);
    json_set_text(summary, "workload", managed->agent->workload);
    json_set_text(summary, "tier", tier_name(managed->agent->tier));
    json_set_text(summary, "granted", tier_name(managed->agent->granted));
    json_set_flag(summary, "lockedDown", managed->agent->locked_from != TIER_NONE);
    json_set_text(summary, "fallsBackTo", managed->agent->loan.until ? tier_name(managed->agent->loan.tier) : NULL);
    call_done(request->call, summary);
}

void handle_finish(const struct request *request) {
    struct managed_agent *managed = managed_of_serial(request->node, json_number(request->body, "serial"));

    if (managed)
        managed_refresh(request->node, managed);
    node_commit(request->node);
}

static bool can_be_labelled(const struct request *request, const struct agent_spec *spec) {
    cleanup(freep) char *obstacle = node_obstacle_to_label(request->node, spec->cgroup);
    const char *name;
    enum engine engine = engine_of(spec->source, &name);

    if (obstacle)
        return call_fail(request->call, EXIT_USAGE, "%s", obstacle);
    if (agent_spec_pod_uid(spec))
        return call_fail(request->call, EXIT_USAGE, "a pod is labelled with `kubectl label`");
    if (engine != ENGINE_NONE && !engine_accepts_name(engine, name))
        return call_fail(request->call, EXIT_USAGE, "'%s' cannot be a container", spec->source);
    for_each_managed (request->node, managed)
        if (managed->agent && spec->source && text_equal(managed->spec.source ?: "", spec->source))
            return call_fail(request->call, EXIT_USAGE, "%s is already the agent %s/%s", spec->source,
                             managed->agent->workspace, managed->agent->name);
    /* That of a unit or a container may be yet to come. */
    return spec->source || cgroup_exists(spec->cgroup) ||
           call_fail(request->call, EXIT_USAGE, "there is no cgroup '%s' under %s", spec->cgroup, cgroup_root());
}

void handle_label(const struct request *request) {
    cleanup(application_release) struct application application = {.spec.labelled = true};

    application.spec.cgroup = text_copy(json_text(request->body, "target") ?: "");
    application.spec.source = text_copy(json_text(request->body, "source"));
    application.spec.shared_places = json_number(request->body, "sharedPlaces") & ALL_COMMON_PLACES;
    if (!read_application(request, &application) || !can_be_labelled(request, &application.spec))
        return;
    struct managed_agent *managed = admit(request, &application);
    if (!managed)
        return;
    const char *problem = limits_apply(managed) ?: failure(managed_bind(request->node, managed));
    if (problem) {
        give_up(request, managed, problem);
        return;
    }
    const struct agent *agent = managed->agent;
    agent_set_waiting(node_tiers(request->node), managed->agent, !cgroup_is_populated(managed->spec.cgroup),
                      clock_boot());
    mode_review(request->node);
    call_say(request->call, "%s is now the agent %s/%s, at %s%s", managed->spec.source ?: managed->spec.cgroup,
             agent->workspace, agent->name, tier_name(agent->tier),
             agent->tier == agent->granted     ? ""
             : agent->locked_from != TIER_NONE ? ", because its workspace is under lockdown"
                                               : ", because its workload is on hold");
    cleanup(freep) char *advice = shared_places_advice(request->node, managed, application.source.policy);
    if (advice)
        call_say(request->call, "%s", advice);
    cleanup(freep) char *gateway = listener_url(request->api->broker, managed);
    if (gateway)
        call_say(request->call, "its routes are at %s/ROUTE", gateway);
    listener_follow(request->api->broker, managed);
    containers_tick(request->node);
}

/* `found` is the cgroup that the target leads to just now, if any. */
static struct managed_agent *agent_labelled_as(struct node *node, const char *target, const char *found) {
    const char *cgroup = found ?: text_after(target, cgroup_root()) ?: target;
    struct managed_agent *by_bare_name = NULL;
    size_t bare_names = 0;

    for_each_managed (node, managed) {
        const char *source = managed->spec.source, *name;

        if (!managed->agent)
            continue;
        if (text_equal(managed->spec.cgroup, cgroup) || (source && text_equal(source, target)))
            return managed;
        if (engine_of(source, &name) != ENGINE_NONE && text_equal(name, target)) {
            by_bare_name = managed;
            bare_names++;
        }
    }
    return bare_names == 1 ? by_bare_name : NULL;
}

static bool is_anothers_name(struct node *node, const char *word, const struct managed_agent *labelled) {
    for_each_managed (node, managed)
        if (managed != labelled && managed->agent && managed->spec.labelled && text_equal(managed->agent->name, word))
            return true;
    return false;
}

void handle_unlabel(const struct request *request) {
    const char *target = json_text(request->body, "target") ?: "", *reason;
    struct managed_agent *managed = agent_labelled_as(request->node, target, json_text(request->body, "cgroup"));
    struct selection selection;

    if (!request_reason(request, &reason))
        return;
    if (managed && is_anothers_name(request->node, target, managed)) {
        call_fail(request->call, EXIT_USAGE, "'%s' is ambiguous: write %s, or WORKSPACE/%s", target,
                  managed->spec.source ?: managed->spec.cgroup, target);
        return;
    }
    if (!managed && target[0] != '/') {
        if (!request_select(request, target, &selection))
            return;
        managed = selection.agent_count == 1 ? selection.agents[0]->owner : NULL;
    }
    if (!managed || !managed->spec.labelled) {
        call_fail(request->call, EXIT_NO, "'%s' is not one labelled agent", target);
        return;
    }
    if (!request_spares_pods(request, &managed->agent, 1, "remove its label with `kubectl label`"))
        return;
    call_say(request->call, "%s is no longer an agent", managed->spec.source ?: managed->spec.cgroup);
    managed_end(request->node, managed, request->person, reason);
}
