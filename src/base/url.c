#include "base/url.h"

#include "base/memory.h"

char *url_part(const char *url, CURLUPart which) {
    cleanup(curl_url_cleanupp) CURLU *parsed = must(curl_url());
    cleanup(curl_freep) char *part = NULL;

    if (curl_url_set(parsed, CURLUPART_URL, url, 0) != CURLUE_OK || curl_url_get(parsed, which, &part, 0) != CURLUE_OK)
        return NULL;
    return text_copy(part);
}
