#include "gateway/location.h"

#include "gateway/stage.h"

Test(location, a_client_is_led_through_the_route_or_nowhere) {
    static const struct {
        unsigned status;
        const char *given, *name, *value;
    } cases[] = {
        {307, "https://api.test/v1/b?c=%2F", "location", "/m/b?c=%2F"},
        {308, "HTTPS://Api.Test:443/v1/B", "location", "/m/B"},
        {302, "/v1", "location", "/m"},
        {302, "//api.test/v1?a", "location", "/m?a"},
        {303, "../c/", "location", "/m/c/"},
        {201, "/v1/files/7", "location", "/m/files/7"},
        {201, "https://other.test/7", "location", "https://other.test/7"},
        {307, "https://other.test/v1/b", UNFOLLOWED_LOCATION, "https://other.test/v1/b"},
        {307, "http://api.test/v1/b", UNFOLLOWED_LOCATION, "http://api.test/v1/b"},
        {307, "https://api.test:8443/v1/b", UNFOLLOWED_LOCATION, "https://api.test:8443/v1/b"},
        {302, "/v12", UNFOLLOWED_LOCATION, "https://api.test/v12"},
        {302, "/v1/../login", UNFOLLOWED_LOCATION, "https://api.test/login"},
        {302, "https://[", UNFOLLOWED_LOCATION, "https://["},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(reply_release) struct reply reply = {.status = cases[i].status};

        headers_add(&reply.headers, "location", cases[i].given);
        location_rewrite(&reply, &(struct route_address){"m", "https://api.test/v1", "https://api.test/v1/a/b?q"});
        cr_expect_str_eq(reply.headers.list[0].name, cases[i].name, "%s", cases[i].given);
        cr_expect_str_eq(reply.headers.list[0].value.bytes, cases[i].value, "%s", reply.headers.list[0].value.bytes);
    }
}
