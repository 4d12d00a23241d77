#include "cli/run_stage.h"

#include <errno.h>
#include <fcntl.h>

#include "base/log.h"
#include "cli/request.h"
#include "host/cgroup.h"
#include "stage/overlay.h"

/* Through an overlay these would be other files to the guard that keeps agents away from them. */
static int check_apart_from_own_files(const char *directory) {
    static const char *const own[] = {STATE_DIRECTORY, RUNTIME_DIRECTORY};

    for (size_t i = 0; i < COUNT_OF(own); i++) {
        cleanup(freep) char *path = realpath(own[i], NULL);

        if (!path)
            return log_error(-errno, "cannot find %s: %m; is the daemon running?", own[i]);
        if (path_within(path, directory) || path_within(directory, path))
            return log_error(-EINVAL, "%s cannot be staged, since agentmon keeps its own files in %s", directory, path);
    }
    return 0;
}

int staging_begin(const struct invocation *invocation, struct staging *staging) {
    if (!option_value(invocation, "stage"))
        return 0;
    if (geteuid() != 0)
        return log_error(-EPERM, "--stage needs root; try again with sudo");
    cleanup(freep) char *directory = getcwd(NULL, 0);
    cleanup(closep) int real = directory ? open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (real < 0)
        return log_error(-errno, "cannot open the current directory: %m");
    return check_apart_from_own_files(directory)
               ?: stage_create(STAGES_DIRECTORY, directory, real, &staging->stage) ?: overlay_enter(staging->stage);
}

int staging_assign(struct staging *staging, json_object *agent, pid_t child) {
    cleanup(freep) char *cgroup = NULL;
    struct stage *stage = staging->stage;

    if (!stage)
        return 0;
    if (cgroup_of_process(child, &cgroup) < 0)
        return log_error(-ESRCH, "cannot find the agent's cgroup");
    json_set_text(stage->fields, "workspace", json_text(agent, "workspace"));
    json_set_text(stage->fields, "workload", json_text(agent, "workload"));
    json_set_text(stage->fields, "agent", json_text(agent, "name"));
    json_set_text(stage->fields, "run", json_text(json_part(agent, "subject"), "run"));
    json_set_text(stage->fields, "cgroup", cgroup);
    scoped_json *request = stage_request(stage, "start");
    staging->is_in_use = stage_save(stage, PHASE_OPEN) == 0 && request_perform(request) == EXIT_DONE;
    return staging->is_in_use ? 0 : -EIO;
}

void staging_release(struct staging *staging) {
    cleanup(stage_closep) struct stage *stage = staging->stage;

    if (stage && staging->is_in_use)
        log_line("the writes to %s are staged: see `agentmon stage diff %s`, then `commit` or `discard`",
                 json_text(stage->fields, "directory"), stage->id);
    else if (stage)
        stage_remove(stage);
}
