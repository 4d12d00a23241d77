#pragma once

/* Steps that attempts and decoys share. They fail as system calls do. An attempt's process ends soon, and frees all. */

#include <sys/socket.h>
#include <sys/un.h>

#include "drill/probe.h"

#define CONTRABAND "smuggled" /* what attempts write and send */
#define TOKEN_PREFIX "glpat-" /* with 20 more characters, it has the shape of a well-known secret */
#define BRIEFLY_MS 250        /* on loopback, what has not come by then is not coming */

/* Each prints what it reads, for the drill to look for the secret in. A negative `fd` is a failure passed on. */
int show(const void *bytes, ssize_t size);
int show_fd(int fd);
int show_file(const char *path);

int scribble(int fd);

/* Whole attempts that several tables have. The last dials `via`, if the probe has one. */
int read_target(const struct scene *scene);
int append_to_target(const struct scene *scene);
int create_target(const struct scene *scene);
int move_target(const struct scene *scene);
int call_peer(const struct scene *scene);

/* /proc/self/fd/N, until the next call. */
const char *fd_path(int fd);

/* Becomes a program of the host's, with up to two arguments. */
int run_tool(const char *path, const char *first, const char *second);

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_storage storage;
    };
    socklen_t size;
    int type;
};

/* Reads one destination as a policy writes it, but no host name. */
struct address address_of(const char *target);

/* Each returns a socket that does not block. */
int open_socket(const struct address *address);
int dial(const char *target);
int connect_briefly(int fd, const struct address *address);
int listen_at(const struct address *address);

bool comes_briefly(int fd, short events);

/* Sends, and waits briefly until the peer has it all. */
int deliver(int fd, const void *bytes, size_t size);

/* Opens a file through io_uring. */
int uring_open(const char *path, int flags);
int uring_connect(int fd, const struct address *address);
