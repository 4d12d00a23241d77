#include "stage/layers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/log.h"
#include "stage/overlay.h"

/* The overlay copies up each directory on the way to a change. That is no wish to keep its old mode and owner. */
static void follow_access(const struct node *first, const struct node *now, struct node *staged) {
    if (!first || !now || !S_ISDIR(staged->facts.mode) || !S_ISDIR(now->facts.mode) || staged->redirect)
        return;
    if (facts_same_access(&staged->facts, &first->facts)) {
        staged->facts.mode = now->facts.mode;
        staged->facts.uid = now->facts.uid;
        staged->facts.gid = now->facts.gid;
    }
    for (size_t i = 0; i < staged->child_count; i++) {
        struct node *child = staged->children[i];

        follow_access(tree_child(first, child->name), tree_child(now, child->name), child);
    }
}

static int renew_baseline(struct layers *layers) {
    cleanup(tree_freep) struct node *first = take_ptr(layers->baseline);
    int r = tree_scan(layers->real, layers->directory, &layers->baseline);

    if (r == 0)
        follow_access(first, layers->baseline, layers->staged);
    return r;
}

int layers_open(struct stage *stage, bool overwrites, struct layers *layers) {
    int r = stage_load_baseline(stage, &layers->baseline);

    if (r < 0)
        return r;
    layers->directory = json_text(stage->fields, "directory");
    if ((layers->real = stage_open_directory(stage)) < 0)
        return layers->real;
    if ((layers->upper = beneath_open(stage->fd, STAGE_UPPER, O_PATH | O_DIRECTORY)) < 0)
        return log_error(layers->upper, "cannot open %s/" STAGE_UPPER ": %s", stage->path, strerror(-layers->upper));
    return overlay_scan(stage, layers->upper, &layers->staged) ?: overwrites ? renew_baseline(layers) : 0;
}

void layers_release(struct layers *layers) {
    closep(&layers->real);
    closep(&layers->upper);
    tree_freep(&layers->baseline);
    tree_freep(&layers->staged);
}
