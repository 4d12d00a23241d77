#include <criterion/criterion.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "schema/settings.h"

struct part {
    unsigned weight;
};

struct sample {
    bool is_loud;
    unsigned count;
    uint64_t size, wait, share;
    uint64_t rate[TIER_COUNT], open_rate[TIER_COUNT];
    char **words;
    size_t word_count;
    struct part parts[2];
    size_t part_count;
};

static int enter_part(struct reading *reading, const struct field *field, const struct value *value UNUSED) {
    struct sample *sample = reading->object;

    return schema_enter(reading, field, &sample->parts[sample->part_count++]);
}

static bool is_short(const char *text) {
    return strlen(text) < 4;
}

// clang-format off
#define IN(name) .member = MEMBER(struct sample, name)

static const struct field part_fields[] = {
    {.key = "weight", .member = MEMBER(struct part, weight), COUNT(1, 9), .initial = 4},
    {.key = "kind", CHOICE({.word = "bolt"}), .if_missing = "the part has no kind"},
    {0},
};

static const struct field tier_fields[] = {
    {.key = "rate", .member = PER_TIER(struct sample, rate, rate[0]), COUNT(1, 99), .initial = 10,
     .initial_at_live = 20, .looser = LOOSER_IF_HIGHER},
    {.key = "openRate", .member = PER_TIER(struct sample, open_rate, open_rate[0]), COUNT(1, 99)},
    {0},
};

static const struct field sample_fields[] = {
    {.key = "count", IN(count), COUNT(2, 5), .initial = 3},
    {.key = "voice", IN(is_loud), CHOICE({"soft", false}, {"loud", true})},
    {.key = "size", IN(size), SIZE(1024, 1 << 20), .may_be_off = true, .wanted = "a size",
     .looser = LOOSER_IF_HIGHER},
    {.key = "wait", IN(wait), DURATION(0, HOUR), .initial = MINUTE, .wanted = "a time", .looser = LOOSER_IF_LOWER},
    {.key = "share", IN(share), THOUSANDTHS(10, 2000), .wanted = "a share"},
    {.key = "words", .shape = FIELD_LIST, .member = ARRAY(struct sample, words, word_count), .accepts = is_short,
     .wanted = "short words"},
    {.key = "parts", .shape = FIELD_MAP_LIST, .read = enter_part, .fields = part_fields},
    {.key = "leashed", .shape = FIELD_TIER, .variant = TIER_LEASHED, .fields = tier_fields},
    {.key = "live", .shape = FIELD_TIER, .variant = TIER_LIVE, .fields = tier_fields},
    {0},
};
// clang-format on

static struct document_kind kind = {.noun = "sample"};
static struct problem problem;

static int read_sample(const char *text, struct sample *sample) {
    static const struct field root = {.key = "the sample", .shape = FIELD_MAP, .fields = sample_fields};
    cleanup(document_release) struct document document = {0};

    cr_assert_eq(document_parse(&kind, text, strlen(text), &document, &problem), 0, "%s", problem.text);
    settings_default(sample_fields, sample);
    int r = schema_read(&root, document.root, (struct reading){.kind = &kind, .problem = &problem, .object = sample});
    settings_default_tiers(sample_fields, sample);
    return r;
}

static struct sample sample_of(const char *text) {
    struct sample sample = {0};

    cr_assert_eq(read_sample(text, &sample), 0, "%s: %s", text, problem.text);
    return sample;
}

static void expect_refusal(const char *text, const char *message) {
    cr_assert_eq(read_sample(text, &(struct sample){0}), -EINVAL, "%s", text);
    cr_expect_str_eq(problem.text, message);
}

Test(schema, a_row_reads_its_type_into_its_member) {
    struct sample sample = sample_of("{count: 5, voice: loud, size: 1Ki, wait: 0, share: 0.5, words: [a, [bc]]}");

    cr_expect(sample.count == 5 && sample.is_loud && sample.size == 1024 && sample.wait == 0 && sample.share == 500);
    cr_assert_eq(sample.word_count, 2);
    cr_expect(text_equal(sample.words[0], "a") && text_equal(sample.words[1], "bc"));
    free(sample.words[0]);
    free(sample.words[1]);
    free(sample.words);
}

Test(schema, a_key_that_is_left_out_has_its_default) {
    struct sample sample = sample_of("{size: Off, parts: [{kind: bolt, weight: 9}, {kind: bolt}], count: 2}");

    cr_expect(sample.count == 2 && !sample.is_loud && sample.size == 0 && sample.wait == MINUTE);
    cr_expect(sample.parts[0].weight == 9 && sample.parts[1].weight == 4);
}

Test(schema, a_refusal_says_what_the_row_takes) {
    expect_refusal("count: 1", "count takes a whole number from 2 to 5, not '1'");
    expect_refusal("count: 4294967299", "count takes a whole number from 2 to 5, not '4294967299'");
    expect_refusal("count: off", "count takes a whole number from 2 to 5, not 'off'");
    expect_refusal("voice: Loud", "voice must be 'soft' or 'loud', not 'Loud'");
    expect_refusal("size: 1k", "size takes a size, not '1k'");
    expect_refusal("wait: 1h 1s", "wait takes a time, not '1h 1s'");
    expect_refusal("share: 2.001", "share takes a share, not '2.001'");
    expect_refusal("words: long", "words takes short words, not 'long'");
    expect_refusal("parts: {weight: 1}", "the part has no kind");
}

Test(schema, a_document_with_secrets_is_quoted_to_the_first_space) {
    kind.holds_secrets = true;
    expect_refusal("wait: 1h\n  hunter2", "wait takes a time, not '1h ...'");
}

static void expect_tiers(const uint64_t values[static TIER_COUNT], uint64_t leashed, uint64_t live) {
    cr_expect(values[TIER_PRACTICE] == leashed && values[TIER_LEASHED] == leashed && values[TIER_LIVE] == live);
}

Test(schema, a_default_never_makes_a_lower_tier_looser) {
    struct sample plain = sample_of("{}"), leashed = sample_of("leashed: {rate: 30, openRate: 30}");
    struct sample live = sample_of("live: {rate: 5, openRate: 5}");

    expect_tiers(plain.rate, 10, 20);
    expect_tiers(leashed.rate, 30, 30);
    expect_tiers(live.rate, 5, 5);
    expect_tiers(plain.open_rate, 0, 0);
    expect_tiers(leashed.open_rate, 30, 0);
    expect_tiers(live.open_rate, 5, 5);
}

static void expect_looser(const char *from, const char *to, enum tier lowest, const char *path) {
    struct sample old = sample_of(from), new = sample_of(to);
    struct setting looser = settings_find_looser(sample_fields, &old, &new, lowest);

    cr_expect_str_eq(looser.field ? looser.path : "nothing", path, "%s -> %s", from, to);
}

Test(schema, a_row_says_which_way_loosens) {
    expect_looser("size: 1Ki", "size: 2Ki", TIER_LEASHED, "size");
    expect_looser("size: 1Mi", "{}", TIER_LEASHED, "size");
    expect_looser("{}", "size: 1Mi", TIER_LEASHED, "nothing");
    expect_looser("{}", "wait: 0", TIER_LEASHED, "wait");
    expect_looser("wait: 0", "{}", TIER_LEASHED, "nothing");
    expect_looser("{}", "live: {rate: 21}", TIER_LEASHED, "rate");
    expect_looser("{}", "leashed: {rate: 11}", TIER_LEASHED, "rate");
    expect_looser("{}", "leashed: {rate: 11}", TIER_LIVE, "nothing");
}

Test(schema, a_row_that_does_not_say_loosens_with_any_change) {
    expect_looser("{}", "count: 2", TIER_LEASHED, "count");
    expect_looser("{}", "count: 4", TIER_LEASHED, "count");
    expect_looser("{}", "count: 3", TIER_LEASHED, "nothing");
}
