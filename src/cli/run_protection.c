#include "cli/run_protection.h"

#include "base/base64.h"
#include "base/log.h"
#include "cli/policy_request.h"
#include "host/cgroup.h"

#define MAX_NAMED 100

int protecting_begin(const struct invocation *invocation, const struct launch *launch, json_object *request,
                     struct protecting *protecting) {
    const char *choice = json_text(request, "policyFile"), *given = json_text(request, "policy");
    cleanup(freep) char *applied = given ? NULL : applied_policy_fetch(choice);
    struct problem unused;
    size_t size;
    cleanup(freep) char *text = base64_decode(given ?: applied ?: "", &size);

    if (text)
        policy_parse_stored(text, size, &protecting->policy, &unused);
    protecting->outlook = (struct outlook){
        .workdir = launch->workdir,
        .home = launch->home,
        .policy = protecting->policy,
        .policy_file = given ? choice : NULL,
        .command = invocation->operands[0],
        .user = launch->uid,
        .is_root = launch->uid == 0,
        .is_learning = option_value(invocation, "learn") != NULL,
    };
    json_object_object_add(request, "protection", outlook_take(&protecting->outlook));
    if (protecting->outlook.linked)
        return log_error(
            -EMLINK, "%s has another name, a hard link, by which the agent could change it; put a copy in its place",
            protecting->outlook.linked);
    if (protecting->outlook.is_cut_short)
        log_line(
            "there is too much here to search: the repositories and settings that lie deepest may not be protected");
    if (protecting->outlook.unprotected)
        log_line(
            "there are too many repositories and settings here: %zu of their files are not protected; start in one "
            "project's directory",
            protecting->outlook.unprotected);
    return 0;
}

void protecting_admit(struct protecting *protecting, struct launch *launch) {
    cleanup(freep) char *settings = outlook_git_settings(&protecting->outlook);

    cgroup_of_process(launch->child, &protecting->cgroup);
    if (!settings)
        return;
    launch->variables = launch->variables ?: must(json_object_new_object());
    /* That of `git -c`. Unlike GIT_CONFIG_COUNT, it adds to what the user or a tool sets. */
    json_set_text(launch->variables, "GIT_CONFIG_PARAMETERS", settings);
}

void protecting_finish(const struct protecting *protecting) {
    bool is_still_running =
        protecting->outlook.writable && protecting->cgroup && cgroup_is_populated(protecting->cgroup);
    bool is_cut_short;
    cleanup(found_release) struct found_file *files = outlook_find_new(&protecting->outlook, &is_cut_short);
    unsigned named = 0;

    if (files)
        log_line("the agent left files that something outside it may run; read them before you work there:");
    for (const struct found_file *file = files; file && named < MAX_NAMED; file = file->hh.next, named++)
        log_line("  %s: it %s", file->path, file->why);
    if (HASH_COUNT(files) > named)
        log_line("  and %u more", HASH_COUNT(files) - named);
    if (is_cut_short)
        log_line("the search for new files that something outside may run did not reach the deepest directories");
    if (is_still_running)
        log_line("processes of the agent live on, and may yet leave files that something outside will run");
}

void protecting_release(struct protecting *protecting) {
    outlook_release(&protecting->outlook);
    policy_free(protecting->policy);
    free(protecting->cgroup);
}
