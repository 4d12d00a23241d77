#pragma once

#include <curl/curl.h>

#include "base/cleanup.h"

DEFINE_CLEANUP(CURLU *, curl_url_cleanup)
DEFINE_CLEANUP(char *, curl_free)

/* Returns one part of a URL, which the caller frees, or NULL if the URL is malformed or lacks that part. */
char *url_part(const char *url, CURLUPart which);
