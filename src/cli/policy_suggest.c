#include <fcntl.h>
#include <inttypes.h>

#include "base/base64.h"
#include "base/log.h"
#include "cli/history.h"
#include "cli/policy_file.h"
#include "cli/request.h"
#include "policy/suggest.h"

#define MAX_OMISSIONS_TOLD 20

static int fetch_policy(const char *name, char **ret, size_t *ret_size) {
    scoped_json *request = request_new("policy");
    cleanup(call_release) struct call call = {0};

    json_set_text(request, "name", name);
    enum exit_code code = client_call(request, &call);
    if (code != EXIT_DONE)
        return log_error(code, "%s; give the policy that it ran under with --policy FILE", call.error);

    *ret = base64_decode(json_text(call.done, "policy") ?: "", ret_size);
    return *ret ? EXIT_DONE : log_error(EXIT_NO, "the daemon sent no readable policy; give it with --policy FILE");
}

static void take_line(void *evidence, const struct entry *entry) {
    evidence_add(evidence, entry);
}

static int gather(const struct invocation *invocation, struct evidence *evidence) {
    const char *since = option_value(invocation, "since"), *directory = option_value(invocation, "record");
    struct filter filter = {.agent = invocation->operands[0]};

    if (since && since_parse(since, clock_wall(), &filter.since) < 0)
        return log_error(EXIT_USAGE, "--since '%s' is not a duration or time like 10m or 2026-03-01T09:30:00Z", since);
    if (!directory)
        ask_daemon_to_flush();
    int code = history_read(directory ?: RECORD_DIRECTORY, &filter, take_line, evidence);
    if (code == EXIT_DONE && evidence->allowed == 0)
        return log_error(EXIT_NO,
                         "the record has no allowed work of '%s'%s; record some with `agentmon run --learn 30m`",
                         filter.agent, since ? " in that time" : "");
    return code;
}

static void tell_gaps(const struct evidence *evidence, const struct suggestion *suggestion) {
    for (size_t i = 0; i < suggestion->omission_count && i < MAX_OMISSIONS_TOLD; i++)
        log_line("left out: %s", suggestion->omissions[i].text);
    if (suggestion->omission_count > MAX_OMISSIONS_TOLD)
        log_line("left out: %zu more", suggestion->omission_count - MAX_OMISSIONS_TOLD);
    if (evidence->unusable)
        log_line("left out: %" PRIu64 " decisions whose target no rule can name", evidence->unusable);
    if (evidence->refused && !evidence->learned)
        log_line("warning: refusals add nothing to a policy; run the work again with --learn");
    if (evidence->saw_live)
        log_line(
            "warning: it ran at live, and files that only live allows are not recorded; move those rules yourself");
}

static void warn_of_result(const char *text) {
    cleanup(policy_freep) struct policy *policy = NULL;
    struct problem problem;

    if (policy_parse(text, strlen(text), &policy, &problem) < 0)
        log_line("warning: %s", problem.text);
    for (size_t i = 0; policy && i < policy->warning_count; i++)
        log_line("warning: %s", policy->warnings[i].text);
}

static int run(const struct invocation *invocation) {
    const char *name = invocation->operands[0], *file = option_value(invocation, "policy");
    cleanup(closep) int root_fd = open("/", O_PATH | O_CLOEXEC);
    cleanup(evidence_release) struct evidence evidence = {0};
    cleanup(suggestion_release) struct suggestion suggestion = {0};
    cleanup(freep) char *text = NULL;
    struct problem problem;
    size_t size = 0;

    if (file && policy_file_read(file, &text, &size, &problem) < 0)
        return policy_file_refuse(file, &problem);
    int code = gather(invocation, &evidence);
    if (code == EXIT_DONE && !file)
        code = fetch_policy(name, &text, &size);
    if (code != EXIT_DONE)
        return code;
    if (policy_suggest(text, size, &evidence, root_fd, &suggestion, &problem) < 0)
        return policy_file_refuse(file ?: name, &problem);

    fputs(suggestion.text, stdout);
    for (size_t i = 0; i < suggestion.note_count; i++)
        log_line("%s", suggestion.notes[i].text);
    tell_gaps(&evidence, &suggestion);
    warn_of_result(suggestion.text);
    return EXIT_DONE;
}

const struct command policy_suggest_command = {
    .name = "policy suggest",
    .operands = "NAME",
    .summary = "Print a policy under which an agent's recorded work passes",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        {
            {.name = "since", .value = "TIME", .help = "Only work from then on: 10m, 2026-03-01, 2026-03-01T09:30:00Z"},
            {.name = "policy", .value = "FILE", .help = "The policy that it ran under (default: ask the daemon)"},
            {.name = "record", .value = "DIR", .help = "Read this copy of the record's directory"},
        },
    .run = run,
};
