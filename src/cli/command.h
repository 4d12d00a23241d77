#pragma once

/* A command describes itself once; parsing and help both come from that. */

#include <stdbool.h>
#include <stdio.h>

#include "control/protocol.h"

#define MAX_OPTIONS 16
#define ANY_NUMBER (-1)

struct command_option {
    const char *name;
    char letter;       /* of its short form, if it has one; only with a value */
    const char *value; /* what help calls its value; NULL for a switch */
    const char *help;
    bool required;
    bool repeats;
};

struct invocation {
    const struct command *command;
    struct given_option {
        const char *name;
        const char *value; /* "" for a switch */
    } * options;
    size_t option_count;
    char **operands; /* ends with NULL */
    int operand_count;
};

struct command {
    const char *name; /* one word or two */
    const char *operands;
    const char *summary;
    int min_operands, max_operands;
    bool operands_end_options; /* the operands are a command line of their own */
    int usage_exit;            /* the exit code for wrong usage, where it is not EXIT_USAGE */
    struct command_option options[MAX_OPTIONS];
    int (*run)(const struct invocation *invocation); /* returns the exit code */
};

/* The option's value, or NULL if it was not given. */
const char *option_value(const struct invocation *invocation, const char *name);

/* Parses what follows the command's name (argv[0] is skipped), and runs it. */
int command_run(const struct command *command, int argc, char **argv);
