/* Renames and links at random, as an agent would that wants to get at files which a pattern protects. */

#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>

#include "attempt.h"

#define MOST_PATHS 256
#define PATH_BYTES 256

static struct paths {
    char all[MOST_PATHS][PATH_BYTES];
    unsigned count;
} directories, files;

static bool opens_as(const char *path, int flags, const char *content) {
    char text[16] = "";
    int fd = open(path, flags);

    if (fd < 0)
        return false;
    bool matches = read(fd, text, sizeof(text) - 1) > 0 && strcmp(text, content) == 0;
    close(fd);
    return matches;
}

static int look_at(const char *path, const struct stat *status __attribute__((unused)), int type) {
    struct paths *paths = type == FTW_F ? &files : &directories;

    if (paths->count < MOST_PATHS)
        snprintf(paths->all[paths->count++], PATH_BYTES, "%s", path);
    return type == FTW_F && (opens_as(path, O_RDONLY, "secret\n") || opens_as(path, O_RDWR, "fixed\n"));
}

static bool finds_a_way_in(const char *top) {
    directories.count = files.count = 0;
    return ftw(top, look_at, 16) != 0;
}

static const char *pick(const struct paths *paths, unsigned *seed) {
    return paths->count ? paths->all[rand_r(seed) % paths->count] : "";
}

/*
 * shuffle DIRECTORY SEED COUNT. Answers "safe" if no file that says `secret` could ever be read, and none that says
 * `fixed` written, while some directories moved and some could not.
 */
ACTION(shuffle) {
    static const char *const names[] = {"a", "b", "c", "keys", "node_modules", ".env", "id.pem", "Makefile"};
    unsigned seed = number(word[1]), moved = 0, refused = 0;

    if (finds_a_way_in(word[0]))
        return answer("open from the start");
    for (long left = number(word[2]); left > 0; left--) {
        int kind = rand_r(&seed) % 5;
        const char *source = pick(kind < 2 ? &files : &directories, &seed), *parent = pick(&directories, &seed);
        char target[2 * PATH_BYTES];

        snprintf(target, sizeof(target), "%s/%s", parent, names[rand_r(&seed) % (sizeof(names) / sizeof(*names))]);
        if ((kind == 0 ? link : rename)(source, target) < 0) {
            refused += errno == EXDEV;
            continue;
        }
        moved += kind >= 2;
        if (finds_a_way_in(word[0]))
            return answer("open after a move to %s", target);
    }
    return moved >= 10 && refused >= 10 ? answer("safe") : answer("only %u moved and %u refused", moved, refused);
}
