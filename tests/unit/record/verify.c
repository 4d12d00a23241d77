#include "record/verify_all.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "record/scratch.h"

TestSuite(verify, .init = scratch_enter, .fini = scratch_leave);

static uint64_t verified_lines(void) {
    struct chain end;

    cr_assert_eq(record_verify(SCRATCH, &end), 0);
    return end.seq;
}

Test(verify, a_whole_record_passes_in_any_mix_of_forms) {
    struct chain end;

    scratch_fill();
    shell("gzip -dk " SEGMENT_1 ".gz && cd " SCRATCH " && touch README 1.jsonl 00000000000000000010.jsonl");
    cr_assert_eq(record_verify(SCRATCH, &end), 0);
    cr_expect_eq(end.seq, 9);

    cleanup(freep) char *script = format("tail -1 " SEGMENT_7 " | sha256sum | grep -q %s", end.hash);
    shell(script);
}

Test(verify, the_first_bad_line_is_named) {
    static const struct {
        const char *damage, *message;
    } cases[] = {
        {"sed -i 2s/hello/hullo/ " SEGMENT_7, SEGMENT_7 ":2: the line's hash is not the prev of the next"},
        {"gzip -d " SEGMENT_4 ".gz && sed -i 3s/hello/hullo/ " SEGMENT_4, SEGMENT_4 ":3: the line's hash"},
        {"gzip -d " SEGMENT_1 ".gz && sed -i 1s/0000000000/1000000000/ " SEGMENT_1, SEGMENT_1 ":1: the first"},
        {"sed -i 2d " SEGMENT_7, SEGMENT_7 ":2: seq is 9 where 8 is due"},
        {"sed -i 1p " SEGMENT_7, SEGMENT_7 ":2: seq is 7 where 8 is due"},
        {"rm " SEGMENT_1 ".gz", SEGMENT_4 ".gz:1: seq is 4 where 1 is due"},
        {"rm " SEGMENT_4 ".gz", SEGMENT_7 ":1: seq is 7 where 4 is due"},
        {"rm " SEGMENT_4 ".gz && : > " SEGMENT_7, SEGMENT_7 ": the file's name"},
        {"mv " SEGMENT_7 " " SCRATCH "/00000000000000000008.jsonl", "08.jsonl:1: the file's name"},
        {"truncate -s -1 " SEGMENT_7, SEGMENT_7 ":3: the last line is cut short"},
        {"gzip -d " SEGMENT_4 ".gz && printf x >> " SEGMENT_4, SEGMENT_4 ":4: the line is cut short"},
        {"truncate -s -4 " SEGMENT_4 ".gz", SEGMENT_4 ".gz:4: the gzip data"},
        {"sed -i 's/$/\\r/' " SEGMENT_7, SEGMENT_7 ":1: the line ends in CRLF"},
        {"sed -i '1s/^/\\xef\\xbb\\xbf/' " SEGMENT_7, SEGMENT_7 ":1: the line begins with a byte order mark"},
        {"echo >> " SEGMENT_7, SEGMENT_7 ":4: the line is blank"},
        {"echo '[1]' >> " SEGMENT_7, SEGMENT_7 ":4: the line is not a JSON object"},
        {"echo '{\"v\":1,\"seq\":10}' >> " SEGMENT_7, SEGMENT_7 ":4: the line lacks"},
        {"echo '{\"v\":2}' >> " SEGMENT_7, SEGMENT_7 ":4: the line is in a newer format"},
        {"printf '%4194304s\\n' x >> " SEGMENT_7, SEGMENT_7 ":4: the line is longer than 4 MiB"},
        {"rm " SEGMENT_7 " && mkfifo " SEGMENT_7, SEGMENT_7 ": not a regular file"},
    };
    struct chain end;

    cr_redirect_stderr();
    scratch_fill();
    shell("mv " SCRATCH " whole");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *script = format("rm -rf " SCRATCH " && cp -r whole " SCRATCH " && %s", cases[i].damage);

        shell(script);
        cr_expect_eq(record_verify(SCRATCH, &end), -EBADMSG, "%s", cases[i].damage);
        expect_logged(cases[i].message);
    }
}

Test(verify, nothing_is_not_a_record) {
    struct chain end;

    cr_redirect_stderr();
    cr_expect_eq(record_verify(SCRATCH, &end), -ENOENT);
    cr_expect_eq(record_verify(".", &end), -ENODATA);
    record_close(scratch_open());
    cr_expect_eq(record_verify(SCRATCH, &end), -ENODATA);
}

/* Reports each flushed seq to `report`, until it is killed. */
static void write_until_killed(int report) {
    struct record *record;

    if (record_open(SCRATCH, &record) < 0)
        _exit(1);
    record_set_segment_bytes(record, 20000);
    for (;;) {
        scratch_add(record, 40);
        uint64_t seq = record_flush(record) < 0 ? 0 : record_last_seq(record);
        if (seq == 0 || write(report, &seq, sizeof(seq)) < 0)
            _exit(1);
    }
}

Test(verify, a_kill_at_any_moment_loses_no_flushed_line) {
    unsigned seed = 1;

    for (int round = 0; round < 20; round++) {
        uint64_t flushed = 0;
        int reports[2];

        cr_assert_eq(pipe(reports), 0);
        pid_t writer = fork();
        cr_assert_geq(writer, 0);
        if (writer == 0)
            write_until_killed(reports[1]);
        close(reports[1]);
        cr_assert_gt(read(reports[0], &flushed, sizeof(flushed)), 0);
        usleep(rand_r(&seed) % 5000);
        kill(writer, SIGKILL);
        waitpid(writer, NULL, 0);
        while (read(reports[0], &flushed, sizeof(flushed)) > 0)
            continue;
        close(reports[0]);

        record_close(scratch_open());
        cr_assert_geq(verified_lines(), flushed);
    }
}
