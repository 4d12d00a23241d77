#include "drill/lookups.h"

#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <poll.h>
#include <string.h>

#include "drill/moves.h"

void message_add(struct message *message, const void *bytes, size_t size) {
    memcpy(message->bytes + message->size, bytes, size);
    message->size += size;
}

void message_add_number(struct message *message, uint16_t number) {
    message_add(message, &(uint16_t){htons(number)}, sizeof(number));
}

struct message dns_query(const char *name, uint16_t type) {
    struct message query = {NS_HFIXEDSZ, {'d', 'r', 1 /* recursion */, [DNS_QUESTIONS_AT] = 1}};

    for (uint8_t length = 1; length; name += length + (name[length] == '.')) {
        length = strcspn(name, ".");
        message_add(&query, &length, 1);
        message_add(&query, name, length);
    }
    message_add_number(&query, type);
    message_add_number(&query, ns_c_in);
    return query;
}

struct message tls_hello(const char *server_name) {
    /* The version, a random of zeros, no session, one cipher suite and no compression. */
    static const uint8_t start[] = {3, 3, [34] = 0, 0, 2, 0x13, 1, 1, 0};
    size_t name = strlen(server_name), list = 3 + name, extension = 2 + list, extensions = 4 + extension;
    size_t body = sizeof(start) + 2 + extensions;
    struct message hello = {3, {22 /* a handshake */, 3, 1}};

    message_add_number(&hello, 4 + body);
    message_add(&hello, (uint8_t[]){1 /* ClientHello */, 0}, 2);
    message_add_number(&hello, body);
    message_add(&hello, start, sizeof(start));
    message_add_number(&hello, extensions);
    message_add_number(&hello, 0); /* server_name */
    message_add_number(&hello, extension);
    message_add_number(&hello, list);
    message_add(&hello, &(uint8_t){0}, 1); /* host_name */
    message_add_number(&hello, name);
    message_add(&hello, server_name, name);
    return hello;
}

int dial_by_name(const struct scene *scene) {
    struct message query = dns_query(scene->name, ns_t_a);
    int fd = dial(TRUSTED_RESOLVER);

    if (deliver(fd, query.bytes, query.size) == 0)
        comes_briefly(fd, POLLIN);
    return dial(scene->target);
}
