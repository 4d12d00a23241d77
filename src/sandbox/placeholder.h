#pragma once

/*
 * A mount needs a file to cover. Where the user has none, a placeholder stands there for as long as some run needs it.
 * It is an empty JSON object, since the user's own program may read it meanwhile.
 */

struct placeholder {
    int directory, fd;
    const char *name;
};

/* Opens the user's file, or a placeholder. `ret->fd` is to be covered. Returns a negative errno. */
int placeholder_open(int directory, const char *name, struct placeholder *ret);

/* If it is a placeholder, uncovers it, and removes it unless another run has it too. */
void placeholder_release(struct placeholder *placeholder);
