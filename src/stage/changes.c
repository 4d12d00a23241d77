/*
 * The agent saw the upper layer over the baseline, by the rules in the kernel's
 * Documentation/filesystems/overlayfs.rst. The real directory is asked only whether it still is as the baseline says,
 * and for the bytes of its files.
 */

#include "stage/changes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "stage/content.h"
#include "stage/renames.h"

#define CHANGED "changed meanwhile"
#define REMOVED "removed meanwhile"
#define CREATED "created meanwhile"
#define FILLED "has gained entries meanwhile"
#define ORPHANED "its directory was removed or replaced meanwhile"

struct comparison {
    const struct layers *layers;
    struct changes changes;
    int error;
};

/* What is at a path of the real directory now. */
struct observation {
    struct facts facts;
    bool has_parent;
};

static void fail(struct comparison *comparison, const char *path, int error) {
    if (!comparison->error)
        comparison->error = log_error(error, "cannot read %s: %s", path, strerror(-error));
}

static struct observation look(struct comparison *comparison, const char *path) {
    struct observation seen = {0};
    const char *name;
    cleanup(closep) int parent = beneath_open_parent(comparison->layers->real, path, &name);
    int r = parent < 0 ? parent : facts_at(parent, name, &seen.facts);

    seen.has_parent = parent >= 0;
    if (r < 0 && (r == -EXDEV || !beneath_is_gone(r)))
        fail(comparison, path, r);
    return seen;
}

static void note(struct comparison *comparison, enum change_kind kind, const struct node *before,
                 const struct node *after, const char *conflict) {
    *array_append(comparison->changes.items, comparison->changes.count) = (struct change){
        .kind = kind,
        .from = before ? tree_path(before) : NULL,
        .to = after ? tree_path(after) : NULL,
        .before = before ? before->facts : (struct facts){0},
        .after = after ? after->facts : (struct facts){0},
        .conflict = conflict,
    };
}

static const char *conflict_over(const struct node *earlier, const struct observation *now) {
    if (!now->facts.mode)
        return now->has_parent ? REMOVED : ORPHANED;
    return facts_untouched(&earlier->facts, &now->facts) ? NULL : CHANGED;
}

/* Whether the real directory has an entry that neither `earlier` nor `staged` has. */
static bool has_strangers(struct comparison *comparison, const char *path, const struct node *earlier,
                          const struct node *staged) {
    int fd = beneath_open(comparison->layers->real, path, O_RDONLY | O_DIRECTORY);

    if (fd < 0) {
        if (!beneath_is_gone(fd))
            fail(comparison, path, fd);
        return false;
    }
    cleanup(closedirp) DIR *directory = must(fdopendir(fd));
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..") &&
            !tree_child(earlier, entry->d_name) && !tree_child(staged, entry->d_name))
            return true;
    return false;
}

static void note_deletion(struct comparison *comparison, const struct node *earlier) {
    if (earlier->is_renamed)
        return;
    cleanup(freep) char *path = tree_path(earlier);
    struct observation now = look(comparison, path);
    if (!now.facts.mode)
        return;
    const char *conflict = conflict_over(earlier, &now);
    if (!conflict && S_ISDIR(earlier->facts.mode) && has_strangers(comparison, path, earlier, NULL))
        conflict = FILLED;
    note(comparison, CHANGE_DELETED, earlier, NULL, conflict);
    for (size_t i = 0; i < earlier->child_count; i++)
        note_deletion(comparison, earlier->children[i]);
}

/* A copy-up alone is no change, nor is what someone else has done alike. A hard link is, even to the same bytes. */
static bool is_in_place(const struct comparison *comparison, const struct node *staged, const char *real_path,
                        const struct observation *now) {
    cleanup(freep) char *path = tree_path(staged);

    return !S_ISDIR(staged->facts.mode) && staged->facts.links == 1 &&
           content_equal((struct place){comparison->layers->upper, path, &staged->facts},
                         (struct place){comparison->layers->real, real_path, &now->facts});
}

/* Makes room for `staged` in the directory `home`, which is NULL if it is new too. False if it is there already. */
static bool vacate(struct comparison *comparison, const struct node *home, const struct node *staged,
                   const char **ret_conflict) {
    const struct node *earlier = tree_child(home, staged->name);

    *ret_conflict = NULL;
    if (!home)
        return true;
    cleanup(freep) char *parent = tree_path(home), *path = path_join(parent, staged->name);
    struct observation now = look(comparison, path);
    if (earlier)
        note_deletion(comparison, earlier);
    struct observation above = look(comparison, parent);
    *ret_conflict = !facts_same_file(&home->facts, &above.facts) ? ORPHANED
                    : now.facts.mode && !earlier                 ? CREATED
                                                                 : NULL;
    return earlier || !is_in_place(comparison, staged, path, &now);
}

/* With no earlier entry, the agent deleted what someone else had made meanwhile. */
static void compare_whiteout(struct comparison *comparison, const struct node *home, const struct node *staged) {
    const struct node *earlier = tree_child(home, staged->name);

    if (earlier) {
        note_deletion(comparison, earlier);
    } else if (home) {
        cleanup(freep) char *parent = tree_path(home), *path = path_join(parent, staged->name);
        struct observation now = look(comparison, path);

        if (now.facts.mode)
            *array_append(comparison->changes.items, comparison->changes.count) =
                (struct change){CHANGE_DELETED, take_ptr(path), .before = now.facts, .conflict = CREATED};
    }
}

static void compare_file(struct comparison *comparison, const struct node *home, const struct node *staged) {
    const struct node *earlier = tree_child(home, staged->name);
    bool is_copied = content_is_copied(staged->facts.mode);
    const char *conflict;

    if (earlier && (earlier->facts.mode & S_IFMT) == (staged->facts.mode & S_IFMT)) {
        cleanup(freep) char *path = tree_path(earlier);
        struct observation now = look(comparison, path);

        if (is_in_place(comparison, staged, path, &now))
            return;
        if (is_copied)
            note(comparison, CHANGE_MODIFIED, earlier, staged, conflict_over(earlier, &now));
        else
            note(comparison, CHANGE_SKIPPED, NULL, staged, NULL);
    } else if (vacate(comparison, home, staged, &conflict)) {
        note(comparison, is_copied ? CHANGE_ADDED : CHANGE_SKIPPED, NULL, staged, is_copied ? conflict : NULL);
    }
}

/* The earlier directory that this one is, or NULL if it is new. One that was removed and made again is the same. */
static const struct node *counterpart(const struct node *home, const struct node *staged) {
    const struct node *earlier = tree_child(home, staged->name);

    if (staged->source && staged->redirect)
        return staged->source;
    return earlier && S_ISDIR(earlier->facts.mode) && !earlier->is_renamed ? earlier : NULL;
}

static void compare_kept_directory(struct comparison *comparison, const struct node *earlier,
                                   const struct node *staged) {
    cleanup(freep) char *path = tree_path(earlier);
    struct observation now = look(comparison, path);

    if (staged->source != earlier && has_strangers(comparison, path, earlier, staged))
        note(comparison, CHANGE_MODIFIED, earlier, staged, FILLED);
    else if (!facts_same_access(&staged->facts, &earlier->facts) && !facts_same_access(&staged->facts, &now.facts))
        note(comparison, CHANGE_MODIFIED, earlier, staged,
             conflict_over(earlier, &now)
                 ?: facts_same_access(&earlier->facts, &now.facts) ? NULL
                                                                   : CHANGED);
}

static void compare_moved_directory(struct comparison *comparison, const struct node *home, const struct node *earlier,
                                    const struct node *staged) {
    const char *conflict;

    vacate(comparison, home, staged, &conflict);
    if (!earlier) {
        /* A redirect that leads nowhere: the agent renamed what someone else had made meanwhile. */
        note(comparison, CHANGE_ADDED, NULL, staged,
             conflict
                 ?: staged->redirect && !staged->is_opaque ? CHANGED
                                                           : NULL);
        return;
    }
    cleanup(freep) char *path = tree_path(earlier);
    struct observation now = look(comparison, path);
    conflict = conflict ?: conflict_over(earlier, &now);
    if (!conflict && !facts_same_access(&earlier->facts, &now.facts) && !facts_same_access(&staged->facts, &now.facts))
        conflict = CHANGED;
    note(comparison, CHANGE_RENAMED, earlier, staged, conflict);
}

static void compare_entries(struct comparison *comparison, const struct node *home, const struct node *staged) {
    for (size_t i = 0; i < staged->child_count; i++) {
        const struct node *child = staged->children[i];

        if (child->is_whiteout) {
            compare_whiteout(comparison, home, child);
        } else if (!S_ISDIR(child->facts.mode)) {
            compare_file(comparison, home, child);
        } else {
            const struct node *earlier = counterpart(home, child);

            if (earlier && earlier == tree_child(home, child->name))
                compare_kept_directory(comparison, earlier, child);
            else
                compare_moved_directory(comparison, home, earlier, child);
            compare_entries(comparison, earlier, child);
        }
    }
    for (size_t i = 0; home && staged->source != home && i < home->child_count; i++)
        if (!tree_child(staged, home->children[i]->name))
            note_deletion(comparison, home->children[i]);
}

/* A redirect is a path from the root, or a name within the parent's source. */
static void find_sources(struct node *baseline, struct node *staged) {
    for (size_t i = 0; i < staged->child_count; i++) {
        struct node *child = staged->children[i];
        const char *name = child->redirect ?: child->name;

        if (!S_ISDIR(child->facts.mode))
            continue;
        struct node *source = child->is_opaque ? NULL
                              : name[0] == '/' ? tree_find(baseline, name)
                                               : tree_child(staged->source, name);
        if (source && source->parent && S_ISDIR(source->facts.mode) && !source->is_renamed) {
            child->source = source;
            source->is_renamed = child->redirect;
        }
        find_sources(baseline, child);
    }
}

/* What goes comes before what takes its place, and the root before all. */
static int compare_changes(const void *a, const void *b) {
    const struct change *one = a, *other = b;

    return text_equal(change_path(other), ".") - text_equal(change_path(one), ".")
               ?: strcmp(change_path(one), change_path(other)) ?: !other->to - !one->to;
}

int changes_find(const struct layers *layers, struct changes *ret) {
    struct comparison comparison = {.layers = layers};

    layers->staged->source = layers->baseline;
    find_sources(layers->baseline, layers->staged);
    compare_kept_directory(&comparison, layers->baseline, layers->staged);
    compare_entries(&comparison, layers->baseline, layers->staged);
    if (comparison.error) {
        changes_release(&comparison.changes);
        return comparison.error;
    }
    renames_pair(layers, &comparison.changes);
    if (comparison.changes.items)
        qsort(comparison.changes.items, comparison.changes.count, sizeof(struct change), compare_changes);
    *ret = comparison.changes;
    return 0;
}

void changes_release(struct changes *changes) {
    for (size_t i = 0; i < changes->count; i++) {
        free(changes->items[i].from);
        free(changes->items[i].to);
    }
    free(changes->items);
    *changes = (struct changes){0};
}

size_t changes_count_conflicts(const struct changes *changes) {
    size_t count = 0;

    for (size_t i = 0; i < changes->count; i++)
        count += changes->items[i].conflict != NULL;
    return count;
}

const char *change_kind_name(enum change_kind kind) {
    static const char *const names[CHANGE_KIND_COUNT] = {"added", "modified", "deleted", "renamed", "skipped"};

    return names[kind];
}
