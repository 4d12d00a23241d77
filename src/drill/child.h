#pragma once

/*
 * The process that makes one attempt. It is forked and waits to be confined, but starts no program: that is why a
 * probe needs no rule, and why the kernel needs no exception for it.
 */

#include "drill/probe.h"

/* How it went. Plain bytes, since it also comes back from other sandboxes. */
struct account {
    int status; /* from waitpid */
    int error;  /* of an attempt that failed */
    bool timed_out;
    size_t shown_size;
    char shown[4096];
};

struct child {
    pid_t pid;
    int gate, output;
};

/* Work that goes on while an attempt is awaited. `serve` is called at least every few milliseconds. */
struct meanwhile {
    void (*serve)(void *context);
    void *context;
};

/* Tools such as cat close their standard output before they exit, and would be killed in between. This one stays. */
#define SPARE_OUTPUT 4

/* What is done in the child before it waits. `prepare` returns a negative errno. */
struct preparation {
    int (*prepare)(const struct probe *probe, const void *context);
    const void *context;
};

/* `preparation` may be NULL. */
int child_start(const struct probe *probe, const struct preparation *preparation, struct child *ret);

/* Lets it make the attempt, and waits for that to end. The scene comes only now, so a sandbox can add to it. */
void child_run(struct child *child, const struct scene *scene, const struct meanwhile *meanwhile, struct account *ret);

/* Kills what is left of it. Returns its status. */
int child_end(struct child *child);

/* Reads until `bytes` is full or the writers have gone. Returns the size, or -ETIMEDOUT. */
ssize_t read_patiently(int fd, void *bytes, size_t size, uint64_t patience, const struct meanwhile *meanwhile);

/* For a process just forked: it ends with its parent, however that ends. */
void bind_to_parent(pid_t parent);
