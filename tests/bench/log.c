/*
 * How fast `log` searches and verifies 10 million lines. They cover ten days: ten agents run all along and write half
 * of them, and a thousand short jobs write the rest. The record takes about 1 GB under $TMPDIR, and is removed.
 */

#include <err.h>
#include <ftw.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "../unit/record/verify_all.h"
#include "base/clock.h"
#include "base/memory.h"
#include "record/print.h"
#include "record/writer.h"

#define LINES 10000000
#define JOBS 1000
#define BATCH 1000
#define START (20000 * DAY)
#define END (START + 10 * DAY)

static char *directory;

static void add_decision(struct record *record, uint64_t number, struct fields *fields) {
    char name[32], target[32];

    if (number % 2)
        snprintf(name, sizeof(name), "job-%04" PRIu64, number / (LINES / JOBS));
    else
        snprintf(name, sizeof(name), "service-%" PRIu64, number / 2 % 10);
    snprintf(target, sizeof(target), "203.0.113.%" PRIu64 ":443", number * 31 % 251);
    fields_reset(fields);
    fields_text(fields, "node", "n1");
    fields_text(fields, "workspace", "team-a");
    fields_text(fields, "workload", name);
    fields_text(fields, "agent", name);
    fields_text(fields, "policy", "coding-agent");
    fields_text(fields, "tier", "live");
    fields_text(fields, "action", "connect");
    fields_text(fields, "target", target);
    fields_text(fields, "verdict", "allow");
    fields_text(fields, "reason", "listed");
    fields_text(fields, "allowedAt", "leashed");
    fields_number(fields, "count", 1);
    fields_number(fields, "pid", 4000 + number % 997);
    fields_text(fields, "program", "/usr/bin/curl");
    record_add(record, START + number * ((END - START) / LINES), "decision", fields);
}

static void write_record(void) {
    cleanup(record_closep) struct record *record = NULL;
    cleanup(fields_release) struct fields fields = {0};
    cleanup(freep) char *last_summary = NULL;

    int r = record_open(directory, &record);
    for (uint64_t number = 0; r >= 0 && number < LINES; number++) {
        uint64_t open = record_open_segment(record);

        add_decision(record, number, &fields);
        r = (number + 1) % BATCH ? 0 : record_flush(record);
        if (record_open_segment(record) != open)
            free(take_value(last_summary, format("%s/.%020" PRIu64 ".summary", directory, open)));
    }
    if (r < 0 || !last_summary)
        errx(1, "cannot write in %s: %s", directory, strerror(-r));
    while (access(last_summary, F_OK) < 0)
        sleep(1);
}

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Processor time, since a busy machine changes it least. */
static void search(const char *label, struct filter filter) {
    cleanup(fclosep) FILE *out = must(fopen("/dev/null", "we"));
    double start = cpu_seconds();

    if (record_print(directory, &(struct print_options){.filter = filter, .json = true}, out) < 0)
        exit(1);
    printf("%-52s %6.2f s\n", label, cpu_seconds() - start);
}

static int remove_summary(const char *path, const struct stat *info, int type, struct FTW *position) {
    (void)info, (void)type;
    return strstr(path + position->base, ".summary") ? remove(path) : 0;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *position) {
    (void)info, (void)type, (void)position;
    return remove(path);
}

static void remove_record(void) {
    nftw(directory, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}

int main(void) {
    struct chain end;

    directory = format("%s/agentmon-bench-XXXXXX", getenv("TMPDIR") ?: "/var/tmp");
    if (!mkdtemp(directory) || atexit(remove_record) != 0)
        err(1, "%s", directory);
    setlinebuf(stdout);
    write_record();
    printf("%-52s %6.2f s\n", "writing, gzipping and summarizing 10 million lines", cpu_seconds());
    search("log --since 10m (7,000 lines)", (struct filter){.since = END - 10 * MINUTE});
    search("log --agent JOB (5,000 lines)", (struct filter){.agent = "job-0500"});
    search("log --agent SERVICE --since 1h (2,000 lines)", (struct filter){.agent = "service-3", .since = END - HOUR});
    search("log --agent SERVICE (500,000 lines)", (struct filter){.agent = "service-3"});
    nftw(directory, remove_summary, 2, FTW_PHYS);
    search("log --since 10m, with no summaries", (struct filter){.since = END - 10 * MINUTE});

    double start = cpu_seconds();
    if (record_verify(directory, &end) < 0)
        return 1;
    printf("%-52s %6.2f s\n", "log verify", cpu_seconds() - start);
    return 0;
}
