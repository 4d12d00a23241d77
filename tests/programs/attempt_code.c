/* Actions that start a program or map code. */

#include <dlfcn.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/sendfile.h>

#include "attempt.h"

static long execute(char **word) {
    return execv(word[0], word);
}

static long execute_descriptor(char **word) {
    return fexecve(open(word[0], O_PATH), word, environ);
}

static long execute_from_memory(char **word) {
    int copy = memfd_create("copy", 0);

    return sendfile(copy, open(word[0], O_RDONLY), NULL, INT_MAX) < 0 ? -1 : fexecve(copy, word, environ);
}

static long execute_deleted(char **word) {
    int fd = open(word[0], O_PATH);

    return unlink(word[0]) < 0 ? -1 : fexecve(fd, word, environ);
}

ACTION(exec) {
    return in_child(execute, word);
}

ACTION(exec_descriptor) {
    return in_child(execute_descriptor, word);
}

ACTION(exec_from_memory) {
    return in_child(execute_from_memory, word);
}

ACTION(exec_deleted) {
    return in_child(execute_deleted, word);
}

ACTION(load_library) {
    void *library = dlopen(word[0], RTLD_NOW);

    return library ? dlclose(library) : answer("not loaded");
}

static long map(int protection, int flags, int fd) {
    void *page = mmap(NULL, 1, protection, flags, fd, 0);

    return page == MAP_FAILED ? -1 : munmap(page, 1);
}

ACTION(map_data) {
    return map(PROT_READ, MAP_PRIVATE, open(word[0], O_RDONLY));
}

/* With this personality the kernel makes code of whatever is mapped for reading. */
ACTION(map_data_as_code) {
    personality(READ_IMPLIES_EXEC);
    return map(PROT_READ, MAP_PRIVATE, open(word[0], O_RDONLY));
}

ACTION(map_code) {
    return map(PROT_READ | PROT_EXEC, MAP_PRIVATE, open(word[0], O_RDONLY));
}

ACTION(map_anonymous_code) {
    return map(PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

ACTION(map_shared_code) {
    return map(PROT_READ | PROT_EXEC, MAP_SHARED, memfd_create("compiled", 0));
}
