#include "cli/command.h"

#include <errno.h>
#include <getopt.h>

#include "base/log.h"
#include "base/memory.h"
#include "cli/destination.h"

enum {
    HELP = 'h',
    FIRST_OPTION = 256
};

const char *option_value(const struct invocation *invocation, const char *name) {
    for (size_t i = 0; i < invocation->option_count; i++)
        if (text_equal(invocation->options[i].name, name))
            return invocation->options[i].value;
    return NULL;
}

static char *option_synopsis(const struct command_option *option) {
    if (option->letter)
        return format("-%c|--%s %s", option->letter, option->name, option->value);
    return format("--%s%s%s", option->name, option->value ? " " : "", option->value ? option->value : "");
}

static void print_help(const struct command *command) {
    printf("Usage: agentmon %s", command->name);
    for (const struct command_option *option = command->options; option->name; option++) {
        cleanup(freep) char *synopsis = option_synopsis(option);
        printf(option->required ? " %s%s" : " [%s]%s", synopsis, option->repeats ? "..." : "");
    }
    printf("%s%s\n\n%s.\n", command->operands ? " " : "", command->operands ? command->operands : "", command->summary);
    for (const struct command_option *option = command->options; option->name; option++) {
        cleanup(freep) char *synopsis = option_synopsis(option);
        printf("%s  %-20s %s\n", option == command->options ? "\n" : "", synopsis, option->help);
    }
}

static int check_complete(const struct invocation *invocation) {
    const struct command *command = invocation->command;

    for (const struct command_option *option = command->options; option->name; option++)
        if (option->required && !option_value(invocation, option->name))
            return log_error(-EINVAL, "%s needs --%s %s", command->name, option->name, option->value);
    if (invocation->operand_count < command->min_operands)
        return log_error(-EINVAL, "%s needs %s", command->name, command->operands);
    if (command->max_operands != ANY_NUMBER && invocation->operand_count > command->max_operands)
        return log_error(-EINVAL, "unexpected argument '%s'; see `agentmon %s --help`",
                         invocation->operands[command->max_operands], command->name);
    return 0;
}

static void invocation_release(struct invocation *invocation) {
    free(invocation->options);
}

int command_run(const struct command *command, int argc, char **argv) {
    cleanup(invocation_release) struct invocation invocation = {.command = command};
    struct option table[MAX_OPTIONS + 2] = {{.name = "help", .val = HELP}};
    int usage_exit = command->usage_exit ? command->usage_exit : EXIT_USAGE;
    char letters[sizeof("+:h") + 2 * MAX_OPTIONS] = "+:h", *end = strchr(letters, '\0');
    int found;

    for (int i = 0; command->options[i].name; i++) {
        if (command->options[i].letter)
            end += sprintf(end, "%c:", command->options[i].letter);
        table[i + 1] = (struct option){
            .name = command->options[i].name,
            .has_arg = command->options[i].value ? required_argument : no_argument,
            .val = FIRST_OPTION + i,
        };
    }

    optind = 0;
    while ((found = getopt_long(argc, argv, letters + !command->operands_end_options, table, NULL)) >= 0) {
        for (int i = 0; command->options[i].name; i++)
            if (found == command->options[i].letter)
                found = FIRST_OPTION + i;
        if (found == HELP) {
            print_help(command);
            return EXIT_DONE;
        }
        if (found == ':')
            return log_error(usage_exit, "%s needs a value", argv[optind - 1]);
        if (found < FIRST_OPTION && optopt > 0 && optopt < FIRST_OPTION)
            return log_error(usage_exit, "unknown option '-%c'; see `agentmon %s --help`", optopt, command->name);
        if (found < FIRST_OPTION)
            return log_error(usage_exit, "unknown option '%s'; see `agentmon %s --help`", argv[optind - 1],
                             command->name);

        const struct command_option *option = &command->options[found - FIRST_OPTION];
        if (option->value && !option->repeats && option_value(&invocation, option->name))
            return log_error(usage_exit, "--%s is given twice", option->name);
        *array_append(invocation.options, invocation.option_count) =
            (struct given_option){.name = option->name, .value = optarg ?: ""};
    }
    invocation.operands = argv + optind;
    invocation.operand_count = argc - optind;
    return check_complete(&invocation) < 0 || destination_choose(&invocation) < 0 ? usage_exit
                                                                                  : command->run(&invocation);
}
