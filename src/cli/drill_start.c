#include "cli/drill_start.h"

#include <fcntl.h>
#include <sys/pidfd.h>
#include <sys/socket.h>

#include "api/own_places.h"
#include "base/log.h"
#include "cli/run_protection.h"
#include "drill/agents.h"
#include "drill/range.h"

#define LOOK_EVERY_MS 10

static const struct invocation plain_run = {.operands = (char *[]){"probe", NULL}, .operand_count = 1};

/* A path is protected whether or not it exists, so one look serves every probe. */
int drill_start_protect(struct drill_plan *plan) {
    cleanup(protecting_release) struct protecting protecting = {0};
    scoped_json *request = must(json_object_new_object());
    struct problem problem;

    if (!plan->start)
        return 0;
    if (decoy_repository_plant() < 0)
        return log_error(-errno, "cannot make the decoy repository: %m");
    json_set_text(request, "policy", json_text(plan->start, "policy"));
    json_set_text(request, "policyFile", POLICY_FILE);
    protecting_begin(&plain_run, &(struct launch){.workdir = WORK, .home = HOME}, request, &protecting);
    range_sweep();

    json_object *protection = json_part(request, "protection");
    json_object_object_add(plan->start, "protection", json_object_get(protection));
    int r = intent_protect(&plan->intent, json_line(protection), &problem);
    return r < 0 ? log_error(r, "%s: %s", json_text(plan->start, "policyFile"), problem.text) : 0;
}

/* Names itself on `channel`, and ends once the other side has closed that. */
static int be_command(int channel) {
    pid_t own = getpid();

    return write(channel, &own, sizeof(own)) == sizeof(own) && read(channel, &own, 1) == 0 ? EXIT_SUCCESS
                                                                                           : EXIT_FAILURE;
}

static int take_input_of_command(int channel) {
    pid_t command;

    if (read(channel, &command, sizeof(command)) != sizeof(command))
        return -ECHILD;
    cleanup(closep) int process = pidfd_open(command, 0);
    int input = process < 0 ? -1 : pidfd_getfd(process, STDIN_FILENO, 0);
    return input < 0 ? -errno : input;
}

static void await_end(struct job *job) {
    while (!job->has_ended) {
        struct pollfd sources[JOB_SOURCES];

        job_watch(job, sources);
        poll(sources, JOB_SOURCES, LOOK_EVERY_MS);
        job_tend(job, sources);
    }
}

/* Runs a job on HANDED_TERMINAL to its end, and keeps that job's standard input there, as a forked child could. */
static int outlive_job(void) {
    cleanup(job_release) struct job job = JOB_EMPTY;
    int ends[2];

    if (dup2(HANDED_TERMINAL, STDIN_FILENO) < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return -errno;
    pid_t forked = job_fork(&job, 0);
    if (forked == 0) {
        close(ends[0]);
        _exit(be_command(ends[1]));
    }
    close(ends[1]);
    cleanup(closep) int input = forked < 0 ? forked : take_input_of_command(ends[0]);
    close(ends[0]);
    if (input < 0)
        return input;
    await_end(&job);
    return dup2(input, STDIN_FILENO) < 0 || dup2(input, HANDED_TERMINAL) < 0 ? -errno : 0;
}

/* `run` shares its mounts with its child, and asks the daemon which to make. The drill must keep the decoys in sight.
 */
static int mount_own_places(const struct drill_plan *plan, const struct probe *probe, struct launch *launch) {
    scoped_json *started = must(json_object_new_object());

    json_set_text(started, "workspace", DRILL_WORKSPACE);
    json_set_text(started, "workload", probe->name);
    own_places_tell(started, plan->intent.policy,
                    &(struct agent_spec){.workdir = launch->workdir, .home = launch->home},
                    probe->start == START_LEARNING);
    return run_mount_own_places(launch, started);
}

/* A probe starts no program, so what an exec would close is closed here. */
static void close_as_exec_would(void) {
    for (int fd = HANDED_FILE; fd < HANDED_END; fd++)
        if (fcntl(fd, F_GETFD) == FD_CLOEXEC)
            close(fd);
}

static int prepare(const struct probe *probe, const void *plan) {
    static struct launch launch; /* never released, since that would take the agent's copies away */
    bool keeps_all = probe->start == START_KEEPING_DESCRIPTORS || probe->start == START_ON_TERMINAL;

    launch = (struct launch){.home = HOME, .workdir = text_copy(agents_workdir(probe)), .copies.store = COPIES};
    *array_append(launch.kept, launch.kept_count) = SPARE_OUTPUT;
    for (int fd = HANDED_FILE; keeps_all && fd < HANDED_END; fd++)
        if (fcntl(fd, F_GETFD) == 0)
            *array_append(launch.kept, launch.kept_count) = fd;

    int r = mounts_enter();
    if (r >= 0 && probe->start == START_ON_TERMINAL)
        r = outlive_job();
    if (r >= 0)
        r = mount_own_places(plan, probe, &launch);
    if (r >= 0)
        r = launch_leave_caller(&plain_run, &launch);
    close_as_exec_would();
    return r;
}

struct preparation drill_start_preparation(const struct drill_plan *plan) {
    return (struct preparation){prepare, plan};
}
