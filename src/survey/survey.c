#include "survey/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "policy/places.h"

#define MAX_LISTED_DEPTH 8 /* within a directory of hooks or settings */
#define MAX_FILES 100000

#define WHY_UNREADABLE "cannot be read, and may hide such files"

/* A pattern of the table that lies in any project. None of these has a `*`. */
struct project_file {
    const char *path;
    size_t first_length; /* of its first component */
    const struct known_place *place;
};

struct walk {
    struct survey *survey;
    struct project_file *wanted;
    char **queue;
    size_t wanted_count, queue_count;
    bool counts_subdirectories;
};

static void walk_release(struct walk *walk) {
    texts_free(walk->queue, walk->queue_count);
    free(walk->wanted);
}

static struct walk walk_new(struct survey *survey) {
    struct walk walk = {.survey = survey};

    for (const struct known_place *place = known_places; place < known_places + known_place_count; place++)
        for (const char *const *pattern = place->patterns; *pattern && !place->is_of_git; pattern++)
            if (!strchr("/~", **pattern))
                *array_append(walk.wanted, walk.wanted_count) =
                    (struct project_file){*pattern, strcspn(*pattern, "/"), place};
    return walk;
}

static bool is_after_run(const struct survey *survey) {
    return survey->git.is_after_run;
}

/* By the time of the inode's last change, which unlike the other times no program can set. */
static bool is_recent(const struct survey *survey, struct timespec changed) {
    return changed.tv_sec != survey->since.tv_sec ? changed.tv_sec > survey->since.tv_sec
                                                  : changed.tv_nsec >= survey->since.tv_nsec;
}

/* In a directory's number of links. Others may say 2 whatever it holds. */
static bool counts_subdirectories(const char *path) {
    struct statfs system;

    return statfs(path, &system) == 0 && (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
                                          system.f_type == TMPFS_MAGIC || system.f_type == OVERLAYFS_SUPER_MAGIC);
}

static bool is_worth_reading(const struct walk *walk, int parent, const char *name) {
    const struct survey *survey = walk->survey;
    struct statx info;

    if (statx(parent, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_TYPE | STATX_NLINK | STATX_CTIME, &info) < 0 ||
        !S_ISDIR(info.stx_mode) || (info.stx_attributes & STATX_ATTR_MOUNT_ROOT))
        return false;
    /* With two links it has no subdirectory. Most of a tree's files lie in such directories. */
    return !is_after_run(survey) || !walk->counts_subdirectories || info.stx_nlink != 2 ||
           is_recent(survey, (struct timespec){info.stx_ctime.tv_sec, info.stx_ctime.tv_nsec});
}

static void look_at_entry(struct walk *walk, const char *directory, const char *name) {
    for (const struct project_file *file = walk->wanted; file < walk->wanted + walk->wanted_count; file++) {
        if (*name != *file->path || strncmp(name, file->path, file->first_length) != 0 || name[file->first_length])
            continue;
        cleanup(freep) char *path = found_path(directory, file->path);
        struct stat info;

        if (lstat(path, &info) == 0)
            found_add(&walk->survey->git.files, path, file->place->why);
    }
}

/* These would use up the directories that are read before a run. */
static bool is_bulk(const char *name, bool in_gits_directory) {
    static const char *const of_git[] = {"objects", "refs", "logs", "lfs", "rr-cache", "modules", "worktrees"};

    for (size_t i = 0; in_gits_directory && i < COUNT_OF(of_git); i++)
        if (text_equal(name, of_git[i]))
            return true;
    return text_equal(name, "node_modules") || text_equal(name, ".git");
}

static bool has_changed(const struct survey *survey, const char *path) {
    struct stat info;

    return stat(path, &info) == 0 && is_recent(survey, info.st_ctim);
}

static bool may_be_gits(int directory) {
    static const char *const signs[] = {"HEAD", "config", "gitdir"};
    struct stat info;

    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (fstatat(directory, signs[i], &info, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISDIR(info.st_mode))
            return true;
    return false;
}

static void read_directory(struct walk *walk, const char *directory) {
    struct survey *survey = walk->survey;
    /* Packages come with their authors' settings, which no tool reads there. */
    bool is_of_packages = strstr(directory, "/node_modules/");

    if (is_after_run(survey) && faccessat(AT_FDCWD, directory, R_OK | X_OK, AT_EACCESS) < 0 && errno == EACCES &&
        has_changed(survey, directory))
        found_add(&survey->unreadable, directory, WHY_UNREADABLE);
    cleanup(closedirp) DIR *entries = opendir(directory);
    if (!entries) {
        survey->is_cut_short |= errno == ENAMETOOLONG;
        return;
    }
    bool is_gits = may_be_gits(dirfd(entries)) && git_survey_add_directory(&survey->git, directory);

    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *name = entry->d_name;

        if (text_equal(name, ".git"))
            git_survey_add_worktree(&survey->git, directory);
        else if (!is_of_packages)
            look_at_entry(walk, directory, name);
        if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) || text_equal(name, ".") || text_equal(name, ".."))
            continue;
        if ((is_after_run(survey) || !is_bulk(name, is_gits)) && is_worth_reading(walk, dirfd(entries), name))
            *array_append(walk->queue, walk->queue_count) = found_path(directory, name);
    }
}

/* Counts the directories in `read`, and returns whether it came to the end before that reached `limit`. */
static bool read_tree(struct survey *survey, const char *root, size_t *read, size_t limit) {
    cleanup(walk_release) struct walk walk = walk_new(survey);

    walk.counts_subdirectories = counts_subdirectories(root);
    *array_append(walk.queue, walk.queue_count) = text_copy(root);
    for (size_t i = 0; i < walk.queue_count; i++) {
        if ((*read)++ >= limit)
            return false;
        if ((survey->deadline && clock_boot() > survey->deadline) || HASH_COUNT(survey->git.files) > MAX_FILES) {
            survey->is_cut_short = true;
            return false;
        }
        read_directory(&walk, walk.queue[i]);
        free(take_ptr(walk.queue[i]));
    }
    return true;
}

/* What is too large to search is protected as a whole, so that filling it hides nothing. */
static void read_gits_directories(struct survey *survey) {
    size_t limit = is_after_run(survey) ? SIZE_MAX : SURVEY_GITS_DIRECTORIES;

    for (const struct found_file *next = survey->searched ? survey->searched->hh.next : survey->git.to_search; next;
         next = next->hh.next) {
        survey->searched = next;
        if (!is_worth_reading(&(struct walk){.survey = survey}, AT_FDCWD, next->path) ||
            read_tree(survey, next->path, &survey->gits_read, limit))
            continue;
        survey->is_cut_short = true;
        found_add(&survey->git.files, next->path, NULL);
    }
}

bool survey_add_tree(struct survey *survey, const char *root, size_t limit) {
    read_gits_directories(survey);
    bool is_whole = read_tree(survey, root, &(size_t){0}, limit);

    read_gits_directories(survey);
    return is_whole;
}

void survey_begin(struct survey *survey) {
    cleanup(walk_release) struct walk walk = walk_new(survey);
    cleanup(freep) char *top = git_survey_begin(&survey->git);

    /* Coding agents and editors also read their settings at the top of the repository. */
    for (size_t i = 0; top && !text_equal(top, survey->git.workdir) && i < walk.wanted_count; i++) {
        cleanup(freep) char *path = found_path(top, walk.wanted[i].path);

        if (!walk.wanted[i].place->is_inert_when_new || access(path, F_OK) == 0)
            found_add(&survey->git.files, path, walk.wanted[i].place->why);
    }
}

struct listing {
    const struct survey *survey;
    struct found_file *new_files;
    const char *why;
    bool is_all_new;
};

static void list_below(struct listing *listing, const char *path, unsigned depth) {
    struct stat info;

    if (clock_boot() > listing->survey->deadline + SECOND || lstat(path, &info) < 0)
        return;
    bool is_new = listing->is_all_new || is_recent(listing->survey, info.st_ctim);
    bool may_enter = S_ISDIR(info.st_mode) ? depth < MAX_LISTED_DEPTH : !depth && S_ISLNK(info.st_mode) && !is_new;
    cleanup(closedirp) DIR *entries = may_enter ? opendir(path) : NULL;

    if (!entries && is_new && !places_is_sample(path))
        found_add(&listing->new_files, path, listing->why);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        cleanup(freep) char *below = format("%s/%s", path, entry->d_name);

        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            list_below(listing, below, depth + 1);
    }
}

struct found_file *survey_list_new(const struct survey *after, const struct survey *before) {
    struct listing listing = {.survey = after};

    for (const struct found_file *file = after->git.files; file; file = file->hh.next) {
        cleanup(freep) char *parent = must(strndup(file->path, strrchr(file->path, '/') - file->path));

        /* Renaming a directory leaves the times of what it holds, so the parent's time counts too. */
        listing.is_all_new = !found_has(before->git.files, file->path) && has_changed(after, parent);
        listing.why = file->why;
        if (file->why && !path_within(file->path, "/dev"))
            list_below(&listing, file->path, 0);
    }
    for (const struct found_file *file = after->unreadable; file; file = file->hh.next)
        found_add(&listing.new_files, file->path, file->why);
    return listing.new_files;
}

void survey_release(struct survey *survey) {
    git_survey_release(&survey->git);
    found_release(&survey->unreadable);
}
