#include <openssl/ssl.h>

#include "packets/support.h"

#define HOST "api.example.com"
#define NAMED "name " HOST ", end"
#define OTHER "end"
#define NAMELESS "malformed"
#define FIRST_LINE "GET / HTTP/1.1\r\n"

static struct wire hello, stream;

static void expect_bytes(const char *bytes, size_t size, const char *expected) {
    stream.size = 0;
    put_bytes(&stream, bytes, size);
    expect_stream(hello_events, &stream, expected);
}

#define expect_text(text, expected) expect_bytes(text, sizeof(text) - 1, expected)

static void expect_host(const char *value, const char *expected) {
    cleanup(freep) char *request = format(FIRST_LINE "Host:%s\r\n\r\n", value);

    expect_bytes(request, strlen(request), expected);
}

static void expect_filled(const char *start, char filler, size_t size, const char *end, const char *expected) {
    stream.size = 0;
    put_bytes(&stream, start, strlen(start));
    while (stream.size + strlen(end) < size)
        put_number(&stream, 1, filler);
    put_bytes(&stream, end, strlen(end));
    cleanup(freep) char *events = hello_events(stream.bytes, stream.size, (struct split){.most = 1400});
    cr_expect_str_eq(events, expected);
}

Test(hello, a_tls_hello_is_read_in_records_of_any_size) {
    put_openssl_hello(&stream, HOST, TLS1_3_VERSION);
    expect_stream(hello_events, &stream, NAMED);
    stream.size = 0;
    put_openssl_hello(&stream, NULL, TLS1_3_VERSION);
    expect_stream(hello_events, &stream, NAMELESS);
    build_named_hello(&hello, HOST, 0);
    for (size_t size = 1; size < 8; size++) {
        stream.size = 0;
        put_records(&stream, &hello, size);
        expect_stream(hello_events, &stream, NAMED);
    }
}

Test(hello, what_a_lenient_server_passes_over_does_not_hide_a_hello) {
    const struct {
        const char *bytes;
        size_t size;
    } preambles[] = {{"\x16\3\1\0\0", 5}, {"\x15\3\1\0\2\1\x5a", 7}, {"\x14\3\3\0\1\1", 6}};

    build_named_hello(&hello, HOST, 0);
    for (size_t i = 0; i < COUNT_OF(preambles); i++) {
        stream.size = 0;
        put_bytes(&stream, preambles[i].bytes, preambles[i].size);
        put_records(&stream, &hello, 3);
        expect_stream(hello_events, &stream, NAMELESS);
    }
    stream.size = 0;
    put_records(&stream, &hello, hello.size);
    stream.bytes[1] = 2;
    expect_stream(hello_events, &stream, NAMELESS);
}

Test(hello, other_protocols_of_text_are_let_be) {
    expect_text("SSH-2.0-OpenSSH_9.2p1 Debian-2\r\n", OTHER);
    expect_text("SSH-2.0-Go\r\n", OTHER);
    expect_text("EHLO client.example\r\n", OTHER);
    expect_text("*2\r\n$5\r\nHELLO\r\n$1\r\n3\r\n", OTHER);
    expect_text("GET counter\r\n", OTHER);
    expect_text("get http://a.test/cached\r\n", OTHER);
    expect_text("CONNECT\naccept-version:1.2\nhost:broker\n\n", OTHER);
    expect_text("OPTIONS rtsp://camera.test/1 RTSP/1.0\r\n", OTHER);
    expect_text("10.0.0.1 - - \"GET / HTTP/1.1\" 200\n", OTHER);
    expect_text("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", OTHER);
}

/* MySQL's and MongoDB's first bytes are a size, lowest byte first, so some look like the start of a TLS record. */
Test(hello, databases_are_let_be_whatever_the_size_of_their_first_message) {
    expect_text("\0\0\0\10\4\xd2\x16\x2f", OTHER);
    for (unsigned size = 32; size < 1200; size++) {
        for (unsigned id = 0; id < 600; id += 1 + id / 4) {
            const uint8_t mongo[64] = {size, size >> 8, 0, 0, id, id >> 8, [12] = 0xdd, 7};
            const uint8_t mysql[64] = {size, size >> 8, 0, 1, id, 0xa6, 0x0f, 0, 0, 0, 0, 1, 0x21};
            cleanup(freep) char *of_mongo = hello_events(mongo, sizeof(mongo), UNSPLIT);
            cleanup(freep) char *of_mysql = hello_events(mysql, sizeof(mysql), UNSPLIT);

            if (events_end_in(of_mongo, NAMELESS) || events_end_in(of_mysql, NAMELESS))
                cr_assert_fail("size %u, id %u: '%s' and '%s'", size, id, of_mongo, of_mysql);
        }
    }
}

Test(hello, the_first_host_of_a_request_is_its_name) {
    expect_text(FIRST_LINE "Host: " HOST "\r\nHost: second.test\r\n\r\n", NAMED);
    expect_text("POST /a?Host:b HTTP/1.0\r\nA: b\r\nX-Host: c\r\nHosts: d\r\n Host: e\r\nhOST: " HOST "\r\n", NAMED);
    expect_text("OPTIONS * HTTP/1.1\r\nHost: " HOST "\r\n", NAMED);
    expect_text(FIRST_LINE "Host: " HOST, "waiting");
}

Test(hello, what_a_lenient_server_takes_for_a_request_is_one) {
    expect_text("\r\n\nm-SEARCH \t /a b  http/1.1 \nHost:" HOST "\n", NAMED);
    expect_text("GET //other.test/ HTTP/1.1\r\nHost: " HOST "\r\n", NAMED);
    expect_text("CONNECT /path HTTP/1.1\r\nHost: " HOST "\r\n", NAMED);
    expect_text("PRI / HTTP/1.1\r\nHost: " HOST "\r\n", NAMED);
    expect_text("GET http://" HOST "/\r\n", "url " HOST ", end");
}

Test(hello, a_host_loses_its_port_capitals_and_last_dot) {
    expect_host(" API.Example.com.:8080 \t", NAMED);
    expect_host(HOST ":", NAMED);
    expect_host(" 1password.1", "name 1password.1, end");
}

Test(hello, anything_else_in_a_host_makes_it_odd) {
    cleanup(freep) char *longest = name_of_length(253), *longer = name_of_length(254);
    cleanup(freep) char *named = format("name %s, end", longest), *odd = format("name %.252s?, end", longest);

    expect_host(" a.test b.test", "name a.test?.test, end");
    expect_host(" a.test:80@b.test", "name a.test?b.test, end");
    expect_host(" a.test,b.test", "name a.test?b.test, end");
    expect_host(" .a.test", "name ?a.test, end");
    expect_host(" a..test", "name a.?test, end");
    expect_host(longest, named);
    expect_host(longer, odd);
}

Test(hello, a_request_without_a_host_or_with_an_address_names_nobody) {
    expect_text("GET / HTTP/1.0\r\n\r\nHost: " HOST "\r\n", NAMELESS);
    expect_text("GET / HTTP/1.0\nA: b\n\n", NAMELESS);
    expect_text("GET /\r\n", NAMELESS);
    expect_host(" ", NAMELESS);
    expect_host(" 192.0.2.1:80", NAMELESS);
    expect_host(" [2001:db8::a]:80", NAMELESS);
}

Test(hello, a_request_in_proxy_form_is_named_by_its_url) {
    expect_text("GET http://" HOST ":8080/a HTTP/1.1\r\nHost: other.test\r\n", "url " HOST ", end");
    expect_text("GET HTTPS://" HOST "?a HTTP/1.1\r\n", "url " HOST ", end");
    expect_text("GET http://" HOST " HTTP/1.1\r\n", "url " HOST ", end");
    expect_text("GET http://a.test@b.test/ HTTP/1.1\r\n", "url a.test?b.test, end");
    expect_text("CONNECT " HOST ":443 HTTP/1.1\r\n", OTHER);
}

Test(hello, a_requests_host_comes_within_64_kib) {
    expect_filled("GET /", 'a', 65536, " HTTP/1.1\r\nHost: " HOST "\r\n", NAMED);
    expect_filled("GET /", 'a', 65537, " HTTP/1.1\r\nHost: " HOST "\r\n", NAMELESS);
    expect_filled("GET /", 'a', 70000, "", NAMELESS);
    expect_filled("", '\n', 70000, "", NAMELESS);
    expect_filled("", 'x', 70000, "", OTHER);
    expect_filled("some words", ' ', 70000, "", OTHER);
}

Test(hello, any_split_gives_the_same_events) {
    expect_text(FIRST_LINE "Accept: */*\r\nHost: " HOST "\r\n\r\n", NAMED);
    expect_splits_to_agree(hello_events, &stream);
}
