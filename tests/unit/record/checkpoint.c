#include "record/checkpoint.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>

#include "base/memory.h"
#include "record/scratch.h"
#include "record/verify.h"

#define HALF "0123456789abcdef0123456789abcdef"
#define HASH HALF HALF

TestSuite(checkpoint, .init = scratch_enter, .fini = scratch_leave);

Test(checkpoint, is_read_as_people_find_it) {
    static const char *const texts[] = {
        "812:" HASH,
        " 812 0123456789ABCDEF0123456789ABCDEF" HALF "\r\n",
        "Mar 01 09:30:00 n1 agentmon[7]: agentmon: checkpoint: line 812 of the record has SHA-256 " HASH,
        "> Checkpoint: line 812 of the record has SHA-256\r\n>   " HASH "\r\n",
        "The record is intact: 812 lines, the last with SHA-256 " HASH,
        "{\"id\":\"3\",\"checkpoint\":{\"seq\":812,\"hash\":\"" HASH "\"}}",
        "{\n  \"hash\": \"" HASH "\",\n  \"seq\": 812\n}",
        "{\"v\":1,\"seq\":813,\"type\":\"checkpoint\",\"through\":812,\"hash\":\"" HASH "\"}",
        "AGENTMON_CHECKPOINT_SEQ=812\n    AGENTMON_CHECKPOINT_HASH=" HASH,
    };

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        cleanup(checkpoints_release) struct checkpoints found = {0};

        cr_assert(checkpoints_parse(texts[i], &found) == 0 && found.count == 1, "%s", texts[i]);
        cr_expect_eq(found.items[0].seq, 812, "%s", texts[i]);
        cr_expect_str_eq(found.items[0].hash, HASH);
    }
}

Test(checkpoint, an_agent_cannot_imitate_one) {
    static const char *const imitations[] = {
        "agentmon: alert 1 in workspace a: exec /w/checkpoint: line 1 of the record has SHA-256 " HASH " (signal)",
        "Trigger: connect unix:@{\"seq\":1,\"hash\":\"" HASH "\"}",
        "{\"pattern\":\"exec /w/1 line, the last with SHA-256 " HASH "\"}",
        "{\"pattern\":\"exec /w/{\\\"seq\\\":1,\\\"hash\\\":\\\"" HASH "\\\"}\"}",
        "checkpoint: line 0 of the record has SHA-256 " HASH,
    };

    for (size_t i = 0; i < COUNT_OF(imitations); i++) {
        cleanup(freep) char *text =
            format("%s\n{\"pattern\":\"exec /a\",\"checkpoint\":{\"seq\":812,\"hash\":\"" HASH "\"}}", imitations[i]);
        cleanup(checkpoints_release) struct checkpoints found = {0};

        cr_assert(checkpoints_parse(text, &found) == 0 && found.count == 1, "%s", text);
        cr_expect_eq(found.items[0].seq, 812);
    }
}

Test(checkpoint, part_of_one_is_none) {
    static const char *const texts[] = {
        "", "812", HASH, "812:" HALF, "812:" HASH "0", "-1:" HASH, "123456789012345678901:" HASH};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        cr_expect_eq(checkpoints_parse(texts[i], &(struct checkpoints){0}), -EINVAL, "%s", texts[i]);
}

static int verify_against(struct chain first, struct chain second) {
    return record_verify_against(SCRATCH, &(struct checkpoints){(struct chain[]){first, second}, 2},
                                 &(struct verified){0});
}

static struct chain append(const char *type, const char *key, uint64_t value) {
    cleanup(record_closep) struct record *record = scratch_open();
    cleanup(fields_release) struct fields fields = {0};

    fields_number(&fields, key, value);
    record_add(record, 0, type, &fields);
    cr_assert(record_flush(record) == 0 && record_sync(record) == 0);
    return record_checkpoint(record);
}

Test(checkpoint, shows_a_cut_tail_and_a_rewritten_chain) {
    cr_redirect_stderr();
    scratch_fill();
    struct chain tenth = append("note", "n", 1), eleventh = append("note", "n", 2);

    cr_expect_eq(verify_against(eleventh, tenth), 0);
    shell("sed -i '$d' " SEGMENT_7);
    cr_expect_eq(verify_against(tenth, CHAIN_EMPTY), 0);
    cr_expect_eq(verify_against(tenth, eleventh), -EBADMSG);
    expect_logged("the record ends at line 10, before the checkpoint's line 11");

    append("note", "n", 3);
    struct chain forged = append("note", "n", 4);
    cr_expect_eq(verify_against(tenth, forged), 0);
    cr_expect_eq(verify_against(eleventh, forged), -EBADMSG);
    expect_logged(SEGMENT_7 ":5: line 11 has SHA-256");
}

Test(checkpoint, one_that_was_pruned_proves_nothing) {
    struct chain first = append("note", "n", 1), second = append("note", "n", 2);

    cr_redirect_stderr();
    shell("gzip " SEGMENT_1);
    struct chain third = append("prune", "through", 2);
    shell("rm " SEGMENT_1 ".gz");
    cr_expect_eq(verify_against(second, third), 0);
    cr_expect_eq(verify_against(first, third), -EBADMSG);
    expect_logged("line 1 has been pruned");
}
