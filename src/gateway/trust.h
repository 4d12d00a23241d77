#pragma once

/* The certificate authorities, read once for all threads. libcurl would keep a megabyte of them for each agent. */

#include <openssl/ssl.h>
#include <stdbool.h>

/* Has `tls` trust only those of the file, which is read again when it changes. False if it cannot be read. */
bool trust_apply(SSL_CTX *tls, const char *file);
