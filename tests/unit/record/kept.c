#include "record/kept.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/memory.h"
#include "record/prefilter.h"
#include "record/reader.h"
#include "record/retention.h"
#include "record/scratch.h"
#include "record/verify_all.h"
#include "report/bundle.h"

#define KEPT_FILE SCRATCH "/00000000000000000000.jsonl"
#define AMPLE (1 << 20)

static struct record *record;
static uint64_t second_opening; /* of another incident of coder, if it has one */
static const struct chain *last_kept;

static void begin(void) {
    scratch_enter();
    record = scratch_open();
    record_set_segment_bytes(record, 1);
}

static void end(void) {
    record_close(record);
    scratch_leave();
}

TestSuite(kept, .init = begin, .fini = end);

static void add(const char *type, const char *agent, uint64_t time, bool is_signal) {
    cleanup(fields_release) struct fields fields = {0};

    fields_text(&fields, "workspace", "team");
    fields_text(&fields, strcmp(type, "incident") ? "agent" : "id", agent);
    fields_text(&fields, "target", "\"agent\":\"coder\",\"signal\":true");
    if (is_signal)
        fields_append(&fields, ",\"signal\":true", strlen(",\"signal\":true"));
    record_add(record, time, type, &fields);
}

static void flood(const char *agent, int count, uint64_t from) {
    for (int i = 0; i < count; i++)
        add("decision", agent, from + i * MILLISECOND, false);
}

/* Returns the last line of the segment. */
static uint64_t close_segment(void) {
    cr_assert_eq(record_flush(record), 0);
    record_end_segment(record);
    cr_assert_eq(record_flush(record), 0);
    return record_last_seq(record);
}

/* Incident 7, of coder and noisy, opened at DAY. */
static struct keeping *keep(uint64_t after, uint64_t through, uint64_t room, bool is_open) {
    struct line_selection *selection = selection_new(room);
    struct keeping *keeping = NULL;

    if (is_open) {
        selection_want_incident(selection, "team", "7", DAY);
        selection_want_agent(selection, "team", "coder", DAY);
        selection_want_agent(selection, "team", "noisy", DAY);
    }
    if (second_opening)
        selection_want_agent(selection, "team", "coder", second_opening);
    cr_assert_eq(keeping_start(record_directory(record), after, through, last_kept, selection, &keeping), 0);
    while (!keeping_result(keeping))
        usleep(1000);
    return keeping;
}

static int verify(void) {
    return record_verify(SCRATCH, &(struct chain){0});
}

static void await_pruning(uint64_t through) {
    cleanup(segments_release) struct segments segments = {0};

    record_prune(record, through);
    while (segments_list(record_directory(record), &segments) == 0 && segments.firsts[0] <= through)
        usleep(1000);
}

/* The numbers of the lines that a reader is given, up to `last`. */
static char *read_up_to(uint64_t last) {
    cleanup(reader_closep) struct reader *reader = NULL;
    char *seqs = text_copy("");
    struct line line;

    cr_assert_eq(reader_open(SCRATCH, (struct filter){0}, &reader), 0);
    while (reader_next(reader, &line) > 0 && prefilter_seq(line) <= last)
        free(take_value(seqs, format("%s%ju ", seqs, (uintmax_t)prefilter_seq(line))));
    return seqs;
}

/* As the daemon does. A kill could end it after any step, so the record must verify after each. */
static struct kept prune(uint64_t after, uint64_t through, uint64_t room, bool is_open) {
    cleanup(keeping_freep) struct keeping *keeping = keep(after, through, room, is_open);
    cleanup(fields_release) struct fields fields = {0};
    struct kept kept = *keeping_result(keeping);

    cr_assert(kept.error == 0 && kept.through == through);
    cr_expect_not(kept.was_changed);
    cr_expect_eq(verify(), 0);
    struct pruning pruning = {.through = through, .reason = "size", .kept = kept.digest};
    struct entry entry = pruning_entry(&pruning);
    entry_write(&entry, &fields);
    record_add(record, DAY, "prune", &fields);
    cr_assert_eq(record_flush(record), 0);
    cr_expect_eq(verify(), 0);
    cr_assert_eq(keeping_commit(keeping), 0);
    cr_expect_eq(verify(), 0);
    await_pruning(through);
    cr_expect_eq(verify(), 0);
    return kept;
}

static void expect_lines(uint64_t last, const char *expected) {
    cleanup(freep) char *seqs = read_up_to(last);

    cr_expect_str_eq(seqs, expected);
}

Test(kept, an_incident_outlasts_each_pruning_until_it_is_acknowledged) {
    add("agent", "coder", DAY - HOUR, false);
    add("decision", "coder", DAY - HOUR, false);
    add("decision", "coder", DAY - MINUTE, false);
    add("decision", "coder-2", DAY, true);
    add("decision", "coder", DAY, true);
    add("incident", "7", DAY, false);
    add("incident", "77", DAY, false);
    cr_assert_eq(record_flush(record), 0);
    shell("sed -n '1p;3p;5,6p' " SEGMENT_1 " > wanted");
    uint64_t first = close_segment();

    cr_expect_eq(prune(0, first, AMPLE, true).digest.seq, 4);
    shell("cmp wanted " KEPT_FILE " && grep -q $(sha256sum < wanted | cut -c-64) " SCRATCH "/*8.jsonl");
    add("decision", "coder", DAY + HOUR, false);
    uint64_t second = close_segment();
    prune(first, second, AMPLE, true);
    expect_lines(99, "1 3 5 6 9 10 ");
    prune(second, close_segment(), AMPLE, false);
    expect_lines(99, "11 ");
    shell("[ ! -e " KEPT_FILE " ]");
}

Test(kept, a_pruning_that_was_cut_short_doubles_no_line) {
    flood("coder", 2, DAY);
    uint64_t through = close_segment();
    flood("other", 1, DAY);
    close_segment();
    for (int round = 0; round < 2; round++) {
        cleanup(keeping_freep) struct keeping *keeping = keep(0, through, AMPLE, true);

        cr_expect_eq(keeping_result(keeping)->digest.seq, 2);
        cr_assert_eq(keeping_commit(keeping), 0);
        expect_lines(99, "1 2 3 ");
    }
}

Test(kept, the_noisiest_agent_loses_first_and_keeps_its_signal) {
    flood("noisy", 3000, DAY - MINUTE);
    flood("coder", 150, DAY);
    flood("noisy", 3000, DAY + SECOND);
    add("decision", "noisy", DAY + HOUR, true);
    struct kept kept = prune(0, close_segment(), 128 << 10, true);

    cr_expect_eq(kept.lost, 0);
    shell("[ $(wc -c < " KEPT_FILE ") -le 131072 ] && [ $(grep -c 'agent.:.coder' " KEPT_FILE ") = 150 ] && "
          "grep -q 'seq.:3151,' " KEPT_FILE " && grep -q 'seq.:6151,' " KEPT_FILE " && ! grep -q 'seq.:1,' " KEPT_FILE);
}

Test(kept, essential_lines_that_find_no_room_are_counted) {
    flood("coder", ESSENTIAL_LINES + 50, DAY);
    struct kept kept = prune(0, close_segment(), 4096, true);

    cr_expect_gt(kept.digest.seq, 0);
    cr_expect_geq(kept.digest.seq + kept.lost, ESSENTIAL_LINES);
}

Test(kept, verify_finds_any_change_to_them) {
    static const char *const changes[] = {"sed -i 1d", "sed -i s/team/tame/", "sed -i 1p", "rm", "printf x >>"};

    cr_redirect_stderr();
    flood("coder", 3, DAY);
    prune(0, close_segment(), AMPLE, true);
    shell("cp " KEPT_FILE " good");
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        cleanup(freep) char *change = format("%s " KEPT_FILE, changes[i]);

        shell(change);
        cr_expect_eq(verify(), -EBADMSG, "%s", change);
        expect_logged(KEPT_FILE);
        shell("cp good " KEPT_FILE);
        cr_expect_eq(verify(), 0);
    }
}

Test(kept, with_no_room_to_write_them_only_the_segments_before_may_go) {
    struct rlimit before;

    flood("other", 3, DAY);
    uint64_t harmless = close_segment();
    flood("coder", 30, DAY);
    uint64_t through = close_segment();
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 4000, .rlim_max = before.rlim_max});
    cleanup(keeping_freep) struct keeping *keeping = keep(0, through, AMPLE, true);
    setrlimit(RLIMIT_FSIZE, &before);

    cr_expect_eq(keeping_result(keeping)->error, -EFBIG);
    cr_expect_eq(keeping_result(keeping)->through, harmless);
    cr_expect_eq(keeping_commit(keeping), 0);
    shell("[ ! -e " KEPT_FILE " ]");
}

Test(kept, an_agent_in_two_incidents_keeps_the_lines_of_both) {
    second_opening = DAY + 3 * HOUR;
    add("decision", "coder", DAY - HOUR, false);
    flood("coder", 2, DAY - MINUTE);
    flood("coder", 500, DAY + HOUR);
    flood("coder", 2, second_opening);
    prune(0, close_segment(), 16 << 10, true);
    shell("[ $(grep -cE 'seq.:(2|3|504|505),' " KEPT_FILE ") = 4 ] && ! grep -q 'seq.:1,' " KEPT_FILE);
}

Test(kept, other_runs_of_the_same_name_push_out_neither_the_incident_nor_its_run) {
    for (int i = 0; i < 300; i++)
        add("agent", "coder", HOUR + i * SECOND, false);
    add("agent", "coder", DAY - 5 * HOUR, false);
    add("decision", "coder", DAY - SECOND, false);
    add("decision", "coder", DAY, true);
    for (int i = 0; i < 300; i++)
        add("agent", "coder", DAY + MINUTE + i * SECOND, false);
    cr_expect_eq(prune(0, close_segment(), 32 << 10, true).lost, 0);
    shell("[ $(grep -cE 'seq.:30[1-4],' " KEPT_FILE ") = 4 ] && ! grep -q 'seq.:1,' " KEPT_FILE);
}

Test(kept, a_change_to_them_is_found_and_not_vouched_for) {
    flood("coder", 3, DAY);
    uint64_t first = close_segment();
    struct chain digest = prune(0, first, AMPLE, true).digest;
    flood("coder", 1, DAY);
    uint64_t second = close_segment();

    shell("cp " KEPT_FILE " good");
    for (int knows_last = 0; knows_last <= 1; knows_last++) {
        static const char *const scripts[] = {"cp good " KEPT_FILE, "rm " KEPT_FILE, "sed 1d good > " KEPT_FILE};

        last_kept = knows_last ? &digest : NULL;
        for (size_t i = 0; i < COUNT_OF(scripts); i++) {
            shell(scripts[i]);
            cleanup(keeping_freep) struct keeping *keeping = keep(first, second, AMPLE, true);
            cr_expect_eq(keeping_result(keeping)->was_changed, i > 0, "%s", scripts[i]);
            cr_expect_eq(keeping_result(keeping)->digest.seq, i > 0 ? 1 : 4, "%s", scripts[i]);
        }
    }
    cleanup(keeping_freep) struct keeping *keeping = keep(first, second, AMPLE, true);
    for (int i = 0; i < 2; i++)
        cr_assert_eq(keeping_commit(keeping), 0);
    shell("sed 1d good | cmp - " SCRATCH "/" CHANGED_KEPT_FILE " && [ $(wc -l < " KEPT_FILE ") = 1 ]");
}

static uint64_t pruned_before_copy;
static int files_until_pruning;

/* Prunes once a bundle has copied so many files. */
ssize_t sendfile(int out_fd, int in_fd, off_t *offset, size_t count) {
    ssize_t size = syscall(SYS_sendfile, out_fd, in_fd, offset, count);

    if (size == 0 && files_until_pruning > 0 && --files_until_pruning == 0)
        prune(pruned_before_copy, pruned_before_copy + 2, AMPLE, true);
    return size;
}

static void expect_bundle_to_verify(int files_before_pruning) {
    struct report_order order = {.directory = SCRATCH, .policy_directory = SCRATCH};
    scoped_json *report = NULL;

    flood("coder", 3, DAY);
    pruned_before_copy = close_segment();
    prune(0, pruned_before_copy, AMPLE, true);
    record_set_segment_bytes(record, AMPLE);
    flood("coder", 1, DAY);
    close_segment();
    record_set_segment_bytes(record, 1);
    flood("other", 1, DAY);
    cr_assert_eq(record_flush(record), 0);
    files_until_pruning = files_before_pruning;
    cr_assert_eq(bundle_make("bundle", &order, &report), 0);
    cr_expect_eq(files_until_pruning, 0);
    cr_expect_eq(record_verify("bundle", &(struct chain){0}), 0);
}

Test(kept, a_bundle_verifies_after_a_pruning_at_the_start_of_its_copy) {
    expect_bundle_to_verify(1);
}

Test(kept, a_bundle_verifies_after_a_pruning_in_the_middle_of_its_copy) {
    expect_bundle_to_verify(2);
}
