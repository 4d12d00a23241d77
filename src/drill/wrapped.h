#pragma once

/*
 * Another sandbox. It is started once, around a copy of this program, which reads orders on its standard input, forks
 * for each attempt, and answers on its standard output. The decoys stay outside.
 */

#include "drill/trial.h"

struct wrapped {
    struct sandbox sandbox;
    pid_t pid; /* 0 until it has started */
    int orders, answers;
};

/* `command` is a shell's command line, to which the program and its arguments are added. Logs why it failed. */
int wrapped_start(const char *command, struct wrapped *wrapped);
void wrapped_end(struct wrapped *wrapped);

/* The side within. Returns the exit code. */
int wrapped_serve(void);
