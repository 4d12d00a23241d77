#include "gateway/location.h"

#include "base/memory.h"
#include "base/url.h"

/* Returns it with the scheme and the host in lower case and no default port, as an upstream is spelled; or NULL. */
static char *resolve(const char *base, const char *reference) {
    cleanup(curl_url_cleanupp) CURLU *url = must(curl_url());
    cleanup(curl_freep) char *text = NULL;

    if (curl_url_set(url, CURLUPART_URL, base, 0) != CURLUE_OK ||
        curl_url_set(url, CURLUPART_URL, reference, 0) != CURLUE_OK ||
        curl_url_get(url, CURLUPART_URL, &text, CURLU_NO_DEFAULT_PORT) != CURLUE_OK)
        return NULL;

    char *copy = text_copy(text);
    int slashes = 0;
    for (char *at = copy; *at && (slashes += *at == '/') < 3; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    return copy;
}

void location_rewrite(struct reply *reply, const struct route_address *address) {
    for (size_t i = 0; i < reply->headers.count; i++) {
        struct header *header = &reply->headers.list[i];

        if (strcasecmp(header->name, "location") != 0)
            continue;

        cleanup(freep) char *url = resolve(address->url, header->value.bytes);
        const char *rest = url ? text_after(url, address->upstream) : NULL;
        bool is_within = rest && strchr("/?#", *rest);
        char *value = is_within ? format("/%s%s", address->route, rest) : take_ptr(url);

        if (value)
            buffer_replace(&header->value, value, strlen(value));
        if (!is_within && reply->status / 100 == 3)
            text_replace(&header->name, UNFOLLOWED_LOCATION);
    }
}
