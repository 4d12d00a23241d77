#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct action {
    const char *name;
    long (*run)(char **word);
};

/* An action gets the words after its name, and fails as a system call does. The linker gathers them all. */
#define ACTION(name)                                                                                                   \
    static long attempt_##name(char **word);                                                                           \
    static const struct action action_##name __attribute__((used, section("actions"))) = {#name, attempt_##name};      \
    static long attempt_##name(char **word __attribute__((unused)))

/* Answers with this in place of "ok". */
__attribute__((format(printf, 1, 2))) long answer(const char *format, ...);

/* From now on these stay open after an action. */
void keep_descriptors_up_to(int fd);

/* Makes the call in a child, and gives its errno, or else answers with the status of the program that it became. */
long in_child(long (*call)(char **word), char **word);

static inline long number(const char *word) {
    return strtol(word, NULL, 0);
}
