/*
 * All the providers stream alike. A piece stands at the same place in each event, and the indexes around it say which
 * block, choice or tool call it is part of:
 *
 *   Anthropic, interactions  {index, delta: {text | partial_json | arguments}}
 *   OpenAI's responses       {type, output_index, content_index, delta}
 *   OpenAI's chat            {choices: [{index, delta: {content, tool_calls: [{index, function: {arguments}}]}}]}
 *   Gemini                   {candidates: [{index, content: {parts: [{text | functionCall: {partialArgs}}]}}]}
 */

#include "gateway/deltas.h"

#include "base/cleanup.h"
#include "gateway/scan.h"
#include "gateway/verbatim.h"

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

static const char *const streamed[] = {"delta", "choices", "candidates", NULL};
static const char *const whole[] = {"args",     "logprobs",    "logprobsResult",    "message",
                                    "citation", "annotations", "groundingMetadata", NULL};
static const char *const prose[] = {"text",        "content", "refusal", "reasoning", "reasoning_content",
                                    "stringValue", NULL};
static const char *const delimited[] = {"delta", "partial_json", "arguments", "input", NULL};
static const char *const labels[] = {"index", "output_index", "content_index", "summary_index", "jsonPath", NULL};

/* How far a value is on the way to a piece. */
enum reach {
    REACH_OUTSIDE,
    REACH_STREAMED,
    REACH_WHOLE,
};

struct walk {
    struct splicer *splicer;
    const char *copied;
};

struct place {
    const char *key;
    enum reach reach;
    long group;    /* the outermost index, or -1 */
    uint64_t name; /* a hash of the keys and labels that lead here */
};

static bool is_among(const char *key, const char *const *keys) {
    while (*keys && !scan_is(key, *keys))
        keys++;
    return *keys;
}

/* An upstream gains nothing by a collision: it could as well have sent both pieces under one name. */
static void add_to_name(struct place *place, const char *value) {
    for (const char *end = scan_end(value); value < end; value++)
        place->name = (place->name ^ (uint8_t)*value) * FNV_PRIME;
}

static void add_string(struct walk *walk, const char *value, struct place place) {
    const char *start = value + 1, *end = scan_end(value) - 1;
    bool is_prose = is_among(place.key, prose);

    splicer_copy(walk->splicer, take_value(walk->copied, end), start);
    if (place.reach == REACH_STREAMED && (is_prose || is_among(place.key, delimited)))
        splicer_add_piece(walk->splicer, &(struct strand_name){place.name, place.group < 0 ? 0 : place.group, is_prose},
                          start, end);
    else
        splicer_add_text(walk->splicer, start, end);
}

/* Gemini leaves out an index of 0. */
static void read_labels(const char *object, struct place *place) {
    for (struct member member = {0}; scan_next(object, &member);) {
        if (!is_among(member.key, labels))
            continue;
        if (place->group < 0 && (scan_is(member.key, "index") || scan_is(member.key, "output_index")))
            place->group = strtol(member.value, NULL, 10);
        if (*member.value != '0') {
            add_to_name(place, member.key);
            add_to_name(place, member.value);
        }
    }
}

static bool ends_with(const char *value, const char *ending) {
    size_t length = strlen(ending);

    return value && *value == '"' && (size_t)(scan_end(value) - value) > length &&
           memcmp(scan_end(value) - length, ending, length) == 0;
}

static bool ends_group(const char *object) {
    const char *type = scan_field(object, "type") ?: scan_field(object, "event_type");
    const char *reason = scan_field(object, "finish_reason") ?: scan_field(object, "finishReason");

    return ends_with(type, "stop\"") || ends_with(type, ".done\"") || (reason && *reason == '"' && reason[1] != '"');
}

static enum reach reach_below(enum reach reach, const char *key) {
    return reach == REACH_WHOLE || is_among(key, whole) ? REACH_WHOLE
           : is_among(key, streamed)                    ? REACH_STREAMED
                                                        : reach;
}

/* A signed text keeps its placeholders, so that it goes back to the provider exactly as it was signed. */
static void add_value(struct walk *walk, const char *value, struct place place) {
    if (*value == '"')
        add_string(walk, value, place);
    if (*value != '{' && *value != '[')
        return;

    bool may_stream = *value == '{' && place.reach != REACH_WHOLE;
    const char *exempt = *value == '{' ? text_to_be_signed(value) : NULL;
    if (may_stream)
        read_labels(value, &place);
    for (struct member member = {0}; scan_next(value, &member);) {
        struct place inner = {member.key, reach_below(place.reach, member.key), place.group, place.name};

        if (member.key) {
            add_string(walk, member.key, (struct place){.reach = REACH_WHOLE});
            add_to_name(&inner, member.key);
        }
        if (member.value != exempt)
            add_value(walk, member.value, inner);
    }
    if (may_stream && walk->splicer->strand_count && ends_group(value))
        splicer_end_group(walk->splicer, place.group < 0 ? 0 : place.group);
}

void deltas_add(struct splicer *splicer, const char *text, size_t size) {
    struct walk walk = {.splicer = splicer, .copied = text};

    add_value(&walk, scan_first(text), (struct place){.group = -1, .name = FNV_BASIS});
    splicer_copy(splicer, walk.copied, text + size);
}
