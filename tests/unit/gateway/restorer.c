/* Secrets on their way back, in each provider's stream. A single quote here stands for a double one. */

#include <sys/resource.h>

#include "gateway/judged.h"
#include "gateway/reply.h"
#include "gateway/scan.h"
#include "gateway/splicer.h"

#define TOKEN                                                                                                          \
    "hf_"                                                                                                              \
    "0123456789abcdefghijklmnopqrstuvwxyz"
#define UNKNOWN PLACEHOLDER_START "0123456789abcdef0123"
#define TEXTS 3

TestSuite(restorer, .fini = judged_reset);

/* `piece` takes the number of a text and a piece of it, and `key` is the one before that piece. */
static const struct dialect {
    const char *start, *piece, *key, *stop, *end;
} dialects[] = {
    {"",
     "event: content_block_delta\ndata: "
     "{'type':'content_block_delta','index':%d,'delta':{'type':'input_json_delta','partial_json':'%s'}}\n\n"
     "event: ping\ndata: {'type': 'ping'}\n\n",
     "partial_json", "data: {'type':'content_block_stop','index':%d}\n\n", ""},
    {"", "data:{'index':%d,'delta':{'type':'text_delta','text':'%s'}}\r\n\r\n", "text",
     "data:{'type':'content_block_stop','index':%d}\r\n\r\n", ""},
    {": hello\n\n",
     "data: "
     "{'choices':[{'index':0,'delta':{'content':'','tool_calls':[{'index':%d,'function':{'arguments':'%s'}}]},'finish_"
     "reason':null}]}\n\n",
     "arguments", "", "data: [DONE]\n\n"},
    {"", "data: {'choices':[{'index':%d,'delta':{'content':'%s'}}]}\n\n", "content",
     "data: {'choices':[{'index':%d,'delta':{},'finish_reason':'stop'}]}\n\n", ""},
    {"", "data: {'type':'response.function_call_arguments.delta','output_index':%d,'delta':'%s'}\n\n", "delta",
     "data: {'type':'response.function_call_arguments.done','output_index':%d}\n\n", ""},
    {"[{}", "\r\n,{\n 'candidates': [{'index':%d,\n 'content': {'parts': [{'text':'%s'}]}}]\n}", "text",
     ",{'candidates':[{'index':%d,'finishReason':'STOP'}]}", "]"},
    {"",
     "data: "
     "{'candidates':[{'index':%d,'content':{'parts':[{'functionCall':{'partialArgs':[{'jsonPath':'$.a','stringValue':'%"
     "s'}]}}]}}]}\n\n",
     "stringValue", "data: {'candidates':[{'index':%d,'finishReason':'STOP'}]}\n\n", ""},
    {"", "data: {'event_type':'step.delta','index':%d,'delta':{'type':'arguments_delta','arguments':'%s'}}\n\n",
     "arguments", "data: {'event_type':'step.stop','index':%d}\n\n", ""},
};

struct relay {
    struct reply reply;
    size_t held_bytes;
    struct buffer out;
    ssize_t outcome;
};

static void relay_begin(struct relay *relay) {
    const char *const lines[] = {"HTTP/1.1 200 OK\r\n", "Content-Length: 9\r\n", "\r\n"};

    relay->reply.restorer = restorer_new(&sender.known.sent, &relay->held_bytes);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        reply_add_line(&relay->reply, lines[i], strlen(lines[i]));
    cr_assert_eq(relay->reply.size, REPLY_UNKNOWN_SIZE);
    buffer_add(&relay->out, "", 0);
}

static void relay_release(struct relay *relay) {
    reply_release(&relay->reply);
    buffer_release(&relay->out);
    cr_expect_eq(relay->held_bytes, 0);
}

static void drain(struct relay *relay) {
    char piece[100];

    while ((relay->outcome = reply_read(&relay->reply, piece, 1 + random() % sizeof(piece))) > 0)
        buffer_add(&relay->out, piece, relay->outcome);
}

/* In chunks of any size. */
__attribute__((format(printf, 2, 3))) static void feed(struct relay *relay, const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    cleanup(freep) char *quoted = vformat(pattern, arguments), *text = requote(quoted);
    va_end(arguments);
    for (size_t at = 0, size; (size = strnlen(text + at, 1 + random() % 200)); at += size) {
        reply_add_body(&relay->reply, text + at, size);
        drain(relay);
    }
}

static void expect_out(const struct relay *relay, const char *expected) {
    cleanup(freep) char *text = requote(expected);

    cr_expect_str_eq(relay->out.bytes, text, "%s", relay->out.bytes);
}

/* Words that hold placeholders, and much that only begins like one. */
static void make_text(char *const *placeholders, struct buffer *sent, struct buffer *restored) {
    static const char *const secrets[] = {AWS_KEY, TOKEN};
    /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma) */
    static const char *const others[] = {" ",  "A", "AGENT", PLACEHOLDER_START, UNKNOWN, "x", "\"", "\\",
                                         "\n", "}", "\t"};

    for (int i = 0; i < 8; i++) {
        size_t choice = random() % (COUNT_OF(others) + 6);

        buffer_add_text(sent, choice < COUNT_OF(others) ? others[choice] : placeholders[choice % 2]);
        buffer_add_text(restored, choice < COUNT_OF(others) ? others[choice] : secrets[choice % 2]);
    }
}

/* Joins the pieces as a client would. `order` has the text of each. */
static void join_pieces(const char *stream, const char *key, const int *order, size_t count, struct buffer *texts) {
    cleanup(freep) char *mark = format("\"%s\":\"", key);
    cleanup(buffer_release) struct buffer piece = {0};

    for (size_t i = 0; i < count; i++) {
        stream = strstr(stream, mark);
        cr_assert_not_null(stream, "piece %zu has not come", i);
        stream += strlen(mark) - 1;
        scan_string(stream, &piece);
        buffer_add(&texts[order[i]], piece.bytes, piece.size);
    }
    cr_assert_null(strstr(stream, mark));
}

static void try_stream(const struct dialect *dialect, char *const *placeholders, unsigned seed) {
    struct buffer sent[TEXTS] = {0}, expected[TEXTS] = {0}, joined[TEXTS] = {0};
    cleanup(relay_release) struct relay relay = {0};
    cleanup(freep) int *order = NULL;
    size_t count = 0, longest = 1 + seed % 50;

    for (int i = 0; i < TEXTS; i++)
        make_text(placeholders, &sent[i], &expected[i]);
    relay_begin(&relay);
    feed(&relay, "%s", dialect->start);
    for (int open = TEXTS; open;) {
        int i = (int)(random() % TEXTS);
        size_t size = strnlen(sent[i].bytes, random() % (longest + 1));
        cleanup(buffer_release) struct buffer quoted = {0};

        if (sent[i].size == 0)
            continue;
        scan_quote(sent[i].bytes, size, &quoted);
        quoted.bytes[quoted.size - 1] = '\0';
        feed(&relay, dialect->piece, i, quoted.bytes + 1);
        *array_append(order, count) = i;
        buffer_drop_front(&sent[i], size);
        if (sent[i].size == 0) {
            feed(&relay, dialect->stop, i);
            open--;
        }
    }
    feed(&relay, "%s", dialect->end);

    /* The upstream has not closed, so nothing may have waited for that. */
    cr_assert_eq(relay.held_bytes, 0, "seed %u", seed);
    join_pieces(relay.out.bytes, dialect->key, order, count, joined);
    for (int i = 0; i < TEXTS; i++) {
        cr_assert_str_eq(joined[i].bytes, expected[i].bytes, "seed %u: %s", seed, relay.out.bytes);
        buffer_release(&sent[i]);
        buffer_release(&expected[i]);
        buffer_release(&joined[i]);
    }
}

Test(restorer, a_placeholder_is_restored_wherever_events_and_chunks_cut_it) {
    cleanup(freep) char *key = placeholder_of(AWS_KEY), *token = placeholder_of(TOKEN);

    for (unsigned seed = 0; seed < 100 * COUNT_OF(dialects); seed++) {
        srandom(seed);
        try_stream(&dialects[seed / 100], (char *[]){key, token}, seed);
    }
}

Test(restorer, a_whole_reply_changes_only_in_its_placeholders) {
#define WHOLE(secret, signed)                                                                                          \
    "{ 'content' : [{'type':'thinking','thinking':'" signed "','signature':'c2ln'}, "                                  \
                                                            "{'type':'compaction','content':'" signed "'},"            \
                                                                                                      "{'text':'"      \
                                                                                                      "\\u00e9\\ud83d" \
                                                                                                      "\\n" secret     \
                                                                                                      "A','n':1.50,'"  \
                                                                                                      "input':{"       \
                                                                                                      "'" secret       \
                                                                                                      "':'" UNKNOWN    \
                                                                                                      "'}},"           \
                                                                                                      "{'arguments':'" \
                                                                                                      "{\\'a\\':"      \
                                                                                                      "\\'" secret     \
                                                                                                      "\\'}','"        \
                                                                                                      "thoughtSignatu" \
                                                                                                      "re':'c2ln'}] "  \
                                                                                                      "}\n"
    cleanup(freep) char *key = placeholder_of(AWS_KEY), *expected = format(WHOLE(AWS_KEY, "%s"), key, key);
    cleanup(relay_release) struct relay relay = {0};

    relay_begin(&relay);
    feed(&relay, WHOLE("%s", "%s"), key, key, key, key, key);
    expect_out(&relay, expected);
}

Test(restorer, streamed_thinking_keeps_its_placeholders_and_so_its_signature) {
#define THOUGHT "data: {'index':0,'delta':{'type':'thinking_delta','thinking':'%s A'}}\n\n"
    cleanup(freep) char *key = placeholder_of(AWS_KEY), *expected = format(THOUGHT, key);
    cleanup(relay_release) struct relay relay = {0};

    relay_begin(&relay);
    feed(&relay, THOUGHT, key);
    expect_out(&relay, expected);
}

Test(restorer, a_placeholder_may_be_escaped_or_in_plain_text) {
    cleanup(freep) char *key = placeholder_of(AWS_KEY);
    cleanup(relay_release) struct relay relay = {0};

    relay_begin(&relay);
    feed(&relay, "data: ['\\u0041%s','\\u000A%.3s']\nbad: %s", key + 1, key + 1, key);
    relay.reply.has_ended = true;
    drain(&relay);
    expect_out(&relay, "data: ['" AWS_KEY "','\\u000AGEN']\nbad: " AWS_KEY);
    cr_expect_eq(relay.outcome, REPLY_END);
}

Test(restorer, prose_that_ends_like_a_placeholder_does_not_hold_up_a_tool_call) {
#define PROSE "data: {'choices':[{'delta':{'content':'Plan "
#define CALL "A'}}]}\n\ndata: {'choices':[{'delta':{'tool_calls':[{'function':{'arguments':'{'}}]}}]}\n\n"
    cleanup(relay_release) struct relay relay = {0};

    relay_begin(&relay);
    feed(&relay, PROSE "%.8s", CALL);
    expect_out(&relay, PROSE);
    feed(&relay, "%s", &CALL[8]);
    expect_out(&relay, PROSE CALL);
}

Test(restorer, too_many_open_texts_break_the_reply) {
    cleanup(relay_release) struct relay relay = {0};

    relay_begin(&relay);
    for (int i = 0; i <= MAX_OPEN_STRANDS; i++) {
        cr_assert_eq(relay.outcome, 0);
        feed(&relay, "data: {'index':%d,'delta':'A'}\n", i);
    }
    cr_expect_eq(relay.outcome, REPLY_BROKEN);
}

static long peak_bytes(void) {
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss << 10;
}

Test(restorer, open_texts_keep_no_copies_of_a_long_key) {
    cleanup(relay_release) struct relay relay = {0};
    long before = peak_bytes();

    relay_begin(&relay);
    feed(&relay, "data: {'%0*d':[", 1 << 20, 0);
    for (int i = 0; i < MAX_OPEN_STRANDS; i++)
        feed(&relay, "{'index':%d,'delta':'A'},", i);
    feed(&relay, "0]}\n");
    cr_expect_eq(relay.outcome, 0);
    cr_expect_lt(peak_bytes() - before, MAX_HELD_BYTES);
}

Test(restorer, an_agents_replies_share_a_limit_of_memory) {
    cleanup(relay_release) struct relay relay = {.held_bytes = MAX_HELD_BYTES - strlen("{'a':")};

    relay_begin(&relay);
    feed(&relay, "{'a':");
    cr_expect_eq(relay.outcome, 0);
    feed(&relay, "1");
    cr_expect_eq(relay.outcome, REPLY_BROKEN);
    relay.held_bytes -= MAX_HELD_BYTES - strlen("{'a':");
}
