#pragma once

/* Asks another program, such as systemctl or a container engine. It is found on PATH. */

#include <stdbool.h>
#include <sys/types.h>

#include "base/clock.h"

#define TOOL_PATIENCE (30 * SECOND)

/* A command line. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct tool {
    pid_t pid;          /* 0 unless it has been started */
    int ended;          /* becomes readable when it ends */
    int output, errors; /* files in memory, so that it never waits for a reader */
};

/* Returns its path, which the caller frees, or NULL. */
char *tool_find(const char *name);

/* `output` is where its standard output goes, or -1 to keep that for tool_finish. It dies with the caller. */
int tool_start(const char *const arguments[], int output, struct tool *ret);

/* Returns 0 with its output in `ret`. Else `ret` says why not, with -ETIME if it is still running and -EIO if it
 * failed. The caller frees `ret` either way. Never waits. */
int tool_finish(const struct tool *tool, char **ret);

/* The same, once it has ended or `patience` has passed. */
int tool_wait(const struct tool *tool, uint64_t patience, char **ret);

/* Kills it, if need be. */
void tool_release(struct tool *tool);

/* All of the above, waiting at most TOOL_PATIENCE. On any failure, `ret` says why. */
int tool_ask(const char *const arguments[], char **ret);
