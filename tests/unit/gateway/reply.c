#include "gateway/reply.h"

#include <zlib.h>

#include "gateway/stage.h"

#define ECHO "a " SECRET " k3y%2Fof%2Bthe%3Dupstream k3y%2fof%2bthe%3dupstream k3y\\/of+the=upstream k3y/of"
#define SCRUBBED "a " STARS " " STARS "****** " STARS "****** " STARS "* k3y/of"

static void begin(struct reply *reply, const char *secret, const char *header) {
    const char *const lines[] = {"HTTP/1.1 200 OK\r\n", "Content-Length: 9\r\n", header, "\r\n"};

    scrubber_init(&reply->scrubber, secret);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        reply_add_line(reply, lines[i], strlen(lines[i]));
}

/* Returns how it ended. */
static ssize_t relay(struct reply *reply, const char *bytes, size_t size, size_t step, struct buffer *out) {
    char piece[4096];
    ssize_t count = 0;

    for (size_t at = 0; count == 0; at += step) {
        reply->has_ended = at >= size;
        if (at < size)
            reply_add_body(reply, bytes + at, size - at < step ? size - at : step);
        while ((count = reply_read(reply, piece, sizeof(piece))) > 0) {
            buffer_add(out, piece, count);
            cr_assert_leq(reply->plain.capacity, 4 * REPLY_WINDOW);
        }
    }
    return count;
}

static void gzip(const char *text, struct buffer *out) {
    z_stream stream = {.next_in = (Bytef *)text, .avail_in = strlen(text)};

    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    stream.avail_out = deflateBound(&stream, stream.avail_in);
    stream.next_out = (Bytef *)buffer_reserve(out, stream.avail_out);
    cr_assert_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    out->size += stream.total_out;
    deflateEnd(&stream);
}

Test(reply, an_echo_is_scrubbed_however_it_is_cut_or_packed) {
    cleanup(buffer_release) struct buffer packed = {0};

    gzip("a k3y/", &packed);
    gzip(&ECHO[strlen("a k3y/")], &packed);
    for (size_t step = 1; step <= sizeof(ECHO); step++) {
        cleanup(reply_release) struct reply plain = {0}, compressed = {0};
        cleanup(buffer_release) struct buffer out = {0};

        begin(&plain, SECRET, "X: 1\r\n");
        begin(&compressed, SECRET, "Content-Encoding: GZIP\r\n");
        cr_assert_eq(relay(&plain, ECHO, strlen(ECHO), step, &out), REPLY_END);
        cr_assert_eq(relay(&compressed, packed.bytes, packed.size, step, &out), REPLY_END);
        cr_assert_str_eq(out.bytes, SCRUBBED SCRUBBED);
        cr_assert(plain.size == 9 && compressed.size == REPLY_UNKNOWN_SIZE && compressed.headers.count == 0);
    }
}

Test(reply, a_bomb_is_unpacked_only_as_it_is_read_and_damage_shows) {
    cleanup(freep) char *large = format("%*s", 4 << 20, "");
    cleanup(buffer_release) struct buffer packed = {0}, out = {0};
    cleanup(reply_release) struct reply whole = {0}, cut = {0};

    gzip(large, &packed);
    begin(&whole, SECRET, "Content-Encoding: gzip\r\n");
    begin(&cut, SECRET, "Content-Encoding: gzip\r\n");
    cr_assert_eq(relay(&whole, packed.bytes, packed.size, packed.size, &out), REPLY_END);
    cr_assert(text_equal(out.bytes, large));
    cr_assert_eq(relay(&cut, packed.bytes, 100, 100, &out), REPLY_BROKEN);
}

Test(reply, other_codings_pass_only_where_there_is_no_credential) {
    cleanup(reply_release) struct reply with = {0}, without = {0}, layered = {0};

    begin(&with, SECRET, "Content-Encoding: br\r\n");
    begin(&without, "", "Content-Encoding: br\r\n");
    begin(&layered, "", "Transfer-Encoding: gzip, chunked\r\n");
    cr_assert(with.fault && !with.has_head && layered.fault);
    cr_assert_str_eq(headers_get(&without.headers, "content-encoding"), "br");
}

Test(reply, what_waits_does_not_tell_a_right_guess_from_a_wrong_one) {
    cleanup(scrubber_release) struct scrubber scrubber;

    scrubber_init(&scrubber, SECRET);
    cr_assert_eq(scrub_undecided(&scrubber, "a k3y", 5), 3);
    cr_assert_eq(scrub_undecided(&scrubber, "a k3z", 5), 3);
    cr_assert_eq(scrub_undecided(&scrubber, "k3y\n", 4), 0);
}

Test(reply, an_echo_is_scrubbed_whichever_characters_are_escaped) {
    static const char *const cases[][2] = {
        {SECRET, "k3y/of+the\\u003dupstream"},
        {SECRET, "\\u006b3y\\/of\\u002Bthe=upstrea\\u006D"},
        {SECRET, "k3y/of%2Bthe%3dupstream"},
        {"a\"b/c\\d", "a\\\"b/c\\\\d"},
        {"a%25\\\\b", "a%25\\\\b"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(reply_release) struct reply reply = {0};
        cleanup(buffer_release) struct buffer out = {0};
        const char *echo = cases[i][1];
        cleanup(freep) char *text = format("%s %s", echo, echo + 1);

        begin(&reply, cases[i][0], "X: 1\r\n");
        cr_assert_eq(relay(&reply, text, strlen(text), 1, &out), REPLY_END);
        buffer_add(&out, "", 0);
        cr_expect_eq(strspn(out.bytes, "*"), strlen(echo), "%s", out.bytes);
        cr_expect_str_eq(strchr(out.bytes, ' ') + 1, echo + 1);
    }
}
