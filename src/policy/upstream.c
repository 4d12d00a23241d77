#include "policy/upstream.h"

#include <arpa/inet.h>

#include "agentmon/address.h"
#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

#define MAX_UPSTREAM_BYTES 1024
#define PATH_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~!$&'()+,=:@/"

static bool is_secure(const char *url) {
    return strncasecmp(url, "https://", strlen("https://")) == 0;
}

static unsigned usual_port(const char *url) {
    return is_secure(url) ? 443 : 80;
}

static char *authority_of(const char *url) {
    const char *start = strstr(url, "://") + strlen("://");

    return must(strndup(start, strcspn(start, "/")));
}

static bool is_localhost(const char *authority) {
    return strcspn(authority, ":") == strlen("localhost") &&
           strncasecmp(authority, "localhost", strlen("localhost")) == 0;
}

static bool parse_peer(const char *url, struct destination *ret) {
    cleanup(freep) char *authority = authority_of(url);
    cleanup(freep) char *host =
        is_localhost(authority) ? format("127.0.0.1%s", authority + strlen("localhost")) : text_copy(authority);
    cleanup(freep) char *text = strchr(strchr(host, ']') ?: host, ':') ? format("tcp://%s", host)
                                                                       : format("tcp://%s:%u", host, usual_port(url));
    struct problem unused;

    if (destination_parse(text, true, NOWHERE, ret, &unused) < 0)
        return false;
    if (destination_count(ret) == 1)
        return true;
    free(ret->name);
    return false;
}

struct destination upstream_peer(const char *url) {
    struct destination peer = {0};

    parse_peer(url, &peer);
    return peer;
}

bool upstream_is_public(const char *url) {
    struct destination peer = upstream_peer(url);
    cleanup(freep) char *name = peer.name;

    return !name && network_has_public_address(&peer.network);
}

bool upstream_is_local(const char *url) {
    struct destination peer = upstream_peer(url);
    cleanup(freep) char *name = peer.name;
    struct endpoint address = network_first_address(&peer.network);

    return !name && address_needs_literal_rule(&address);
}

static char *spell_host(const char *url, const struct destination *peer) {
    cleanup(freep) char *authority = authority_of(url);
    bool is_ipv4 = peer->network.address_bits == 32;
    char address[INET6_ADDRSTRLEN];

    if (peer->name || is_localhost(authority))
        return text_copy(peer->name ?: "localhost");
    inet_ntop(is_ipv4 ? AF_INET : AF_INET6, peer->network.address, address, sizeof(address));
    return format(is_ipv4 ? "%s" : "[%s]", address);
}

const char *upstream_parse(const char *text, char **ret) {
    struct destination peer;

    if (!is_secure(text) && strncasecmp(text, "http://", strlen("http://")) != 0)
        return "must begin with https:// or http://";
    if (strlen(text) > MAX_UPSTREAM_BYTES)
        return "is over 1024 bytes";
    if (strpbrk(text, "?#"))
        return "takes no query or fragment";

    cleanup(freep) char *authority = authority_of(text);
    const char *path = strstr(text, "://") + strlen("://") + strlen(authority);
    size_t length = strlen(path);

    if (strchr(authority, '@'))
        return "takes no user or password; name a credential";
    while (length > 0 && path[length - 1] == '/')
        length--;
    cleanup(freep) char *closed = format("%.*s/", (int)length, path);
    if (path[strspn(path, PATH_CHARACTERS)] || strstr(closed, "//") || strstr(closed, "/./") || strstr(closed, "/../"))
        return "needs a plain path, without spaces, %, *, ;, doubled slashes or dot segments";
    if (!parse_peer(text, &peer))
        return "needs one host name or address, and at most one port";

    cleanup(freep) char *host = spell_host(text, &peer);
    cleanup(freep) char *port = peer.ports.first == usual_port(text) ? NULL : format(":%u", peer.ports.first);
    free(peer.name);
    *ret = format("%s://%s%s%.*s", is_secure(text) ? "https" : "http", host, port ?: "", (int)length, path);
    return NULL;
}

bool upstream_within(const char *url, const char *root) {
    const char *rest = text_after(url, root);

    return rest && (!*rest || *rest == '/');
}
