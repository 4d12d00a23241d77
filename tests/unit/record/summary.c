#include "record/summary.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/memory.h"
#include "record/print.h"
#include "record/scratch.h"

TestSuite(summary, .init = scratch_enter, .fini = scratch_leave);

static bool rules_out(uint64_t first, struct filter filter) {
    cleanup(closep) int fd = open(SCRATCH, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return summary_rules_out(fd, first, &filter);
}

static void reopen_until(const char *summary) {
    struct record *record = scratch_open();

    scratch_await(summary);
    record_close(record);
}

static char *printed(struct filter filter, int expected) {
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    cr_expect_eq(record_print(SCRATCH, &(struct print_options){.filter = filter, .json = true}, out), expected);
    fclose(out);
    return text;
}

/* With no summary and no prefilter. */
static char *kept_of(const char *all, struct filter filter) {
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    for (const char *end; (end = strchr(all, '\n')); all = end + 1) {
        scoped_entry entry = entry_of(must(json_parse_object(all, end - all)));

        if (filter_keeps(&filter, &entry))
            fwrite(all, 1, end + 1 - all, out);
    }
    fclose(out);
    return text;
}

static const char *const names[] = {"ann",     "ann-2",  "bob",      "w/bob",
                                    "q\"uote", "back\\", "\xc3\xa9", "\",\"agent\":\"ann"};

static void add_random_line(struct record *record, unsigned *seed) {
    cleanup(fields_release) struct fields fields = {0};
    const char *some[] = {names[rand_r(seed) % COUNT_OF(names)], names[rand_r(seed) % COUNT_OF(names)]};
    static const char *const keys[] = {"agent", "workload", "target"};

    fields_text(&fields, "workspace", rand_r(seed) % 2 ? "w" : "x");
    if (rand_r(seed) % 4)
        fields_text(&fields, keys[rand_r(seed) % COUNT_OF(keys)], some[0]);
    else
        fields_texts(&fields, "agents", some, rand_r(seed) % 3);
    fields_text(&fields, "verdict", rand_r(seed) % 2 ? "deny" : "allow");
    record_add(record, (1 + rand_r(seed) % 9) * DAY, "decision", &fields); /* the clock steps both ways */
}

Test(summary, a_search_finds_what_a_full_reading_finds) {
    cleanup(record_closep) struct record *record = scratch_open();
    unsigned seed = 1, passed_by = 0;

    record_set_segment_bytes(record, 1);
    for (int line = 1; line <= 90; line++) {
        add_random_line(record, &seed);
        cr_assert(line % 3 || record_flush(record) == 0);
    }
    scratch_await(SCRATCH "/.00000000000000000085.summary");
    cleanup(freep) char *all = printed((struct filter){0}, 0);
    for (int round = 0; round < 60; round++) {
        struct filter filter = {.agent = round % 3 ? names[round % COUNT_OF(names)] : NULL,
                                .denied = round % 5 == 0,
                                .since = rand_r(&seed) % 10 * DAY};
        cleanup(freep) char *found = printed(filter, 0), *expected = kept_of(all, filter);

        cr_assert_str_eq(found, expected, "round %d", round);
        passed_by += rules_out(1 + 3 * (round % 29), filter);
    }
    cr_expect_gt(passed_by, 10);
}

Test(summary, a_segment_that_is_ruled_out_is_not_read) {
    cr_redirect_stderr();
    scratch_fill();
    shell("printf garbage | dd conv=notrunc bs=1 seek=20 status=none of=" SEGMENT_1 ".gz");
    free(printed((struct filter){.since = DAY + MICROSECOND}, 0));
    free(printed((struct filter){.agent = "ann"}, 0));
    free(printed((struct filter){.since = DAY}, -EBADMSG));
}

Test(summary, file_times_do_not_count) {
    scratch_fill();
    shell("touch -d @1000 " SCRATCH "/*");
    cleanup(freep) char *all = printed((struct filter){0}, 0), *found = printed((struct filter){.since = DAY}, 0);
    cr_expect_str_eq(found, all);
}

Test(summary, one_that_does_not_fit_is_ignored_and_made_again) {
    static const char *const damages[] = {
        "rm " SUMMARY_1,
        "truncate -s -1 " SUMMARY_1,
        "sed -i 's/\"v\":1/\"v\":2/' " SUMMARY_1,
        "cp " SUMMARY_4 " " SUMMARY_1,
        "gzip -dk " SEGMENT_1 ".gz",
    };
    const struct filter filter = {.agent = "ann"};

    scratch_fill();
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        shell(damages[i]);
        cr_expect_not(rules_out(1, filter), "%s", damages[i]);
        shell("rm " SUMMARY_4);
        reopen_until(SUMMARY_4);
        cr_expect(rules_out(1, filter), "%s", damages[i]);
    }
}

Test(summary, damage_is_never_passed_by) {
    cr_redirect_stderr();
    scratch_fill();
    shell("echo garbage | gzip >> " SEGMENT_1 ".gz && rm " SUMMARY_1);
    reopen_until(SUMMARY_1);
    free(printed((struct filter){.agent = "ann", .since = 2 * DAY}, -EBADMSG));
}

Test(summary, version_1_is_read) {
    shell("mkdir " SCRATCH " && printf 12345678 > " SEGMENT_1 ".gz && printf %s '{\"segment\":\"8-3132333435363738\","
          "\"latest\":\"1970-01-02T00:00:00.000000Z\",\"names\":{\"ann\":null},\"v\":1}' > " SUMMARY_1);
    cr_expect_not(rules_out(1, (struct filter){.agent = "w/ann", .since = DAY}));
    cr_expect(rules_out(1, (struct filter){.agent = "an"}));
    cr_expect(rules_out(1, (struct filter){.since = DAY + MICROSECOND}));
}
