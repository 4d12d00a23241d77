#include "gateway/uri.h"

#include <criterion/criterion.h>

#include "base/cleanup.h"
#include "base/memory.h"

Test(uri, is_normalised_once) {
    static const char *const cases[][4] = {
        /* given, route, judged, sent */
        {"/m/v1/messages", "m", "/v1/messages", "/v1/messages"},
        {"/m", "m", "", ""},
        {"/m/", "m", "/", "/"},
        {"/", "", "", ""},
        {"//m///a//b/", "m", "/a/b/", "/a/b/"},
        {"/m/a/./b/../c/.", "m", "/a/c/", "/a/c/"},
        {"/m/a/%2e%2E/admin", "m", "/admin", "/admin"},
        {"/m/../../other/a", "other", "/a", "/a"},
        {"/%6d/%61%3fb%23", "m", "/a?b#", "/a%3Fb%23"},
        {"/m/a;b+c/100%25", "m", "/a;b+c/100%", "/a%3Bb%2Bc/100%25"},
        {"/m/models/g:run/@x/...", "m", "/models/g:run/@x/...", "/models/g:run/@x/..."},
        {"/m/\xc3\xa9%c3%a9", "m", "/\xc3\xa9\xc3\xa9", "/%C3%A9%C3%A9"},
        {"/m/a?x=/../%2f+\"&ids[]=1", "m", "/a", "/a?x=/../%2f+%22&ids[]=1"},
        {"/m?payment_method=card", "m", "", "?payment_method=card"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(uri_release) struct uri uri = {0};
        cleanup(buffer_release) struct buffer sent = {0};

        cr_assert_null(uri_parse(cases[i][0], &uri), "%s", cases[i][0]);
        uri_encode(&uri, &sent);
        cr_expect_str_eq(uri.route, cases[i][1]);
        cr_expect_str_eq(uri.path.bytes, cases[i][2]);
        cr_expect_str_eq(sent.bytes, cases[i][3]);
    }
}

Test(uri, that_servers_read_differently_is_refused) {
    cleanup(freep) char *longest = format("/%0*d", MAX_TARGET_BYTES - 1, 0), *too_long = format("%s0", longest);
    const char *const cases[] = {
        "",
        "*",
        "m/a",
        "/m/a%2fb",
        "/m/a%5Cb",
        "/m/a\\b",
        "/m/%252e%252e/a",
        "/m/a%00",
        "/m/a%0a",
        "/m/%c0%ae",
        "/m/\xff",
        "/m/a%",
        "/m/a%4?1",
        "/m/..;/a",
        "/m/a#b",
        "/m/a b",
        "/m/a?b=\r1",
        "/m/a?_method=PUT",
        "/m?a=1&%5FMETHOD=PUT",
        too_long,
    };
    cleanup(uri_release) struct uri sound = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(uri_release) struct uri uri = {0};

        cr_expect_not_null(uri_parse(cases[i], &uri), "%s", cases[i]);
    }
    cr_expect_null(uri_parse(longest, &sound));
}
