#include "record/scratch.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

static char directory[] = "/tmp/agentmon-record-XXXXXX";

void shell(const char *script) {
    cr_assert_eq(system(script), 0, "%s", script); /* NOLINT(cert-env33-c): the scripts are the tests' own */
}

void scratch_enter(void) {
    cr_assert(mkdtemp(directory) && chdir(directory) == 0);
}

void scratch_leave(void) {
    cleanup(freep) char *script = format("rm -rf %s", directory);

    shell(script);
}

struct record *scratch_open(void) {
    struct record *record = NULL;

    cr_assert_eq(record_open(SCRATCH, &record), 0);
    return record;
}

void scratch_add(struct record *record, int count) {
    cleanup(fields_release) struct fields fields = {0};

    fields_text(&fields, "text", "hello");
    for (int i = 0; i < count; i++)
        record_add(record, DAY, "note", &fields);
}

void scratch_await(const char *path) {
    for (uint64_t deadline = clock_boot() + 30 * SECOND; access(path, F_OK) < 0; usleep(1000))
        cr_assert_lt(clock_boot(), deadline, "%s is not there", path);
}

void scratch_await_removal(const char *path) {
    for (uint64_t deadline = clock_boot() + 30 * SECOND; access(path, F_OK) == 0; usleep(1000))
        cr_assert_lt(clock_boot(), deadline, "%s is still there", path);
}

void scratch_fill(void) {
    cleanup(record_closep) struct record *record = scratch_open();

    record_set_segment_bytes(record, 1);
    for (int i = 0; i < 3; i++) {
        scratch_add(record, 3);
        cr_assert_eq(record_flush(record), 0);
    }
    scratch_await(SUMMARY_4);
}

void expect_logged(const char *part) {
    char text[4096] = "";

    fputc('\n', stderr); /* so that the read cannot block */
    fflush(stderr);
    cr_assert_gt(read(fileno(cr_get_redirected_stderr()), text, sizeof(text) - 1), 0);
    cr_expect(strstr(text, part), "'%s' is not in: %s", part, text);
}
