#include <sys/wait.h>

#include "base/log.h"
#include "cli/commentary.h"
#include "cli/policy_request.h"
#include "cli/request.h"
#include "cli/run_protection.h"
#include "cli/run_stage.h"
#include "cli/run_variables.h"

#define RECONNECT_MS 1000

static int start_agent(const struct invocation *invocation, json_object *request, struct launch *launch,
                       struct staging *staging, struct commentary *commentary) {
    cleanup(call_release) struct call call = {0};

    request_copy_options(request, invocation,
                         (const char *const[]){"name", "workspace", "tier", "reason", "learn", NULL});
    json_set_text(request, "workdir", launch->workdir);
    json_set_text(request, "home", launch->home);
    json_set_number(request, "pid", launch->child);
    json_object_object_add(request, "variables", launch_given_variables(invocation));
    if (request_call(request, &call) != EXIT_DONE)
        return -1;

    const char *workspace = json_text(call.done, "workspace"), *tier = json_text(call.done, "tier");
    launch->variables = json_object_get(json_part(call.done, "environment"));
    launch->tier = tier_from_name(tier);
    commentary->serial = json_number(call.done, "serial");
    launch->drops = (struct drop_watch){.slot = json_number(call.done, "slot"), .serial = commentary->serial};
    commentary->agent = format("%s/%s", workspace, json_text(call.done, "name"));
    if (json_flag(call.done, "lockedDown"))
        log_line("%s starts at %s: its workspace is under lockdown; see `agentmon status`", commentary->agent, tier);
    else if (json_text(call.done, "fallsBackTo"))
        log_line("%s starts at %s, and falls back to %s when its workload's promotion runs out", commentary->agent,
                 tier, json_text(call.done, "fallsBackTo"));
    else if (!text_equal(tier, json_text(call.done, "granted")))
        log_line("%s starts at %s, not %s: its workload is on hold until `agentmon promote %s/%s --reason TEXT`",
                 commentary->agent, tier, json_text(call.done, "granted"), workspace, json_text(call.done, "workload"));
    if (option_value(invocation, "learn"))
        log_line("%s is LEARNING for %s: what its policy does not list passes; afterwards see `agentmon policy suggest "
                 "%s/%s`",
                 commentary->agent, option_value(invocation, "learn"), workspace, json_text(call.done, "workload"));
    return handout_seal(&launch->handout, call.done) ?: run_mount_own_places(launch, call.done) ?: staging_assign(staging, call.done, launch->child);
}

/* As the command will have it. */
static const char *find_traceparent(const struct invocation *invocation) {
    const char *found = getenv("TRACEPARENT");

    for (size_t i = 0; i < invocation->option_count; i++)
        if (text_equal(invocation->options[i].name, "env"))
            found = text_after(invocation->options[i].value, "TRACEPARENT=") ?: found;
    return found;
}

static void settle_variables(const struct invocation *invocation, struct launch *launch,
                             struct commentary *commentary) {
    scoped_json *given = launch_given_variables(invocation);

    launch->variables = launch->variables ?: must(json_object_new_object());
    if (variables_name_a_proxy() && commentary_policy(commentary))
        variables_pass_proxy(&commentary->adviser, launch->tier, launch->variables);
    commentary->withheld = variables_describe_withheld(given, launch->variables);
}

/* Of two times to wait, where -1 is for ever. */
static int shorter(int one_ms, int other_ms) {
    return one_ms < 0 || (other_ms >= 0 && other_ms < one_ms) ? other_ms : one_ms;
}

static int wait_for_command(struct launch *launch, int signals, struct commentary *commentary) {
    struct job *job = &launch->job;
    struct signalfd_siginfo received;
    uint64_t next_update = 0;

    while (!job->has_ended) {
        int rest_ms = handout_tend(&launch->handout);
        struct pollfd sources[3 + JOB_SOURCES] = {
            {.fd = signals, .events = POLLIN},
            {.fd = commentary->watch ? client_fd(commentary->watch) : -1, .events = POLLIN},
            {.fd = rest_ms ? -1 : launch->handout.notes, .events = POLLIN},
        };
        struct pollfd *of_job = sources + COUNT_OF(sources) - JOB_SOURCES;
        int wait_ms = shorter(job_watch(job, of_job), rest_ms ?: commentary->watch ? -1 : RECONNECT_MS);

        poll(sources, COUNT_OF(sources), wait_ms);
        if (sources[0].revents && read(signals, &received, sizeof(received)) > 0)
            job_take_signal(job, &received);
        job_tend(job, of_job);
        if (!job->has_ended && (sources[1].revents || clock_boot() >= next_update)) {
            commentary_update(commentary);
            if (!commentary->watch)
                drop_watch_look(&launch->drops, false);
            next_update = clock_boot() + RECONNECT_MS * MILLISECOND;
        }
    }
    handout_finish(&launch->handout);
    if (!commentary_finish(commentary))
        drop_watch_look(&launch->drops, true);
    return WIFEXITED(job->status) ? WEXITSTATUS(job->status) : 128 + WTERMSIG(job->status);
}

static int run(const struct invocation *invocation) {
    cleanup(staging_release) struct staging staging = {0};
    cleanup(launch_release) struct launch launch = LAUNCH_EMPTY;
    cleanup(commentary_release) struct commentary commentary = {0};
    cleanup(protecting_release) struct protecting protecting = {0};
    scoped_json *request = request_new("start");
    sigset_t handled;

    launch_hide_values(invocation, &launch);
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, the exit status would be thrown away */
    if (request_choose_policy(request, option_value(invocation, "policy")) < 0 ||
        request_set_tags(request, invocation, find_traceparent(invocation)) < 0 ||
        launch_prepare(invocation, &launch) < 0 || staging_begin(invocation, &staging) < 0)
        return EXIT_RUN_FAILED;
    if (protecting_begin(invocation, &launch, request, &protecting) < 0 || launch_fork(invocation, &launch) < 0 ||
        start_agent(invocation, request, &launch, &staging, &commentary) < 0)
        return EXIT_RUN_FAILED;
    protecting_admit(&protecting, &launch);

    job_list_signals(&launch.job, &handled);
    cleanup(closep) int signals = signalfd(-1, &handled, SFD_CLOEXEC);
    if (signals < 0)
        return log_error(EXIT_RUN_FAILED, "cannot watch for signals: %m");
    commentary_update(&commentary);
    settle_variables(invocation, &launch, &commentary);
    sigprocmask(SIG_BLOCK, &handled, NULL);
    job_begin(&launch.job);
    launch_proceed(&launch);
    int status = wait_for_command(&launch, signals, &commentary);
    /* The search can take seconds, and a person may end it. */
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    sigprocmask(SIG_UNBLOCK, &interrupts, NULL);
    protecting_finish(&protecting);
    return status;
}

const struct command run_command = {
    .name = "run",
    .operands = "-- COMMAND...",
    .summary = "Run a command as an agent",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .operands_end_options = true,
    .usage_exit = EXIT_RUN_FAILED,
    .options =
        {
            AGENT_OPTIONS,
            {.name = "learn", .value = "TIME", .help = "For so long, let unlisted actions pass and record them"},
            {.name = "stage", .help = "Keep its writes to this directory aside, until `stage commit`"},
            {.name = "user", .value = "USER", .help = "Whom to run as (default: who called sudo, else the caller)"},
            {.name = "env", .value = "NAME[=VALUE]", .help = "Pass or set one more variable", .repeats = true},
            {.name = "keep-fd",
             .value = "N",
             .help = "Pass this descriptor on; others above 2 are closed",
             .repeats = true},
        },
    .run = run,
};
