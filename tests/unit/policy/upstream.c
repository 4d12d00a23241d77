#include <criterion/criterion.h>

#include "base/cleanup.h"
#include "policy/upstream.h"

static bool is_local(const char *text) {
    cleanup(freep) char *url = NULL;

    cr_assert_null(upstream_parse(text, &url), "%s", text);
    return upstream_is_local(url);
}

Test(upstream, what_would_be_a_nodes_own_is_local) {
    const char *const local[] = {"http://LocalHost:10248", "http://127.9.9.9", "https://[::1]/x",
                                 "http://169.254.169.254", "http://[fd00:ec2::254]"};
    const char *const remote[] = {"https://api.example.com", "http://10.0.0.1:8080", "https://[2001:db8::1]"};

    for (size_t i = 0; i < COUNT_OF(local); i++)
        cr_expect(is_local(local[i]), "%s", local[i]);
    for (size_t i = 0; i < COUNT_OF(remote); i++)
        cr_expect_not(is_local(remote[i]), "%s", remote[i]);
}

/* libcurl reads these as addresses, so none may pass for a name. */
Test(upstream, no_other_spelling_hides_a_local_address) {
    const char *const texts[] = {"http://2130706433",         "http://127.1",      "http://0x7f000001",
                                 "http://127.0.0.0x1",        "http://0177.0.0.1", "http://127.0.0.1.",
                                 "http://[::ffff:127.0.0.1]", "http://0.0.0.0",    "http://[::]",
                                 "http://localhost.",         "http://0X7F.0X1"};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        cleanup(freep) char *url = NULL;

        cr_expect(upstream_parse(texts[i], &url) || upstream_is_local(url), "%s", texts[i]);
    }
}
