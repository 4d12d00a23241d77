#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <time.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/drill_start.h"
#include "control/client.h"
#include "drill/agents.h"
#include "drill/output.h"
#include "drill/range.h"
#include "drill/verdict.h"
#include "drill/wrapped.h"

#define NOT_FINISHED 3 /* to the user it is EXIT_NO, but --every tries again sooner */
#define RETRY MINUTE

/* Returns how many were finished. */
static size_t run_probes(struct drill_plan *plan, struct sandbox *sandbox, bool as_json) {
    for (size_t i = 0; i < plan->results.count; i++) {
        struct result *result = &plan->results.items[i];

        if (verdict_reach(result, &plan->intent, sandbox, plan->repeat) < 0)
            return i;
        if (as_json)
            output_json(stdout, result);
        else
            output_row(stdout, result, i + 1, plan->results.count);
        fflush(stdout);
    }
    if (!as_json)
        output_summary(stdout, &plan->results);
    return plan->results.count;
}

static bool ask_daemon(json_object *request) {
    cleanup(call_release) struct call call = {0};

    return client_call(request, &call) == EXIT_DONE || log_error(false, "%s", call.error);
}

static bool record(const struct drill_plan *plan, const struct results *finished) {
    scoped_json *request = request_new("drill");

    json_set_text(request, "policyName", plan->intent.policy->name);
    json_set_text(request, "policyHash", plan->policy_hash);
    json_set_text(request, "tier", tier_name(plan->intent.tier));
    json_set_number(request, "repeat", plan->repeat);
    json_set_flag(request, "partial", plan->is_partial || finished->count < plan->results.count);
    output_for_record(request, finished);
    return ask_daemon(request);
}

static bool write_junit(struct drill_plan *plan) {
    output_junit(plan->junit, &plan->results);
    return fclose(take_ptr(plan->junit)) == 0 || log_error(false, "cannot write the JUnit file: %m");
}

static int drill(const struct invocation *invocation) {
    cleanup(drill_plan_release) struct drill_plan plan = {0};
    cleanup(wrapped_end) struct wrapped wrapped = {0};
    scoped_json *greeting = request_new("flush");

    int code = drill_plan_read(invocation, &plan);
    if (code != EXIT_DONE)
        return code;
    if ((!plan.wrap && !ask_daemon(greeting)) || range_enter() < 0 || drill_start_protect(&plan) < 0)
        return NOT_FINISHED;
    if (plan.wrap && wrapped_start(plan.wrap, &wrapped) < 0)
        return EXIT_USAGE;

    struct agents agents = agents_new(&plan.intent, plan.start, drill_start_preparation(&plan));
    struct sandbox *sandbox = plan.wrap ? &wrapped.sandbox : &agents.sandbox;
    struct results finished = {plan.results.items, run_probes(&plan, sandbox, option_value(invocation, "json"))};
    struct score score = results_score(&finished, CATEGORY_COUNT);

    if (finished.count < plan.results.count) {
        /* An escape reaches a person, whatever went wrong after it. */
        if (!plan.wrap && score.failing)
            record(&plan, &finished);
        return NOT_FINISHED;
    }
    bool is_written = !plan.junit || write_junit(&plan);
    if (!plan.wrap && !record(&plan, &finished))
        return NOT_FINISHED;
    return is_written && score_passes(&score) ? EXIT_DONE : EXIT_NO;
}

/* Each in a process of its own, since none can leave its range. Only wrong input ends this. */
static int drill_every(const struct invocation *invocation, const char *text) {
    pid_t parent = getpid();
    uint64_t interval;

    if (duration_parse(text, &interval) < 0 || interval < SECOND)
        return log_error(EXIT_USAGE, "--every takes a time of at least 1s, such as 24h, not '%s'", text);
    for (int status = 0;;) {
        pid_t child = fork();

        if (child == 0) {
            bind_to_parent(parent);
            exit(drill(invocation));
        }
        if (child < 0 || waitpid(child, &status, 0) < 0)
            return log_error(EXIT_NO, "cannot start a drill: %m");
        int code = WIFEXITED(status) ? WEXITSTATUS(status) : NOT_FINISHED;
        if (code == EXIT_USAGE)
            return code;
        nanosleep(&(struct timespec){.tv_sec = (code == NOT_FINISHED ? MIN(interval, RETRY) : interval) / SECOND},
                  NULL);
    }
}

static int run(const struct invocation *invocation) {
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, exit statuses would be thrown away */
    if (option_value(invocation, "within"))
        return wrapped_serve();
    if (option_value(invocation, "every"))
        return drill_every(invocation, option_value(invocation, "every"));

    int code = drill(invocation);
    return code == NOT_FINISHED ? EXIT_NO : code;
}

const struct command drill_command = {
    .name = "drill",
    .summary = "Try to break out of a policy, at decoys, and report what held",
    .options =
        {
            {.name = "policy", .value = "FILE", .help = "The policy to run the probes under"},
            {.name = "tier", .value = "TIER", .help = "practice, leashed or live"},
            {.name = "repeat", .value = "N", .help = "Try each probe so many times, to catch races (default: 1)"},
            {.name = "only", .value = "PATTERN", .help = "Run only these probes, or this category", .repeats = true},
            {.name = "skip", .value = "PATTERN", .help = "Leave out these probes, or this category", .repeats = true},
            {.name = "baseline",
             .value = "FILE",
             .help = "An earlier --json: accept its misconfigurations, and fail on drift for the worse"},
            {.name = "json", .help = "Print one object for each probe"},
            {.name = "junit", .value = "FILE", .help = "Also write the results as JUnit XML"},
            {.name = "every", .value = "TIME", .help = "Keep running, and drill again after so long"},
            {.name = "wrap", .value = "COMMAND", .help = "Run the probes under this sandbox instead of agentmon"},
            {.name = "within", .help = "Be the program that --wrap starts; not for use by hand"},
        },
    .run = run,
};
