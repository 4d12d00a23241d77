/* The table of commands, and the two that are made from it. */

#include "cli/commands.h"

#include "base/cleanup.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/completion.h"
#include "cli/manual.h"

extern const struct command report_command, daemon_command, run_command, label_command, unlabel_command, status_command,
    top_command, promote_command, demote_command, lockdown_command, learn_command, policy_apply_command, alerts_command,
    ack_command, log_command, log_verify_command, policy_init_command, policy_check_command, policy_explain_command,
    policy_suggest_command, stage_list_command, stage_diff_command, stage_commit_command, stage_discard_command,
    doctor_command, uninstall_command, kube_inject_command, kube_await_uninstall_command, gateway_command;
extern const struct command note_command, backup_command, drill_command, policy_prompt_command;
extern const struct command approvals_command, approve_command, credential_list_command, credential_revoke_command,
    credential_restore_command;
static const struct command completion_command, manual_command;

const struct command *const commands[] = {
    &daemon_command,
    &gateway_command,
    &run_command,
    &label_command,
    &unlabel_command,
    &status_command,
    &top_command,
    &promote_command,
    &demote_command,
    &lockdown_command,
    &learn_command,
    &alerts_command,
    &ack_command,
    &approvals_command,
    &approve_command,
    &credential_list_command,
    &credential_revoke_command,
    &credential_restore_command,
    &log_command,
    &log_verify_command,
    &note_command,
    &report_command,
    &policy_init_command,
    &policy_check_command,
    &policy_explain_command,
    &policy_suggest_command,
    &policy_prompt_command,
    &policy_apply_command,
    &stage_list_command,
    &stage_diff_command,
    &stage_commit_command,
    &stage_discard_command,
    &kube_inject_command,
    &kube_await_uninstall_command,
    &drill_command,
    &doctor_command,
    &backup_command,
    &uninstall_command,
    &completion_command,
    &manual_command,
    NULL,
};

static int run_completion(const struct invocation *invocation) {
    const char *shell = invocation->operands[0], *script = completion_script(shell);

    if (text_equal(shell, "words"))
        completion_list(stdout, commands, invocation->operands + 1);
    else if (script)
        fputs(script, stdout);
    else
        return log_error(EXIT_USAGE, "there is completion for bash, zsh and fish, but not for '%s'", shell);
    return EXIT_DONE;
}

static const struct command completion_command = {
    .name = "completion",
    .operands = "bash|zsh|fish",
    .summary = "Print a shell's completion script",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .run = run_completion,
};

/* The overview if `command` is NULL. */
static bool save_page(const char *directory, const struct command *command) {
    cleanup(freep) char *name = command ? manual_page_name(command) : NULL;
    cleanup(freep) char *path = format("%s/%s.1", directory, name ?: "agentmon");
    FILE *out = fopen(path, "we");

    if (out && command)
        manual_write_page(out, command);
    else if (out)
        manual_write_overview(out, commands);
    return (out && fclose(out) == 0) || log_error(false, "cannot write %s: %m", path);
}

static int run_manual(const struct invocation *invocation) {
    for (size_t i = 0; save_page(invocation->operands[0], commands[i]); i++)
        if (!commands[i])
            return EXIT_DONE;
    return EXIT_NO;
}

static const struct command manual_command = {
    .name = "manual",
    .operands = "DIR",
    .summary = "Write the man pages into a directory",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_manual,
};
