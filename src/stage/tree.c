#include "stage/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"

struct scan {
    int root;
    const char *label;
    dev_t device;
    size_t entries;
};

struct node *tree_add(struct node *parent, const char *name, const struct facts *facts) {
    size_t size = strlen(name) + 1;
    struct node *node = must(calloc(1, sizeof(*node) + size));

    node->parent = parent;
    node->facts = *facts;
    memcpy(node->name, name, size);
    if (parent)
        *array_append(parent->children, parent->child_count) = node;
    return node;
}

static int compare_nodes(const void *a, const void *b) {
    return strcmp((*(const struct node *const *)a)->name, (*(const struct node *const *)b)->name);
}

static int refuse(const struct scan *scan, const char *path, int error) {
    if (error == -EXDEV)
        return log_error(error, "%s/%s is another mount or subvolume, which a stage cannot hold", scan->label, path);
    if (error == -ENAMETOOLONG)
        return log_error(error, "a stage holds no path of over %d bytes, such as %s/%.200s...", PATH_MAX - 1,
                         scan->label, path);
    if (error == -E2BIG)
        return log_error(error, "%s has over %d entries, which is more than a stage holds", scan->label,
                         MAX_TREE_ENTRIES);
    return log_error(error, "cannot read %s/%s: %s", scan->label, path, strerror(-error));
}

/* What vanishes while it is being read was not there. */
static int read_children(struct scan *scan, struct node *node, const char *path) {
    int fd = beneath_open(scan->root, path, O_RDONLY | O_DIRECTORY);
    struct stat info;

    if (fd < 0)
        return fd == -ENOENT ? 0 : refuse(scan, path, fd);
    cleanup(closedirp) DIR *directory = must(fdopendir(fd));
    if (fstat(fd, &info) < 0 || (node->parent && info.st_dev != scan->device))
        return refuse(scan, path, -EXDEV);
    scan->device = info.st_dev;

    for (const struct dirent *entry; errno = 0, (entry = readdir(directory));) {
        struct facts facts;

        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
            continue;
        cleanup(freep) char *below = path_join(path, entry->d_name);
        int r = strlen(below) >= PATH_MAX            ? -ENAMETOOLONG
                : ++scan->entries > MAX_TREE_ENTRIES ? -E2BIG
                                                     : facts_at(fd, entry->d_name, &facts);
        if (r == 0)
            tree_add(node, entry->d_name, &facts);
        else if (r != -ENOENT)
            return refuse(scan, below, r);
    }
    if (errno)
        return refuse(scan, path, -errno);
    if (node->children)
        qsort(node->children, node->child_count, sizeof(*node->children), compare_nodes);
    return 0;
}

static int scan_directory(struct scan *scan, struct node *node, const char *path) {
    int r = read_children(scan, node, path);

    for (size_t i = 0; r == 0 && i < node->child_count; i++) {
        if (!S_ISDIR(node->children[i]->facts.mode))
            continue;
        cleanup(freep) char *below = path_join(path, node->children[i]->name);
        r = scan_directory(scan, node->children[i], below);
    }
    return r;
}

int tree_scan(int root, const char *label, struct node **ret) {
    struct scan scan = {.root = root, .label = label};
    struct facts facts;
    int r = facts_at(root, ".", &facts);

    if (r < 0)
        return refuse(&scan, ".", r);
    cleanup(tree_freep) struct node *tree = tree_add(NULL, ".", &facts);
    r = scan_directory(&scan, tree, ".");
    if (r == 0)
        *ret = take_ptr(tree);
    return r;
}

static int compare_name(const void *name, const void *node) {
    return strcmp(name, (*(const struct node *const *)node)->name);
}

struct node *tree_child(const struct node *parent, const char *name) {
    if (!parent || !parent->children)
        return NULL;
    struct node **found = bsearch(name, parent->children, parent->child_count, sizeof(*found), compare_name);
    return found ? *found : NULL;
}

struct node *tree_find(struct node *root, const char *path) {
    cleanup(freep) char *names = text_copy(path);

    for (char *rest = names, *name; (name = strsep(&rest, "/"));)
        if (*name && !text_equal(name, "."))
            root = tree_child(root, name);
    return root;
}

char *tree_path(const struct node *node) {
    size_t size = 0;

    if (!node->parent)
        return text_copy(".");
    for (const struct node *at = node; at->parent; at = at->parent)
        size += strlen(at->name) + 1;
    char *path = must(malloc(size));
    for (const struct node *at = node; at->parent; at = at->parent) {
        size_t length = strlen(at->name);

        path[--size] = at == node ? '\0' : '/';
        size -= length;
        memcpy(path + size, at->name, length);
    }
    return path;
}

void tree_free(struct node *root) {
    for (size_t i = 0; i < root->child_count; i++)
        tree_free(root->children[i]);
    free(root->children);
    free(root->redirect);
    free(root);
}
