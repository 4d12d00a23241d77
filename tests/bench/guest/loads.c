#include "loads.h"

#include <err.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void open_and_close(unsigned turn __attribute__((unused)), char **arguments) {
    int fd = open(arguments[0], O_RDONLY);

    if (fd < 0)
        err(1, "%s", arguments[0]);
    close(fd);
}

/* More names than the hooks remember. */
static void open_each(unsigned turn, char **arguments) {
    char path[256];

    snprintf(path, sizeof(path), "%s/module_%u.py", arguments[0], turn % 1000);
    open_and_close(turn, (char *[]){path});
}

static void write_byte(unsigned turn, char **arguments) {
    static int fd;

    if (turn == 0)
        fd = open(arguments[0], O_WRONLY | O_CREAT, 0644);
    if (pwrite(fd, "x", 1, 0) != 1)
        err(1, "%s", arguments[0]);
}

static int connect_to_peer(unsigned host, unsigned port) {
    struct sockaddr_in peer = {AF_INET, htons(port), {htonl(PEER_NETWORK | (host & 0xffff))}, {0}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    if (connect(fd, (struct sockaddr *)&peer, sizeof(peer)) < 0)
        err(1, "connect");
    return fd;
}

/* To another address each time, so that no two records fold. */
static void connect_and_close(unsigned turn, char **arguments __attribute__((unused))) {
    int fd = connect_to_peer(256 + turn, CLOSING_PORT);
    char byte;

    if (read(fd, &byte, 1) != 0)
        err(1, "the peer did not close");
    close(fd);
}

static void send_bulk(unsigned turn, char **arguments __attribute__((unused))) {
    static char data[BULK_BYTES];
    static int fd;

    if (turn == 0)
        fd = connect_to_peer(1, SWALLOWING_PORT);
    if (write(fd, data, sizeof(data)) != sizeof(data))
        err(1, "write");
}

static void look_up(unsigned turn, char **arguments) {
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM}, *found;
    char name[256];

    snprintf(name, sizeof(name), "host%u.%s", turn, arguments[0]);
    int r = getaddrinfo(name, NULL, &wanted, &found);
    if (r != 0)
        errx(1, "%s: %s", name, gai_strerror(r));
    freeaddrinfo(found);
}

static void run_program(unsigned turn __attribute__((unused)), char **arguments) {
    static char *const environment[] = {"PATH=/usr/bin", "HOME=/tmp", NULL};
    int status = -1;
    pid_t child = fork();

    if (child == 0) {
        execve(arguments[0], arguments, environment);
        err(1, "%s", arguments[0]);
    }
    if (waitpid(child, &status, 0) != child || status != 0)
        errx(1, "%s ended with status %#x", arguments[0], status);
}

const struct load *load_find(const char *name) {
    static const struct load loads[] = {
        {"open", open_and_close, true}, {"open-each", open_each, true},        {"open-steadily", open_and_close, false},
        {"write", write_byte, true},    {"connect", connect_and_close, false}, {"send", send_bulk, false},
        {"lookup", look_up, false},     {"run", run_program, false},           {0},
    };
    const struct load *load = loads;

    while (load->name && strcmp(load->name, name) != 0)
        load++;
    return load->name ? load : NULL;
}
