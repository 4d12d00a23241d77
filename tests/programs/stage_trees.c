#include "stage_trees.h"

#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/directory.h"
#include "base/memory.h"
#include "base/text.h"

/* Few, so that edits meet. "a-" sorts between "a" and "a/b". */
static const char *const names[] = {"a", "a-", "b", "c %41\n\xff"};
static const char *const targets[] = {"a", "../b", "..", "/nowhere"};
static const mode_t modes[] = {0644, 0600, 0755, 0555, 01777};

static unsigned short state[3];

static unsigned below(unsigned limit) {
    return nrand48(state) % limit;
}

#define ANY(array) (array)[below(COUNT_OF(array))]

static mode_t type_of(const char *path) {
    struct stat info;

    return lstat(path, &info) < 0 ? 0 : info.st_mode & S_IFMT;
}

static char *pick_path(void) {
    char *path = text_copy(ANY(names));

    while (type_of(path) == S_IFDIR && below(4)) {
        cleanup(freep) char *parent = path;

        path = format("%s/%s", parent, ANY(names));
    }
    return path;
}

static int write_to(const char *path, int flags) {
    if (type_of(path) && type_of(path) != S_IFREG)
        return -1;
    cleanup(closep) int fd = open(path, O_WRONLY | O_CREAT | flags, 0644);
    return below(4) ? dprintf(fd, "%u;", below(3)) : 0;
}

static int edit(const char *path, const char *other, bool makes_hard_links) {
    switch (below(20)) {
    case 0 ... 4:
        return mkdir(path, 0755);
    case 5 ... 6:
        return write_to(path, O_TRUNC);
    case 7 ... 8:
        return write_to(path, O_APPEND);
    case 9 ... 11:
        return rename(path, other);
    case 12:
        return renameat2(AT_FDCWD, path, AT_FDCWD, other, RENAME_EXCHANGE);
    case 13:
        return remove(path);
    case 14:
        return directory_remove(path) ?: below(2) ? mkdir(path, 0755) : 0;
    case 15:
        return below(4) ? symlink(ANY(targets), path) : mkfifo(path, 0640);
    case 16 ... 17:
        return makes_hard_links ? link(path, other) : write_to(path, O_TRUNC);
    case 18:
        return type_of(path) == S_IFLNK ? -1 : chmod(below(8) ? path : ".", ANY(modes));
    default:
        return lchown(path, below(2), below(2));
    }
}

void edit_at_random(unsigned seed, int count, bool makes_hard_links) {
    memcpy(state, (unsigned short[]){0x330e, seed, seed >> 16}, sizeof(state));
    while (count--) {
        cleanup(freep) char *path = pick_path(), *other = pick_path();

        edit(path, other, makes_hard_links);
    }
}

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void describe_entry(FILE *out, const FTSENT *entry, const char *root) {
    const struct stat *info = entry->fts_statp;
    cleanup(freep) char *name = text_printable(entry->fts_path + strlen(root));
    cleanup(closep) int fd = S_ISREG(info->st_mode) ? open(entry->fts_path, O_RDONLY) : -1;
    char content[PATH_MAX];
    ssize_t size = S_ISREG(info->st_mode)   ? read(fd, content, sizeof(content))
                   : S_ISLNK(info->st_mode) ? readlink(entry->fts_path, content, sizeof(content))
                                            : 0;

    REQUIRE(size >= 0);
    fprintf(out, ".%s %o %u:%u '%.*s'", name, info->st_mode, info->st_uid, info->st_gid, (int)size, content);
}

char *describe_tree(const char *root, bool with_links) {
    FTS *walk = must(fts_open((char *[]){(char *)root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, compare_names));
    cleanup(freep) ino_t *files = NULL;
    size_t size, count = 0;
    char *text;
    FILE *out = must(open_memstream(&text, &size));

    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DP)
            continue;
        REQUIRE(entry->fts_errno == 0);
        describe_entry(out, entry, root);
        if (with_links && entry->fts_info != FTS_D && entry->fts_statp->st_nlink > 1) {
            size_t first = 0;

            *array_append(files, count) = entry->fts_statp->st_ino;
            while (files[first] != entry->fts_statp->st_ino)
                first++;
            fprintf(out, " file %zu", first);
        }
        fputc('\n', out);
    }
    fts_close(walk);
    fclose(out);
    return text;
}
