#include "record/writer.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/memory.h"
#include "base/space.h"
#include "record/chain.h"
#include "record/scratch.h"
#include "record/tail.h"

TestSuite(writer, .init = scratch_enter, .fini = scratch_leave);

/* Checks every number and link with coreutils alone. */
static void expect_chain(int count) {
    cleanup(freep) char *script = format("gzip -dcf " SCRATCH "/* > all && [ $(wc -l < all) = %d ] && "
                                         "prev=$(printf %%064d 0) && for n in $(seq %d); do "
                                         "  sed -n ${n}p all | grep -q '^{.v.:1,.seq.:'$n',.*prev.:.'$prev || exit 1; "
                                         "  prev=$(sed -n ${n}p all | sha256sum | cut -c-64); "
                                         "done",
                                         count, count);

    shell(script);
}

static void reopen_and_add(uint64_t expected_seq, size_t expected_repair) {
    cleanup(record_closep) struct record *record = scratch_open();

    cr_expect_eq(record_last_seq(record), expected_seq);
    cr_expect_eq(record_repaired_bytes(record), expected_repair);
    scratch_add(record, 1);
}

Test(writer, the_first_line_and_the_modes) {
    umask(0077);
    cleanup(record_closep) struct record *record = scratch_open();

    scratch_add(record, 1);
    cr_expect_eq(record_last_seq(record), 0);
    cr_assert_eq(record_flush(record), 0);
    cr_expect_eq(record_sync(record), 0);
    cr_expect_eq(record_last_seq(record), 1);
    shell("printf '{\"v\":1,\"seq\":1,\"time\":\"1970-01-02T00:00:00.000000Z\",\"prev\":\"%064d\","
          "\"type\":\"note\",\"text\":\"hello\"}\\n' 0 | cmp - " SEGMENT_1);
    shell("[ $(stat -c %a " SCRATCH ")/$(stat -c %a " SEGMENT_1 ") = 750/640 ]");
}

Test(writer, the_chain_crosses_segments_and_restarts) {
    scratch_fill();
    shell("gzip -t " SEGMENT_1 ".gz " SEGMENT_4 ".gz && [ $(ls -A " SCRATCH " | wc -l) = 5 ]");
    reopen_and_add(9, 0);
    shell("gzip " SEGMENT_7);
    reopen_and_add(10, 0);
    expect_chain(11);
}

Test(writer, a_torn_line_is_cut) {
    scratch_fill();
    shell("printf '{\"v\":' >> " SEGMENT_7);
    reopen_and_add(9, 5);
    shell("head -c 9000000 /dev/zero >> " SEGMENT_7);
    reopen_and_add(10, 9000000);
    expect_chain(11);
}

Test(writer, a_last_segment_without_a_whole_line) {
    scratch_fill();
    shell("truncate -s 20 " SEGMENT_7);
    reopen_and_add(6, 20);
    expect_chain(7);
}

Test(writer, compression_that_a_crash_interrupted_is_done_again) {
    scratch_fill();
    shell("gzip -dk " SEGMENT_4 ".gz && gzip -d " SEGMENT_1 ".gz && seq 9999 > " SCRATCH "/.compressing");
    shell("touch -d @1000 " SEGMENT_1);
    struct record *record = scratch_open();

    scratch_await_removal(SEGMENT_4);
    record_close(record);
    shell("[ $(ls -A " SCRATCH " | wc -l) = 5 ] && [ $(stat -c %Y " SEGMENT_1 ".gz) = 1000 ]");
    expect_chain(9);
}

Test(writer, a_failed_flush_loses_and_doubles_nothing) {
    cleanup(record_closep) struct record *record = scratch_open();
    struct rlimit before;

    scratch_add(record, 2);
    cr_assert_eq(record_flush(record), 0);
    scratch_add(record, 10);
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 1000, .rlim_max = before.rlim_max});
    int r = record_flush(record);
    setrlimit(RLIMIT_FSIZE, &before);

    cr_expect_eq(r, -EFBIG);
    cr_expect_eq(record_last_seq(record), 2);
    expect_chain(2);
    scratch_add(record, 1);
    cr_assert_eq(record_flush(record), 0);
    expect_chain(13);
}

Test(writer, the_reserve_outlasts_lines_segments_and_restarts) {
    struct record *record = scratch_open();

    cr_assert_eq(record_reserve(record, 1 << 20), 0);
    record_set_segment_bytes(record, 100000);
    for (int i = 0; i < 3; i++) {
        scratch_add(record, 400);
        cr_assert_eq(record_flush(record), 0);
        cr_expect_eq(record_reserve_left(record), 1 << 20);
    }
    cr_expect(record_open_segment(record) > 1 && !record_room(record).is_on_reserve);
    record_close(record);
    record_close(scratch_open());
    shell("[ $(du -k " SCRATCH "/*801.jsonl | cut -f1) -gt 1024 ] && [ $(gzip -dcf " SCRATCH
          "/*801.* | wc -l) = 400 ]");
}

Test(writer, a_closed_segment_gives_its_reserve_back_at_once) {
    cleanup(record_closep) struct record *record = scratch_open();
    cleanup(closep) int first = open(SEGMENT_1, O_RDONLY | O_CLOEXEC);

    cr_assert_eq(record_reserve(record, 1 << 20), 0);
    scratch_add(record, 3);
    cr_assert_eq(record_flush(record), 0);
    cr_expect_geq(space_held(first), 1 << 20);
    record_end_segment(record);
    cr_assert_eq(record_flush(record), 0);
    cr_expect_lt(space_held(first), 64 << 10);
    cr_expect_eq(record_reserve_left(record), 1 << 20);
}

static off_t disk_keeps = -1;

/* As Linux on a bad disk: the failure is told once, and what was to be written is gone when the cache lets go of it. */
int fdatasync(int fd) { /* NOLINT(readability-inconsistent-declaration-parameter-name) */
    if (disk_keeps < 0)
        return (int)syscall(SYS_fdatasync, fd);
    off_t size = lseek(fd, 0, SEEK_END);
    cr_assert(ftruncate(fd, disk_keeps) == 0 && ftruncate(fd, size) == 0);
    errno = EIO;
    return -1;
}

Test(writer, lines_whose_sync_failed_are_written_again) {
    cleanup(record_closep) struct record *record = scratch_open();
    struct stat status;

    scratch_add(record, 2);
    cr_assert(record_flush(record) == 0 && record_sync(record) == 0 && stat(SEGMENT_1, &status) == 0);
    disk_keeps = status.st_size;
    scratch_add(record, 3);
    cr_assert_eq(record_flush(record), 0);
    cr_expect_eq(record_sync(record), -EIO);
    cr_expect_eq(record_flush(record), -EIO, "even with nothing to write");
    scratch_add(record, 1);
    cr_expect_eq(record_flush(record), -EIO);
    cr_expect_eq(record_checkpoint(record).seq, 2);

    disk_keeps = -1;
    cr_assert(record_flush(record) == 0 && record_sync(record) == 0);
    cr_expect_eq(record_checkpoint(record).seq, 6);
    expect_chain(6);
}

Test(writer, damage_stays_and_the_record_goes_on) {
    cr_redirect_stderr();
    scratch_fill();
    shell("echo garbage >> " SEGMENT_7 " && cp " SEGMENT_7 " before");
    reopen_and_add(10, 0);
    shell("gzip -dcf " SEGMENT_7
          "* | head -4 | cmp - before && grep -q $(echo garbage | sha256sum | cut -c-64) " SCRATCH "/*11.jsonl");
    expect_logged("07.jsonl is damaged");
}

Test(writer, no_number_is_used_twice_after_damage) {
    cr_redirect_stderr();
    scratch_fill();
    shell("sed -i 2d " SEGMENT_7);
    reopen_and_add(9, 0);
    shell("gzip " SCRATCH "/*10.jsonl && truncate -s 15 " SCRATCH "/*10.jsonl.gz");
    reopen_and_add(10, 0);
}

Test(writer, a_segment_replaced_under_the_writer) {
    cleanup(record_closep) struct record *record = scratch_open();

    scratch_add(record, 3);
    cr_assert_eq(record_flush(record), 0);
    shell("sed -i '' " SEGMENT_1);
    scratch_add(record, 1);
    cr_assert_eq(record_flush(record), 0);
    scratch_await_removal(SEGMENT_1);
    expect_chain(4);
}

Test(writer, a_segment_that_is_taken_away_comes_back_whole) {
    static const char *const mishaps[] = {("rm " SEGMENT_1), ("mv " SEGMENT_1 " rotated && : > " SEGMENT_1),
                                          ("rm -r " SCRATCH)};
    cleanup(record_closep) struct record *record = scratch_open();

    for (size_t i = 0; i < COUNT_OF(mishaps); i++) {
        scratch_add(record, 1);
        cr_assert_eq(record_flush(record), 0);
        shell(mishaps[i]);
        cr_expect_eq(record_mend(record), RECORD_RESTORED, "%s", mishaps[i]);
        cr_expect_eq(record_mend(record), RECORD_INTACT);
    }
    expect_chain(COUNT_OF(mishaps));
}

Test(writer, after_a_cut_it_goes_on_in_a_new_segment) {
    cleanup(record_closep) struct record *record = scratch_open();

    scratch_add(record, 3);
    cr_assert_eq(record_flush(record), 0);
    shell(": > " SEGMENT_1);
    scratch_add(record, 1);
    cr_assert_eq(record_flush(record), 0);
    cr_expect_eq(record_mend(record), RECORD_BROKEN);
    shell("grep -q '^{.v.:1,.seq.:4,' " SEGMENT_4);
}

Test(writer, no_line_is_too_long_to_read_back) {
    cleanup(record_closep) struct record *record = scratch_open();
    cleanup(freep) char *value = format("%*s", MAX_LINE_BYTES, "");
    cleanup(fields_release) struct fields fields = {0};

    fields_text(&fields, "k", value);
    record_add(record, 0, "note", &fields);
    cr_assert_eq(record_flush(record), 0);
    shell("grep -q '\"type\":\"note\",\"oversize\":4194311}$' " SEGMENT_1);
}

Test(writer, what_cannot_be_opened) {
    struct record *record = NULL;

    cr_expect_eq(record_open("missing/record", &record), -ENOENT);
    shell("mkdir " SCRATCH " && echo '{\"v\":2,\"seq\":1}' > " SEGMENT_1);
    cr_expect_eq(record_open(SCRATCH, &record), -EPROTONOSUPPORT);
    cr_expect_null(record);
    cr_expect(tail_is_newer(SCRATCH));
    shell("echo '{\"v\":1,\"seq\":1}' > " SEGMENT_1);
    cr_expect_not(tail_is_newer(SCRATCH));
}

Test(writer, the_checkpoint_is_of_what_has_been_synced) {
    cleanup(record_closep) struct record *record = scratch_open();

    scratch_add(record, 2);
    cr_assert_eq(record_flush(record), 0);
    cr_expect_eq(record_checkpoint(record).seq, 0);
    cr_assert_eq(record_sync(record), 0);
    scratch_add(record, 1);
    struct chain checkpoint = record_checkpoint(record);
    cleanup(freep) char *script = format("sed -n 2p " SEGMENT_1 " | sha256sum | grep -q '^%s '", checkpoint.hash);
    cr_expect_eq(checkpoint.seq, 2);
    shell(script);
}
