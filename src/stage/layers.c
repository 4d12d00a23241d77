#include "stage/layers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/log.h"
#include "stage/overlay.h"

/* Whoever can write its parent could put a directory here that they cannot write themselves. */
static int renew_baseline(const struct stage *stage, struct layers *layers) {
    const char *directory = json_text(stage->fields, "directory");
    cleanup(tree_freep) struct node *first = take_ptr(layers->baseline);
    int r = tree_scan(layers->real, directory, &layers->baseline);

    if (r == 0 && layers->baseline->facts.uid != first->facts.uid)
        return log_error(-ESTALE, "%s has another owner than when it was staged", directory);
    return r;
}

int layers_open(struct stage *stage, bool overwrites, struct layers *layers) {
    int r = stage_load_baseline(stage, &layers->baseline);

    if (r < 0)
        return r;
    if ((layers->real = stage_open_directory(stage, overwrites)) < 0)
        return layers->real;
    if ((layers->upper = beneath_open(stage->fd, STAGE_UPPER, O_PATH | O_DIRECTORY)) < 0)
        return log_error(layers->upper, "cannot open %s/" STAGE_UPPER ": %s", stage->path, strerror(-layers->upper));
    return (overwrites ? renew_baseline(stage, layers) : 0) ?: overlay_scan(stage, layers->upper, &layers->staged);
}

void layers_release(struct layers *layers) {
    closep(&layers->real);
    closep(&layers->upper);
    tree_freep(&layers->baseline);
    tree_freep(&layers->staged);
}
