#include "packets/events.h"

#include <arpa/inet.h>
#include <assert.h>
#include <stdio.h>

#include "base/memory.h"
#include "bpf/net/dns_parser.h"
#include "bpf/net/edns_parser.h"
#include "bpf/net/hello.c" /* NOLINT(bugprone-suspicious-include) */

struct feed {
    const uint8_t *bytes;
    size_t at, end, size; /* `end` is the segment's */
    struct split split;
    FILE *list;
    char *text;
    size_t text_size;
};

static void feed_open(struct feed *feed, const uint8_t *bytes, size_t size, struct split split) {
    *feed = (struct feed){.bytes = bytes, .size = size, .split = split};
    feed->list = must(open_memstream(&feed->text, &feed->text_size));
}

static char *feed_close(struct feed *feed) {
    fclose(feed->list);
    return feed->text;
}

static bool next_segment(struct feed *feed) {
    size_t size = feed->size;

    assert(feed->at == feed->end);
    if (!feed->at && feed->split.first)
        size = feed->split.first;
    else if (feed->split.most)
        size = 1 + rand_r(&feed->split.seed) % feed->split.most;
    feed->end = lesser(feed->at + size, feed->size);
    return feed->at < feed->end;
}

static uint8_t next_byte(const struct feed *feed) {
    return feed->at < feed->end ? feed->bytes[feed->at] : 0;
}

static void move_on(struct feed *feed, __u32 used, bool must_move) {
    assert(used <= feed->end - feed->at && (used || !must_move));
    feed->at += used;
}

static FILE *next_event(struct feed *feed) {
    if (ftell(feed->list))
        fputs(", ", feed->list);
    return feed->list;
}

static void print_name(FILE *list, const struct host_name *name) {
    assert(name->length <= MAX_HOST_NAME && !name->odd == !memchr(name->text, '?', name->length));
    fwrite(name->text, 1, name->length, list);
}

static void print_address(FILE *list, const struct dns_parser *parser) {
    char text[INET6_ADDRSTRLEN];

    inet_ntop(AF_INET6, parser->address, text, sizeof(text));
    fprintf(list, "%s %u", strncmp(text, "::ffff:", 7) == 0 && strchr(text, '.') ? text + 7 : text, parser->ttl);
}

/* Whether the parser goes on. */
static bool read_dns_segment(struct feed *feed, struct dns_parser *parser) {
    for (size_t events_left = feed->end - feed->at + 2;;) {
        __u32 used;
        uint8_t ahead[DNS_STRIDE];

        /* The parser must make no use of what lies past the segment. */
        memset(ahead, 0xa5, sizeof(ahead));
        memcpy(ahead, feed->bytes + feed->at, lesser(sizeof(ahead), feed->end - feed->at));
        enum dns_event event = dns_advance(parser, ahead, feed->end - feed->at, &used);

        move_on(feed, used, event == DNS_PROGRESS);
        if (event == DNS_PROGRESS)
            continue;
        assert(events_left > 0);
        events_left--;
        if (event == DNS_NEEDS_MORE)
            return true;
        FILE *list = next_event(feed);
        if (event == DNS_QUESTION) {
            fprintf(list, "question %u %u ", parser->id, parser->question_type);
            print_name(list, &parser->name);
        } else if (event == DNS_ADDRESS) {
            print_address(list, parser);
        } else {
            fputs(event == DNS_END ? "end" : "malformed", list);
        }
        if (event == DNS_MALFORMED)
            return false;
    }
}

static char *dns_events(const uint8_t *bytes, size_t size, bool is_stream, struct split split) {
    struct dns_parser parser;
    struct feed feed;
    bool goes_on = true;

    /* In the kernel it holds whatever the last packet left. */
    memset(&parser, 0xa5 ^ split.seed, sizeof(parser));
    dns_begin(&parser, is_stream ? 0 : size);
    feed_open(&feed, bytes, size, split);
    while (goes_on && next_segment(&feed))
        goes_on = read_dns_segment(&feed, &parser);
    if (goes_on && (parser.step != DNS_AT_SIZE || parser.half_read))
        fputs("waiting", next_event(&feed));
    return feed_close(&feed);
}

char *dns_datagram_events(const uint8_t *bytes, size_t size) {
    return dns_events(bytes, size, false, UNSPLIT);
}

char *dns_stream_events(const uint8_t *bytes, size_t size, struct split split) {
    return dns_events(bytes, size, true, split);
}

static enum tls_event read_tls_segment(struct feed *feed, struct tls_parser *parser) {
    for (;;) {
        __u32 used;
        enum tls_event event = tls_advance(parser, next_byte(feed), feed->end - feed->at, &used);
        bool goes_on = event == TLS_PROGRESS || event == TLS_NAME;

        move_on(feed, used, goes_on);
        if (!goes_on)
            return event;
        if (event == TLS_NAME) {
            fputs("name ", next_event(feed));
            print_name(feed->list, &parser->name);
        }
    }
}

char *tls_events(const uint8_t *bytes, size_t size, struct split split) {
    struct tls_parser parser = {0};
    enum tls_event event = TLS_NEEDS_MORE;
    struct feed feed;

    feed_open(&feed, bytes, size, split);
    while (event == TLS_NEEDS_MORE && next_segment(&feed))
        event = read_tls_segment(&feed, &parser);
    fputs(event == TLS_END ? "end" : event == TLS_NEEDS_MORE ? "waiting" : "malformed", next_event(&feed));
    return feed_close(&feed);
}

static enum hello_event read_hello_segment(struct feed *feed, struct hello *hello) {
    enum hello_event event = HELLO_PROGRESS;

    while (event == HELLO_PROGRESS) {
        __u32 used;

        event = hello_advance(hello, next_byte(feed), feed->end - feed->at, &used);
        move_on(feed, used, event == HELLO_PROGRESS);
    }
    return event;
}

char *hello_events(const uint8_t *bytes, size_t size, struct split split) {
    struct hello hello = {0};
    enum hello_event event = HELLO_NEEDS_MORE;
    struct feed feed;

    feed_open(&feed, bytes, size, split);
    while (event == HELLO_NEEDS_MORE && next_segment(&feed))
        event = read_hello_segment(&feed, &hello);
    if (hello.parser.named) {
        fputs(hello_is_in_proxy_form(&hello) ? "url " : "name ", next_event(&feed));
        print_name(feed.list, &hello.parser.name);
    }
    fputs(event == HELLO_END ? "end" : event == HELLO_NEEDS_MORE ? "waiting" : "malformed", next_event(&feed));
    return feed_close(&feed);
}

bool edns_passes(const uint8_t *bytes, size_t size) {
    struct edns_parser parser;

    edns_begin(&parser, size);
    for (size_t i = 0; i < size; i++)
        if (!edns_take(&parser, bytes[i]))
            return false;
    return edns_is_whole(&parser);
}

bool events_end_in(const char *events, const char *last) {
    const char *space = strrchr(events, ' ');

    return strcmp(space ? space + 1 : events, last) == 0;
}
