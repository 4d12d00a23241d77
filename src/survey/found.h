#pragma once

/* The files that a survey has found, each once, in the order of their finding. */

#include <stdbool.h>
#include <uthash.h>

struct found_file {
    char *path;      /* absolute, with no `..`; it may lead through links, and need not exist */
    const char *why; /* completes "it ..."; NULL for one that only says where others lie */
    UT_hash_handle hh;
};

/* False if it was there already, or `path` is NULL. */
bool found_add(struct found_file **files, const char *path, const char *why);
bool found_has(struct found_file *files, const char *path);
void found_release(struct found_file **files);

/* `name`, or if that is relative, `name` in `directory`. NULL if a `..` in it leads nowhere, or it is too long. */
char *found_path(const char *directory, const char *name);
