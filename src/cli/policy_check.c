#include <fcntl.h>
#include <sys/param.h>

#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/policy_file.h"
#include "policy/check.h"
#include "policy/compile.h"

struct outcome {
    int exit_code;
    struct policy *policy; /* NULL if there is an error */
    struct problem error;
};

static void outcome_release(struct outcome *outcome) {
    policy_free(outcome->policy);
}

static int load_checked(const char *file, struct policy **ret, struct problem *problem) {
    cleanup(closep) int root_fd = open("/", O_PATH | O_CLOEXEC);
    cleanup(policy_freep) struct policy *policy = NULL;
    cleanup(ruleset_release) struct ruleset ruleset = {0};
    struct policy_place place = symbolic_place;

    place.root_fd = root_fd;
    int r = policy_file_parse(file, &policy, problem);
    if (r < 0)
        return r;
    r = policy_compile(policy, &place, &ruleset, problem);
    if (r < 0)
        return r;
    policy_check_place(policy, &place);
    *ret = take_ptr(policy);
    return 0;
}

static struct outcome check_file(const char *file, bool strict) {
    struct outcome outcome = {.exit_code = EXIT_USAGE};

    if (load_checked(file, &outcome.policy, &outcome.error) >= 0)
        outcome.exit_code = strict && outcome.policy->warning_count > 0 ? EXIT_NO : EXIT_DONE;
    return outcome;
}

static void add_problem(json_object *list, const struct problem *problem) {
    json_object *object = json_append_object(list);

    if (problem->line > 0) {
        json_set_number(object, "line", problem->line);
        json_set_number(object, "column", problem->column);
    }
    json_set_text(object, "message", problem->text);
}

static void print_json(const char *file, const struct outcome *outcome) {
    scoped_json *object = must(json_object_new_object());
    const struct policy *policy = outcome->policy;

    json_set_text(object, "file", file);
    json_set_flag(object, "ok", outcome->exit_code == EXIT_DONE);
    json_set_text(object, "name", policy ? policy->name : NULL);
    json_object *errors = json_add_array(object, "errors"), *warnings = json_add_array(object, "warnings");
    if (!policy)
        add_problem(errors, &outcome->error);
    for (size_t i = 0; policy && i < policy->warning_count; i++)
        add_problem(warnings, &policy->warnings[i]);
    puts(json_line(object));
}

static void print_text(const char *file, const struct outcome *outcome) {
    const struct policy *policy = outcome->policy;

    if (!policy) {
        policy_file_refuse(file, &outcome->error);
        return;
    }
    for (size_t i = 0; i < policy->warning_count; i++) {
        cleanup(freep) char *line = problem_format(file, &policy->warnings[i]);
        log_line("%s: %s", outcome->exit_code == EXIT_DONE ? "warning" : "error", line);
    }
    if (outcome->exit_code == EXIT_DONE)
        printf("%s: policy %s is valid\n", file, policy->name);
}

static int run(const struct invocation *invocation) {
    int exit_code = EXIT_DONE;

    for (char **file = invocation->operands; *file; file++) {
        cleanup(outcome_release) struct outcome outcome = check_file(*file, option_value(invocation, "strict"));
        cleanup(freep) char *shown = text_printable(*file);

        (option_value(invocation, "json") ? print_json : print_text)(shown, &outcome);
        exit_code = MAX(exit_code, outcome.exit_code);
    }
    return exit_code;
}

const struct command policy_check_command = {
    .name = "policy check",
    .operands = "FILE...",
    .summary = "Check policy files, without root or a daemon",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options =
        {
            {.name = "strict", .help = "Fail on warnings too"},
            {.name = "json", .help = "Print one object for each file"},
        },
    .run = run,
};
