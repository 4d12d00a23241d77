#include "record/retention.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/memory.h"
#include "record/reader.h"
#include "record/scratch.h"
#include "record/verify.h"

TestSuite(retention, .init = scratch_enter, .fini = scratch_leave);

/* What a daemon that starts at `uptime` would prune: the last line, or 0. */
static uint64_t due_at(struct retention_limits limits, struct uptime uptime) {
    cleanup(record_closep) struct record *record = scratch_open();
    cleanup(retention_release) struct retention retention;
    struct pruning pruning = {0};

    retention_init(&retention, record, uptime);
    cr_assert_geq(retention_review(&retention, limits, uptime, &pruning), 0);
    cr_expect_eq(retention_review(&retention, limits, uptime, &pruning), 0, "it is not given twice");
    return pruning.through;
}

static int note(struct record *record, const struct pruning *pruning) {
    cleanup(fields_release) struct fields fields = {0};
    struct entry entry = pruning_entry(pruning);

    entry_write(&entry, &fields);
    record_add(record, DAY, "prune", &fields);
    return record_flush(record) ?: record_sync(record);
}

static int verify(uint64_t expected_pruned) {
    struct verified verified = {.pruned = expected_pruned};
    int r = record_verify_against(SCRATCH, &(struct checkpoints){0}, &verified);

    cr_expect_eq(verified.pruned, expected_pruned);
    return r;
}

Test(retention, by_size_the_oldest_go_and_never_the_open_one) {
    const struct uptime uptime = {"a", DAY};

    scratch_fill();
    shell("truncate -s 1000 " SEGMENT_1 ".gz " SEGMENT_4 ".gz && [ $(wc -c < " SEGMENT_7 ") -gt 300 ]");
    cr_expect_eq(due_at((struct retention_limits){0}, uptime), 0);
    cr_expect_eq(due_at((struct retention_limits){.bytes = 2300}, uptime), 0);
    cr_expect_eq(due_at((struct retention_limits){.bytes = 2000}, uptime), 3);
    cr_expect_eq(due_at((struct retention_limits){.bytes = 8}, uptime), 6);
}

Test(retention, the_kept_lines_count_and_what_could_not_go_is_due_again) {
    const struct retention_limits limits = {.bytes = 2300};
    const struct uptime uptime = {"a", DAY};
    struct pruning pruning;

    scratch_fill();
    shell("truncate -s 1000 " SEGMENT_1 ".gz " SEGMENT_4 ".gz " SCRATCH "/00000000000000000000.jsonl");
    cleanup(record_closep) struct record *record = scratch_open();
    cleanup(retention_release) struct retention retention;
    retention_init(&retention, record, uptime);
    cr_assert_eq(retention_review(&retention, limits, uptime, &pruning), 1);
    retention_shorten(&retention, limits, 0, &pruning);
    cr_expect_eq(pruning.segments, 0);
    cr_assert_eq(retention_review(&retention, limits, uptime, &pruning), 1);
    cr_expect(pruning.after == 0 && pruning.through == 3);
}

static bool disk_is_full;

int fallocate(int fd, int mode, off_t offset, off_t len) {
    if (!disk_is_full)
        return syscall(SYS_fallocate, fd, mode, offset, len);
    errno = ENOSPC;
    return -1;
}

Test(retention, a_segment_that_cannot_be_closed_has_room_made_for_it_but_not_at_any_price) {
    const struct retention_limits limits = {.bytes = 1000000};
    const struct uptime uptime = {"a", DAY};
    struct pruning pruning;

    scratch_fill();
    shell("truncate -s 600000 " SEGMENT_1 ".gz && truncate -s 300000 " SEGMENT_4 ".gz");
    cleanup(record_closep) struct record *record = scratch_open();
    cleanup(retention_release) struct retention retention;
    retention_init(&retention, record, uptime);
    cr_assert_eq(record_reserve(record, 1 << 20), 0);
    cr_expect_eq(retention_review(&retention, limits, uptime, &pruning), 0);

    disk_is_full = true;
    record_end_segment(record);
    cr_assert_eq(record_flush(record), 0);
    cr_assert_eq(retention_review(&retention, limits, uptime, &pruning), 1);
    cr_expect_eq(pruning.through, 3);
    cr_expect_eq(retention_review(&retention, limits, uptime, &pruning), 0, "half of the limit stays");

    scratch_add(record, 2000);
    cr_assert_eq(record_flush(record), 0);
    cr_assert_eq(retention_review(&retention, limits, uptime, &pruning), 1, "the open segment counts in full");
    cr_expect_eq(pruning.through, 6);

    disk_is_full = false;
    cr_assert_eq(record_flush(record), 0);
    cr_expect(record_open_segment(record) > 7 && record_rotation_needs(record) == 0);
}

Test(retention, age_is_time_that_was_seen_to_pass) {
    const struct retention_limits limits = {.age = 100 * DAY};

    scratch_fill(); /* its lines are from 1970 */
    shell("touch -d @1000 " SCRATCH "/*");
    cr_expect_eq(due_at((struct retention_limits){0}, (struct uptime){"a", 500 * DAY}), 0);
    cr_expect_eq(due_at((struct retention_limits){0}, (struct uptime){"a", 560 * DAY}), 0);
    cr_expect_eq(due_at(limits, (struct uptime){"b", 900 * DAY}), 0, "another boot adds nothing");
    cr_expect_eq(due_at(limits, (struct uptime){"b", 940 * DAY - 1}), 0);
    cr_expect_eq(due_at(limits, (struct uptime){"b", 940 * DAY}), 6, "segment 7 was ended only 40 days ago");
    cr_expect_eq(due_at(limits, (struct uptime){"b", 1000 * DAY}), 6);
    cr_expect_eq(due_at(limits, (struct uptime){"b", 1040 * DAY}), 9);
    shell("echo garbage > " SCRATCH "/.ages");
    cr_expect_eq(due_at(limits, (struct uptime){"b", 2000 * DAY}), 0);
}

Test(retention, version_1_of_the_ages_is_read) {
    scratch_fill();
    shell("printf %s '{\"boot\":\"a\",\"countedAt\":5,\"segments\":[{\"first\":4,\"age\":90},{\"first\":7,\"age\":80}],"
          "\"v\":1}' > " SCRATCH "/.ages");
    cr_expect_eq(due_at((struct retention_limits){.age = 100}, (struct uptime){"a", 15}), 3);
}

Test(retention, a_pruned_chain_verifies_at_each_step_and_a_cut_one_does_not) {
    cr_redirect_stderr();
    scratch_fill();
    cleanup(record_closep) struct record *record = scratch_open();

    cr_assert_eq(note(record, &(struct pruning){.through = 3}), 0);
    cr_expect_eq(verify(0), 0);
    record_prune(record, 3);
    scratch_await_removal(SEGMENT_1 ".gz");
    cr_expect_eq(verify(3), 0);
    shell("[ ! -e " SUMMARY_1 " ] && gzip -d " SEGMENT_4 ".gz && sed -i 1d " SEGMENT_4);
    cr_expect_eq(verify(3), -EBADMSG);
    expect_logged("seq is 5 where 4 is due");
    shell("rm " SEGMENT_4);
    cr_expect_eq(verify(6), -EBADMSG);
    expect_logged("seq is 7 where 4 is due: lines are missing that were not pruned");
}

Test(retention, a_prune_line_excuses_no_hole) {
    cr_redirect_stderr();
    scratch_fill();
    cleanup(record_closep) struct record *record = scratch_open();

    cr_assert_eq(note(record, &(struct pruning){.through = 6}), 0);
    shell("rm " SEGMENT_4 ".gz");
    cr_expect_eq(verify(0), -EBADMSG);
}

Test(retention, a_reader_that_is_overtaken_goes_on_at_the_oldest) {
    cleanup(reader_closep) struct reader *reader = NULL;
    struct line line;

    scratch_fill();
    cr_assert(reader_open(SCRATCH, (struct filter){0}, &reader) == 0 && reader_next(reader, &line) == 1);
    shell("rm " SEGMENT_1 ".gz " SEGMENT_4 ".gz");
    for (int i = 0; i < 3; i++)
        cr_assert_eq(reader_next(reader, &line), 1);
    cr_expect(reader_position(reader)->first == 7 && reader_in_oldest(reader));
}

/* Reports each pruning to `report`, until it is killed. */
static void prune_until_killed(int report) {
    struct retention retention;
    struct pruning pruning;
    struct record *record;

    if (record_open(SCRATCH, &record) < 0)
        _exit(1);
    retention_init(&retention, record, (struct uptime){"a", 1});
    for (;;) {
        for (int i = 0; i < 4; i++) {
            scratch_add(record, 10);
            record_flush(record);
        }
        if (retention_review(&retention, (struct retention_limits){.bytes = 8000}, (struct uptime){"a", 1}, &pruning) <=
            0)
            continue;
        if (note(record, &pruning) < 0 || write(report, "", 1) < 0)
            _exit(1);
        record_prune(record, pruning.through);
    }
}

Test(retention, a_kill_at_any_moment_leaves_a_record_that_verifies, .timeout = 120) {
    struct verified verified;
    unsigned seed = 1;

    for (int round = 0; round < 25; round++) {
        int reports[2];

        cr_assert_eq(pipe(reports), 0);
        pid_t writer = fork();
        cr_assert_geq(writer, 0);
        if (writer == 0)
            prune_until_killed(reports[1]);
        close(reports[1]);
        for (int i = 0; i < 2; i++)
            cr_assert_eq(read(reports[0], &(char){0}, 1), 1);
        usleep(rand_r(&seed) % 3000);
        kill(writer, SIGKILL);
        waitpid(writer, NULL, 0);
        close(reports[0]);

        record_close(scratch_open());
        cr_assert_eq(record_verify_against(SCRATCH, &(struct checkpoints){0}, &verified), 0);
    }
    cr_expect_gt(verified.pruned, 0);
}
