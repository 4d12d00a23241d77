#include "cli/run_variables.h"

#include <fnmatch.h>

#include "base/buffer.h"
#include "base/url.h"

static const char *const proxies[] = {"https_proxy", "HTTPS_PROXY", "http_proxy",
                                      "HTTP_PROXY",  "all_proxy",   "ALL_PROXY"};
static const char *const exemptions[] = {"no_proxy", "NO_PROXY"};
static const char *const redirecting[] = {"*http_proxy", "*https_proxy", "all_proxy",  "goproxy",   "*_index_url",
                                          "*registry",   "*_mirror",     "*_base_url", "*_endpoint"};

bool variables_name_a_proxy(void) {
    for (size_t i = 0; i < COUNT_OF(proxies); i++)
        if (getenv(proxies[i]))
            return true;
    return false;
}

static bool is_listed_proxy(struct adviser *adviser, enum tier tier, const char *value) {
    cleanup(curl_url_cleanupp) CURLU *url = must(curl_url());
    cleanup(curl_freep) char *host = NULL, *port = NULL;

    if (strchr(value, '@') || curl_url_set(url, CURLUPART_URL, value, CURLU_GUESS_SCHEME | CURLU_NON_SUPPORT_SCHEME) ||
        curl_url_get(url, CURLUPART_HOST, &host, 0) || curl_url_get(url, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT))
        return false;
    cleanup(freep) char *destination = format("%s:%s", host, port);
    return adviser_allowed_at(adviser, "connect", destination) <= tier;
}

void variables_pass_proxy(struct adviser *adviser, enum tier tier, json_object *passed) {
    bool has_any = false;

    for (size_t i = 0; i < COUNT_OF(proxies); i++) {
        const char *value = getenv(proxies[i]);

        if (value && is_listed_proxy(adviser, tier, value)) {
            json_set_text(passed, proxies[i], value);
            has_any = true;
        }
    }
    /* The agent's gateway and its own servers are on loopback. */
    for (size_t i = 0; has_any && i < COUNT_OF(exemptions); i++) {
        const char *own = getenv(exemptions[i]) ?: getenv(exemptions[!i]) ?: "";
        cleanup(freep) char *value = format("%s%s", own, text_equal(own, "*") ? "" : &",127.0.0.1,localhost"[!*own]);

        json_set_text(passed, exemptions[i], value);
    }
}

static bool is_redirecting(const char *name) {
    for (size_t i = 0; i < COUNT_OF(redirecting); i++)
        if (fnmatch(redirecting[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

char *variables_describe_withheld(json_object *given, json_object *passed) {
    cleanup(buffer_release) struct buffer options = {0};
    bool has_password = false;

    for (char **variable = environ; *variable; variable++) {
        cleanup(freep) char *name = must(strndup(*variable, strcspn(*variable, "="))),
                            *printable = text_printable(name);

        if (!is_redirecting(name) || json_text(given, name) || json_text(passed, name))
            continue;
        buffer_printf(&options, " --env %s", printable);
        has_password |= strchr(*variable, '@') != NULL;
    }
    if (options.size == 0)
        return NULL;
    return format("`run` withheld variables that may send it elsewhere; to pass them:%s. Their hosts must be among its "
                  "destinations%s",
                  options.bytes, has_password ? ", and it would see the password that one of them holds" : "");
}
