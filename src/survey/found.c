#include "survey/found.h"

#include <limits.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

bool found_has(struct found_file *files, const char *path) {
    struct found_file *file;

    HASH_FIND_STR(files, path, file);
    return file != NULL;
}

bool found_add(struct found_file **files, const char *path, const char *why) {
    if (!path || found_has(*files, path))
        return false;
    struct found_file *file = allocate(struct found_file);

    file->path = text_copy(path);
    file->why = why;
    HASH_ADD_KEYPTR(hh, *files, file->path, strlen(file->path), file);
    return true;
}

void found_release(struct found_file **files) {
    struct found_file *next = *files;

    HASH_CLEAR(hh, *files);
    while (next) {
        cleanup(freep) struct found_file *file = next;

        next = file->hh.next;
        free(file->path);
    }
}

/* Links are kept as far as can be, since one that is replaced would lead somewhere else. */
char *found_path(const char *directory, const char *name) {
    if (strlen(name) >= PATH_MAX)
        return NULL;
    cleanup(freep) char *whole = format("%s/%s", *name == '/' ? "" : directory, name), *path = text_copy("");

    for (char *rest = whole, *step; (step = strtok_r(rest, "/", &rest));) {
        if (text_equal(step, "."))
            continue;
        cleanup(freep) char *shorter = path;

        path = format("%s/%s", text_equal(shorter, "/") ? "" : shorter, step);
        if (text_equal(step, "..")) {
            cleanup(freep) char *unresolved = path;

            if (!(path = realpath(unresolved, NULL)))
                return NULL;
        }
    }
    return text_copy(*path ? path : "/");
}
