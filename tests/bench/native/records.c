/*
 * How many events a second one core takes from the ring through the tiers and the chain to the disk. None folds. Making
 * the events counts too. `records CASE COUNT` runs one case, for a profiler.
 */

#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "node.h"
#include "node/commit.h"
#include "node/node.h"
#include "node/private.h"
#include "node/recorder.h"
#include "record/lines.h"
#include "record/prefilter.h"
#include "record/writer.h"
#include "tests/unit/record/verify_all.h"

#define EVENTS 500000
#define WAKE_BYTES (260 << 10) /* enough for a batch */
#define PROGRAM "python3.11/bin/usr/"
#define TOOL "git/bin/usr/"

static void report_allowed(unsigned slot, unsigned number) {
    struct event event = node_connect(number, REASON_LISTED);

    event.pid = 4000 + slot;
    event.program_size = strlen(PROGRAM);
    node_report(slot, event, PROGRAM, strlen(PROGRAM));
}

/* Each agent retries an address of its own, so each refusal is weighed for a swarm, and none makes one. */
static void report_refused(unsigned slot, unsigned number) {
    struct event event = node_connect(slot, REASON_UNLISTED);

    event.pid = 4000 + number;
    event.program_size = strlen(PROGRAM);
    node_report(slot, event, PROGRAM, strlen(PROGRAM));
}

/* `text` ends in eight digits and `.c`. They take the number, so that the last argument is always new. */
static void report_exec(unsigned slot, unsigned number, char *text, size_t size) {
    struct event event = {
        .parent_pid = 3000,
        .pid = 4000 + number,
        .action = ACTION_EXEC,
        .allowed_at = TIER_LEASHED,
        .target_kind = TARGET_IS_PATH,
        .target_size = strlen(TOOL),
        .program_size = strlen(PROGRAM),
        .arguments_size = size - strlen(TOOL PROGRAM),
    };

    for (char *digit = text + size - sizeof("0.c"); number; number /= 10)
        *digit-- = '0' + number % 10;
    node_report(slot, event, text, size);
}

static void report_command(unsigned slot, unsigned number) {
    char text[] = TOOL PROGRAM "git\0diff\0--stat\0HEAD\0src/module-00000000.c";

    report_exec(slot, number, text, sizeof(text));
}

/* Text with blanks has to be searched in full for secrets. */
static void report_script(unsigned slot, unsigned number) {
    char text[] = TOOL PROGRAM "sh\0-c\0git diff --stat HEAD src/module-00000000.c";

    report_exec(slot, number, text, sizeof(text));
}

static const struct load {
    const char *name;
    void (*report)(unsigned slot, unsigned number);
    unsigned agents;
    bool denies_jit;
} loads[] = {
    {"connect", report_allowed, 1, false}, {"connect-1000-agents", report_allowed, 1000, false},
    {"refusal", report_refused, 1, false}, {"refusal-1000-agents", report_refused, 1000, false},
    {"exec", report_command, 1, false},    {"exec-without-jit", report_command, 1, true},
    {"script", report_script, 1, false},   {"script-without-jit", report_script, 1, true},
};

static double seconds(clockid_t clock) {
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

/* Threads that start later inherit it. */
static void keep_to_one_core(void) {
    cpu_set_t cores = {0};

    CPU_SET(sched_getcpu(), &cores);
    if (sched_setaffinity(0, sizeof(cores), &cores) < 0)
        err(1, "cannot keep to one core");
}

static void feed(struct node *node, const struct load *load, unsigned count) {
    for (unsigned number = 0; number < count;) {
        while (number < count && node_backlog() < WAKE_BYTES) {
            load->report(number % load->agents, number);
            number++;
        }
        node_wake();
        while (sd_event_run(node->loop, 0) > 0)
            continue;
    }
    node_commit(node);
    recorder_sync_disk(node->recorder);
    if (node_commit_error(node))
        errx(1, "cannot write the record: %s", node_commit_error(node));
}

/* Its summary is the last that the archiver makes of a segment. */
static void await_archiver(const struct record *record) {
    cleanup(segments_release) struct segments segments = {0};

    if (segments_list(record_directory(record), &segments) < 0 || segments.count < 2)
        return;
    cleanup(freep) char *summary = format(NODE_RECORD "/.%020" PRIu64 ".summary", segments.firsts[segments.count - 2]);
    for (uint64_t deadline = clock_boot() + 5 * MINUTE; access(summary, F_OK) < 0; usleep(2000))
        if (clock_boot() > deadline)
            errx(1, "the closed segments are not being archived");
}

static void check_record(const struct record *record, unsigned count) {
    cleanup(segments_release) struct segments segments = {0};
    unsigned decisions = 0;
    struct chain end;

    if (record_verify(NODE_RECORD, &end) < 0 || segments_list(record_directory(record), &segments) < 0)
        errx(1, "the record does not verify");
    for (size_t i = 0; i < segments.count; i++) {
        cleanup(lines_closep) struct lines *lines = NULL;
        struct line line;

        lines_open(record_directory(record), segments.firsts[i], &lines);
        while (lines && lines_next(lines, &line) > 0)
            decisions += prefilter_after(line, "\"type\":\"decision\"") && prefilter_after(line, "\"agent\":\"coder-");
    }
    if (decisions != count)
        errx(1, "%u events left %u decisions in %" PRIu64 " lines", count, decisions, end.seq);
}

static void measure(const struct load *load, unsigned count) {
    keep_to_one_core();
    if (load->denies_jit)
        node_deny_jit();
    struct node *node = node_start(load->agents);
    double wall = seconds(CLOCK_MONOTONIC), all = seconds(CLOCK_PROCESS_CPUTIME_ID),
           loop = seconds(CLOCK_THREAD_CPUTIME_ID);

    feed(node, load, count);
    loop = seconds(CLOCK_THREAD_CPUTIME_ID) - loop;
    await_archiver(recorder_record(node->recorder));
    all = seconds(CLOCK_PROCESS_CPUTIME_ID) - all;
    wall = seconds(CLOCK_MONOTONIC) - wall;
    check_record(recorder_record(node->recorder), count);
    printf("%-24s %12.0f %12.0f %18.0f\n", load->name, count / wall, count / all, count / loop);
}

int main(int argc, char **argv) {
    setlinebuf(stdout);
    printf("%-24s %12s %12s %18s\n", "records a second", "by the clock", "by CPU time", "the same, no gzip");
    for (const struct load *load = loads; load < loads + COUNT_OF(loads); load++) {
        int status;

        if (argc == 3 && !text_equal(argv[1], load->name))
            continue;
        if (argc == 3 || fork() == 0) {
            measure(load, argc == 3 ? strtoul(argv[2], NULL, 10) : EVENTS);
            return 0;
        }
        if (wait(&status) < 0 || status != 0)
            return 1;
    }
    if (argc == 3)
        errx(2, "no case is named '%s'", argv[1]);
    return 0;
}
