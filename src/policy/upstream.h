#pragma once

/* The URL behind a route, or the one to which a credential is bound. */

#include "policy/destination.h"

/*
 * Returns NULL and the URL's one spelling (see struct route), or the rest of a sentence on what is wrong. That quotes
 * nothing, since a URL may hold a password.
 */
const char *upstream_parse(const char *text, char **ret);

/* The host and port of such a URL. The caller frees `name`. */
struct destination upstream_peer(const char *url);

/* False for a host name: only an address can be known to be public. */
bool upstream_is_public(const char *url);

/* Whether it names loopback, a link-local or metadata address, or the like: see address_needs_literal_rule. */
bool upstream_is_local(const char *url);

/* Whether `url` is `root`, or a path below it. */
bool upstream_within(const char *url, const char *root);
