#include "record/print.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>

#include "base/clock.h"
#include "base/memory.h"
#include "record/scratch.h"

TestSuite(print, .init = scratch_enter, .fini = scratch_leave, .timeout = 120);

static int print_to_file(struct print_options options) {
    cleanup(fclosep) FILE *out = must(fopen("out", "we"));

    return record_print(SCRATCH, &options, out);
}

Test(print, json_is_the_stored_bytes) {
    cleanup(record_closep) struct record *record = scratch_open();

    record_set_segment_bytes(record, 1);
    for (int i = 0; i < 2; i++) {
        scratch_add(record, 3000); /* several reads long */
        cr_assert_eq(record_flush(record), 0);
    }
    scratch_await_removal(SEGMENT_1);
    cr_expect_eq(print_to_file((struct print_options){.json = true}), 0);
    shell("gzip -dcf " SCRATCH "/* | cmp - out");
}

Test(print, people_get_time_agent_and_description) {
    shell("mkdir " SCRATCH " && printf '%s\\n' '{\"type\":\"daemon\"}' '{\"time\":\"2026-03-01T09:30:00.123456Z\","
          "\"type\":\"ack\",\"workspace\":\"w\",\"agent\":\"a\\u001b\"}' > " SEGMENT_1);
    cr_expect_eq(print_to_file((struct print_options){.filter.agent = "a\x1b"}), 0);
    shell("grep -qx '2026-03-01T09:30:00Z  w/a\\\\x1b  *acknowledged incident' out && [ $(wc -l < out) = 1 ]");
}

Test(print, damage_is_named_and_passed_over) {
    cr_redirect_stderr();
    scratch_fill();
    shell("truncate -s 12 " SEGMENT_1 ".gz && (printf '%5000000s\\nx\\n' x; cat " SEGMENT_7 "; printf torn) > new && "
          "mv new " SEGMENT_7);
    cr_expect_eq(print_to_file((struct print_options){.json = true}), -EBADMSG);
    expect_logged(SEGMENT_7 ":2: the line is not a JSON object");
    shell("[ $(grep -c '^{.*}$' out)/$(grep -c '' out) = 6/6 ]");
}

static void *follow(void *out) {
    record_print(SCRATCH, &(struct print_options){.json = true, .follow = true}, out);
    return NULL;
}

static void expect_lines(FILE *in, int first, int last) {
    for (int seq = first; seq <= last; seq++) {
        cleanup(freep) char *start = format("{\"v\":1,\"seq\":%d,", seq);
        char line[512];

        cr_assert(fgets(line, sizeof(line), in) && strncmp(line, start, strlen(start)) == 0, "seq %d", seq);
    }
}

Test(print, following_survives_repair_and_rotation_and_ends_with_its_reader) {
    pthread_t thread;
    int ends[2];

    scratch_fill();
    shell("printf '{\"torn' >> " SEGMENT_7);
    signal(SIGPIPE, SIG_IGN);
    cr_assert_eq(pipe(ends), 0);
    FILE *in = must(fdopen(ends[0], "r"));
    cleanup(fclosep) FILE *out = must(fdopen(ends[1], "w"));
    cr_assert_eq(pthread_create(&thread, NULL, follow, out), 0);
    expect_lines(in, 1, 9);

    cleanup(record_closep) struct record *record = scratch_open();
    record_set_segment_bytes(record, 1000);
    for (int seq = 10; seq < 210; seq += 20) {
        for (int i = 0; i < 10; i++) {
            scratch_add(record, 2);
            cr_assert_eq(record_flush(record), 0);
        }
        expect_lines(in, seq, seq + 19);
    }
    fclose(in);
    pthread_join(thread, NULL);
}
