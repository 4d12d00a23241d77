#pragma once

/* A record in a temporary directory, which is also the test's working directory. */

#include "record/writer.h"

#define SCRATCH "record"
#define SEGMENT_1 SCRATCH "/00000000000000000001.jsonl"
#define SEGMENT_4 SCRATCH "/00000000000000000004.jsonl"
#define SEGMENT_7 SCRATCH "/00000000000000000007.jsonl"
#define SUMMARY_1 SCRATCH "/.00000000000000000001.summary"
#define SUMMARY_4 SCRATCH "/.00000000000000000004.summary"

void scratch_enter(void);
void scratch_leave(void);

struct record *scratch_open(void);

/* Buffers `count` lines of type `note`. */
void scratch_add(struct record *record, int count);

/* Writes three segments of three lines each, and waits until the first two are gzipped and summarized. */
void scratch_fill(void);

/* Waits until `path` is there, or gone. */
void scratch_await(const char *path);
void scratch_await_removal(const char *path);

/* Runs a shell script, which must succeed. Real tools are the second opinion on the format. */
void shell(const char *script);

/* After cr_redirect_stderr: what has been logged since the last call must hold `part`. */
void expect_logged(const char *part);
