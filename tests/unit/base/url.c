#include "base/url.h"

#include <criterion/criterion.h>

Test(url, only_a_sound_one_has_parts) {
    cleanup(freep) char *host = url_part("https://example.org:8443/a", CURLUPART_HOST);

    cr_expect_str_eq(host, "example.org");
    cr_expect_null(url_part("https://example.org/a", CURLUPART_QUERY));
    cr_expect_null(url_part("no url", CURLUPART_HOST));
}
