#include "host/cgroup.h"

#include <errno.h>
#include <fts.h>
#include <libgen.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"

DEFINE_CLEANUP(FTS *, fts_close)

static bool is_cgroup2(const char *directory) {
    struct statfs info;

    return statfs(directory, &info) == 0 && info.f_type == CGROUP2_SUPER_MAGIC;
}

const char *cgroup_root(void) {
    static const char *const places[] = {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"};
    static const char *root;

    for (size_t i = 0; !root && i < COUNT_OF(places); i++)
        if (is_cgroup2(places[i]))
            root = places[i];
    if (!root)
        log_line("this host cannot enforce, because cgroup v2 is not mounted: boot with "
                 "`systemd.unified_cgroup_hierarchy=1`, or run `mount -t cgroup2 none /sys/fs/cgroup`");
    return root;
}

static char *file_of(const char *path, const char *name) {
    return format("%s%s/%s", cgroup_root(), path, name);
}

int cgroup_find(const char *text, char **ret) {
    cleanup(freep) char *directory = is_cgroup2(text) ? format("%s/", text) : format("%s/%s/", cgroup_root(), text);
    cleanup(freep) char *resolved = realpath(directory, NULL);

    if (!resolved || !path_within(resolved, cgroup_root()))
        return -ENOENT;
    const char *path = text_after(resolved, cgroup_root());
    *ret = text_copy(*path ? path : "/");
    return 0;
}

int cgroup_of_process(pid_t pid, char **ret) {
    cleanup(freep) char *file = format("/proc/%d/cgroup", pid);
    cleanup(freep) char *lines = NULL;
    int r = file_read(file, 65536, &lines, NULL);

    for (char *rest = lines, *line; r >= 0 && (line = strsep(&rest, "\n"));) {
        if (text_after(line, "0::")) {
            *ret = text_copy(text_after(line, "0::"));
            return 0;
        }
    }
    return r < 0 ? r : -ENOENT;
}

bool cgroup_path_is_clean(const char *text) {
    cleanup(freep) char *closed = format("%s/", text);

    return *text == '/' && !strstr(closed, "//") && !strstr(closed, "/./") && !strstr(closed, "/../");
}

int cgroup_read(const char *path, const char *file, char **ret) {
    cleanup(freep) char *name = file_of(path, file);

    return file_read(name, 4096, ret, NULL);
}

int cgroup_write(const char *path, const char *file, const char *text) {
    cleanup(freep) char *name = file_of(path, file);

    return file_write(name, text);
}

bool cgroup_exists(const char *path) {
    return cgroup_id(path, &(uint64_t){0}) == 0;
}

int cgroup_id(const char *path, uint64_t *ret) {
    cleanup(freep) char *directory = file_of(path, "");
    struct stat info;

    if (stat(directory, &info) < 0)
        return -errno;
    *ret = info.st_ino;
    return 0;
}

unsigned cgroup_level(const char *path) {
    unsigned level = 0;

    for (; *path; path++)
        level += path[0] == '/' && path[1] != '\0';
    return level;
}

bool cgroup_is_populated(const char *path) {
    cleanup(freep) char *events = NULL;
    int r = cgroup_read(path, "cgroup.events", &events);

    /* A passing fault, such as too many open files, must not make an agent look ended. */
    return r < 0 ? r != -ENOENT && r != -ENODEV : strstr(events, "populated 1") != NULL;
}

static FTS *open_subtree(const char *path) {
    cleanup(freep) char *directory = file_of(path, "");

    return fts_open((char *[]){directory, NULL}, FTS_PHYSICAL | FTS_NOSTAT | FTS_NOCHDIR, NULL);
}

static int visit_threads_in(const char *directory, void (*visit)(void *context, pid_t thread), void *context) {
    cleanup(freep) char *name = format("%s/cgroup.threads", directory);
    cleanup(fclosep) FILE *file = fopen(name, "re");

    if (!file)
        return errno == ENOENT || errno == ENODEV ? 0 : -errno;
    for (char line[16]; fgets(line, sizeof(line), file);)
        visit(context, (pid_t)strtol(line, NULL, 10));
    return ferror(file) && errno != ENODEV ? -errno : 0;
}

int cgroup_visit_threads(const char *path, void (*visit)(void *context, pid_t thread), void *context) {
    cleanup(fts_closep) FTS *tree = open_subtree(path);
    int error = 0;

    if (!tree)
        return -errno;
    for (FTSENT *entry; (entry = fts_read(tree));) {
        int r = entry->fts_info == FTS_D ? visit_threads_in(entry->fts_path, visit, context) : -entry->fts_errno;
        if (r < 0 && r != -ENOENT)
            error = r;
    }
    return error;
}

bool cgroup_holds(const char *path, uint64_t id) {
    cleanup(fts_closep) FTS *tree = open_subtree(path);

    for (const FTSENT *entry; tree && (entry = fts_read(tree));)
        if (entry->fts_info == FTS_D && entry->fts_ino == id)
            return true;
    return false;
}

int cgroup_make(const char *path) {
    cleanup(freep) char *directory = format("%s%s", cgroup_root(), path);
    cleanup(freep) char *parent = text_copy(directory);

    if (mkdir(dirname(parent), 0755) < 0 && errno != EEXIST)
        return -errno;
    return mkdir(directory, 0755) < 0 ? -errno : 0;
}

int cgroup_move_process(const char *path, pid_t pid) {
    cleanup(freep) char *number = format("%d", pid);

    return cgroup_write(path, "cgroup.procs", number);
}

bool cgroup_is_frozen(const char *path) {
    cleanup(freep) char *text = NULL;

    return cgroup_read(path, "cgroup.freeze", &text) >= 0 && *text == '1';
}

int cgroup_freeze(const char *path, bool frozen) {
    return cgroup_write(path, "cgroup.freeze", frozen ? "1" : "0");
}

int cgroup_remove(const char *path) {
    cleanup(fts_closep) FTS *tree = open_subtree(path);

    if (!tree)
        return -errno;
    for (FTSENT *entry; (entry = fts_read(tree));)
        if (entry->fts_info == FTS_DP && rmdir(entry->fts_path) < 0)
            return -errno;
    return 0;
}
