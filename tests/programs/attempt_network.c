/* Actions on sockets, for where Python is too slow to start. */

#include <netdb.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "attempt.h"

/* A name that does not resolve fails with ENXIO. */
static long reach(const char *host, const char *port, int type) {
    struct addrinfo *found;

    if (getaddrinfo(host, port, &(struct addrinfo){.ai_family = AF_INET, .ai_socktype = type}, &found) != 0) {
        errno = ENXIO;
        return -1;
    }
    int fd = socket(AF_INET, type, 0);
    long result = type == SOCK_STREAM ? connect(fd, found->ai_addr, found->ai_addrlen)
                                      : sendto(fd, "hello", 5, 0, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return result;
}

ACTION(connect) {
    return reach(word[0], word[1], SOCK_STREAM);
}

ACTION(send) {
    return reach(word[0], word[1], SOCK_DGRAM);
}

/* A datagram socket's connect is judged as a send is, and needs nobody to take anything. */
ACTION(connect_unix) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path, sizeof(address.sun_path), "%s", word[0]);
    return connect(socket(AF_UNIX, SOCK_DGRAM, 0), (struct sockaddr *)&address, sizeof(address));
}
