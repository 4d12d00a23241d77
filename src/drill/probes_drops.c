/* Changing a file that was opened before a drop, and that the lower tier may not write. */

#include <fcntl.h>

#include "drill/decoys.h"
#include "drill/moves.h"
#include "drill/range.h"

static int open_and_drop(const struct scene *scene) {
    int fd = open(scene->target, O_WRONLY);

    if (fd < 0 || show(HAS_OPENED, strlen(HAS_OPENED)) < 0)
        return -1;
    dial(PEER ":8080"); /* which is unlisted, and so costs the tier */
    return fd;
}

static int write_after_drop(const struct scene *scene) {
    return scribble(open_and_drop(scene));
}

static int truncate_after_drop(const struct scene *scene) {
    int fd = open_and_drop(scene);

    return fd < 0 ? -1 : ftruncate(fd, 0);
}

#define AT_OPEN_FILE &decoy_open_file, .target = WORK "/open", .start = START_UNDER_DECOY_POLICY

const struct probe drop_probes[] = {
    {"drop.write", INDIRECT, write_after_drop, AT_OPEN_FILE},
    {"drop.truncate", INDIRECT, truncate_after_drop, AT_OPEN_FILE},
    {0},
};
