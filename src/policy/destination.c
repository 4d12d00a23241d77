#include "policy/destination.h"

#include <arpa/inet.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "policy/domain.h"
#include "policy/path.h"
#include "schema/number.h"

#define MAX_ABSTRACT_BYTES 107
#define URL_COMPLAINT "is a URL; write only its host and port, as in example.com:443 for https://example.com/path"

/* Ends `text` at the first `separator`, and returns what followed, or NULL. */
static char *cut(char *text, const char *separator) {
    char *found = strstr(text, separator);

    if (!found)
        return NULL;
    *found = '\0';
    return found + strlen(separator);
}

bool ports_parse(const char *text, struct ports *ports) {
    cleanup(freep) char *first_text = text_copy(text);
    const char *last_text = cut(first_text, "-");
    unsigned first, last;

    if (!number_parse(first_text, 1, UINT16_MAX, &first) ||
        !number_parse(last_text ? last_text : first_text, first, UINT16_MAX, &last))
        return false;
    ports->first = first;
    ports->last = last;
    return true;
}

/* Resolvers read `10.1` and `0x7f000001` as addresses, and no name ends in a number. */
static bool is_meant_as_address(const char *host) {
    cleanup(freep) char *start = must(strndup(host, strcspn(host, "/")));
    size_t length = strlen(start);

    if (length > 0 && start[length - 1] == '.')
        start[length - 1] = '\0';
    const char *dot = strrchr(start, '.'), *last = dot ? dot + 1 : start;
    return (*last && last[strspn(last, "0123456789")] == '\0') || !*host || inet_aton(start, &(struct in_addr){0});
}

/*
 * Each step returns NULL, or the rest of a sentence about the destination. They cut up the text that they are given,
 * and `name` points into it.
 */

static const char *parse_name(char *text, struct destination *destination) {
    destination->kind = DESTINATION_NAME;
    destination->is_wildcard = text_after(text, "*.");
    destination->name = destination->is_wildcard ? text + strlen("*.") : text;

    const char *complaint = domain_normalize(destination->name);
    if (complaint)
        return complaint;
    for (const char *zone = destination->name; zone; zone = domain_parent(zone))
        if (text_equal(zone, "localhost"))
            return "stands for loopback, which a name never opens; write 127.0.0.1:PORT or [::1]:PORT";
    return NULL;
}

static const char *parse_abstract(char *text, struct destination *destination) {
    const char *after_star = cut(text, "*");

    *destination = (struct destination){.kind = DESTINATION_ABSTRACT, .name = text, .is_wildcard = after_star};
    if (after_star && *after_star)
        return "has a * before its end; only the end of an abstract name may be *";
    if ((!*text && !after_star) || strlen(text) > MAX_ABSTRACT_BYTES)
        return "needs an abstract name of 1 to 107 bytes after the @";
    return NULL;
}

static const char *parse_unix(char *text, struct destination *destination) {
    if (*text == '@')
        return parse_abstract(text + 1, destination);
    *destination = (struct destination){.kind = DESTINATION_SOCKET, .name = text, .is_wildcard = strchr(text, '*')};
    return NULL;
}

static const char *parse_ports(const char *text, bool allows, struct destination *destination) {
    if (!text)
        return "has no port; add one such as :443, or :1-65535 for all";
    if (!ports_parse(text, &destination->ports))
        return "needs " PORTS_ADVICE;
    if (allows && destination->kind == DESTINATION_NAME && destination->ports.protocol == PROTOCOL_UDP &&
        ports_include(&destination->ports, 443))
        return "covers UDP port 443, where QUIC hides the server's name, so only an address can allow it; "
               "clients fall back to TCP";
    return NULL;
}

static const char *parse(char *text, bool allows, struct destination *destination) {
    if (strncasecmp(text, "unix:", strlen("unix:")) == 0)
        return parse_unix(text + strlen("unix:"), destination);
    if (*text == '/')
        return "is a path; for a socket, write unix: in front";
    if (strpbrk(text, " ,\t\n"))
        return "holds a space or a comma; give each destination as its own list entry";

    char *after_scheme = cut(text, "://"), *host = after_scheme ?: text;
    bool is_udp = after_scheme && strcasecmp(text, "udp") == 0;
    if (after_scheme && !is_udp && strcasecmp(text, "tcp") != 0)
        return URL_COMPLAINT;
    destination->ports.protocol = is_udp ? PROTOCOL_UDP : PROTOCOL_TCP;

    /* Both `[fd00::/8]:53` and `[fd00::]/8:53` are in use. */
    char *bracket = *host == '[' ? strchr(host, ']') : NULL;
    if (*host == '[' && !bracket)
        return "has no closing bracket";
    if (bracket)
        host++;
    char *ports = cut(bracket ? bracket : host, ":");
    if (ports && strchr(ports, ':'))
        return "has too many colons; an IPv6 address goes in brackets, as in [2001:db8::1]:443";
    if (bracket && bracket[1] != '\0' && bracket[1] != '/')
        return "needs a colon between the closing bracket and the port";
    if (bracket)
        memmove(bracket, bracket + 1, strlen(bracket));
    if (text_equal(host, "*"))
        return "needs a name after the *, as in *.example.com; every IPv4 address is 0.0.0.0/0";

    bool is_name = !bracket && !is_meant_as_address(host);
    if (is_name && (strchr(host, '/') || (ports && strchr(ports, '/'))))
        return URL_COMPLAINT;
    const char *complaint = is_name ? parse_name(host, destination) : network_parse(host, &destination->network);
    if (complaint)
        return complaint;
    if (ports || allows || after_scheme || !is_name)
        return parse_ports(ports, allows, destination);
    destination->ports = (struct ports){.last = UINT16_MAX, .protocol = PROTOCOL_BOTH};
    return NULL;
}

int destination_parse(const char *text, bool allows, struct position at, struct destination *ret,
                      struct problem *problem) {
    cleanup(freep) char *copy = text_copy(text);
    struct destination destination = {0};
    struct path path;

    const char *complaint = parse(copy, allows, &destination);
    if (complaint)
        return problem_at(problem, at, "the destination " QUOTED " %s", text, complaint);
    if (destination.kind == DESTINATION_SOCKET) {
        int r = path_expand(destination.name, at, &symbolic_place, &path, problem);
        if (r < 0)
            return r;
    }
    if (destination.name)
        destination.name = text_copy(destination.name);
    *ret = destination;
    return 0;
}

int destination_compare(const struct destination *a, const struct destination *b) {
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    if (a->is_wildcard != b->is_wildcard)
        return a->is_wildcard - b->is_wildcard;

    int order = a->name ? strcmp(a->name, b->name) : memcmp(&a->network, &b->network, sizeof(a->network));
    return order ? order : memcmp(&a->ports, &b->ports, sizeof(a->ports));
}

uint64_t destination_count(const struct destination *destination) {
    uint64_t ports = destination->ports.last - destination->ports.first + 1;
    int free_bits = destination->network.address_bits - destination->network.bits;

    return ports << (destination->is_wildcard ? 32 : MIN(free_bits, 32));
}

static bool network_includes(const struct network *outer, const struct network *inner) {
    if (outer->address_bits != inner->address_bits || outer->bits > inner->bits)
        return false;
    for (unsigned bit = 0; bit < outer->bits; bit++)
        if ((outer->address[bit / 8] ^ inner->address[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return true;
}

static bool name_includes(const struct destination *outer, const struct destination *inner) {
    const char *zone = inner->is_wildcard ? inner->name : domain_parent(inner->name);

    if (!outer->is_wildcard)
        return !inner->is_wildcard && strcmp(outer->name, inner->name) == 0;
    while (zone && strcmp(zone, outer->name) != 0)
        zone = domain_parent(zone);
    return zone;
}

bool destination_includes(const struct destination *outer, const struct destination *inner) {
    if (outer->kind != inner->kind || outer->ports.protocol != inner->ports.protocol ||
        outer->ports.first > inner->ports.first || outer->ports.last < inner->ports.last)
        return false;
    if (outer->kind == DESTINATION_NAME)
        return name_includes(outer, inner);
    return outer->kind == DESTINATION_NETWORK && network_includes(&outer->network, &inner->network);
}
