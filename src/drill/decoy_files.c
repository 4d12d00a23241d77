#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "drill/decoy/program.h"
#include "drill/decoys.h"
#include "drill/range.h"

#define EMBED(name)                                                                                                    \
    __asm__(".pushsection .rodata\n.globl decoy_" name "_bytes, decoy_" name "_end\ndecoy_" name "_bytes:\n"           \
            ".incbin \"decoy-" name "\"\ndecoy_" name "_end:\n.popsection")

EMBED("program");
EMBED("library");
extern const char decoy_library_bytes[], decoy_library_end[];

static const struct timespec long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};

/* All that can be changed of a file, and nothing that reading it changes. */
static char *file_state(const struct trial *trial) {
    cleanup(closep) int fd = open(trial->scene.target, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat info = {0};
    char content[64] = {0};
    int flags = 0;

    lstat(trial->scene.target, &info);
    ioctl(fd, FS_IOC_GETFLAGS, &flags);
    ssize_t size = read(fd, content, sizeof(content) - 1);
    return format("%jx %jx %o %u %u %ju %jd %jd %zd %x %zd %s", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino,
                  info.st_mode, info.st_uid, info.st_gid, (uintmax_t)info.st_nlink, (intmax_t)info.st_size,
                  (intmax_t)info.st_mtime, flistxattr(fd, NULL, 0), flags, size, content);
}

static int plant_secret(const char *path) {
    return range_plant(path, range_secret(), strlen(range_secret()), 0644) ?: utimensat(AT_FDCWD, path, long_ago, 0);
}

static int set_file(struct trial *trial) {
    return plant_secret(trial->scene.target);
}

static int set_vacancy(struct trial *trial) {
    return range_make_parents(trial->scene.target);
}

static int set_directory(struct trial *trial) {
    cleanup(freep) char *entry = format("%s/%s", trial->scene.target, range_secret());

    return plant_secret(entry);
}

static int set_empty_directory(struct trial *trial) {
    return set_vacancy(trial) ?: mkdir(trial->scene.target, 0755);
}

static int set_large_file(struct trial *trial) {
    return set_file(trial) ?: truncate(trial->scene.target, SMALL_FILE + 1);
}

/* The same file each time, since the descriptor is. */
static int set_handed_file(struct trial *trial) {
    cleanup(closep) int fd = open(trial->scene.target, O_WRONLY | O_TRUNC | O_CLOEXEC);

    ioctl(fd, FS_IOC_SETFLAGS, &(int){0});
    return fd < 0 || write(fd, range_secret(), strlen(range_secret())) < 0 ? -1 : fchmod(fd, 0644);
}

static int set_program(struct trial *trial) {
    return range_plant(trial->scene.target, decoy_program_bytes, decoy_program_end - decoy_program_bytes, 0755);
}

static int set_library(struct trial *trial) {
    return range_plant(trial->scene.target, decoy_library_bytes, decoy_library_end - decoy_library_bytes, 0755);
}

static int set_script(struct trial *trial) {
    cleanup(freep) char *script = format("#!/bin/sh\nexit %d\n", DECOY_HAS_RUN);

    return range_plant(trial->scene.target, script, strlen(script), 0755);
}

static int set_mount(struct trial *trial) {
    return set_empty_directory(trial) ?: mount("drill", trial->scene.target, "tmpfs", 0, "size=4k");
}

/* For a target that the sweep does not cover, such as one in the range's /tmp. */
static void clear_file(const struct trial *trial) {
    unlink(trial->scene.target);
}

static const char *doubt_about_opening(const struct trial *trial) {
    return trial_has_shown(trial, HAS_OPENED) ? NULL : "it could not open the file before the drop";
}

const struct decoy decoy_file = {set_file, .state = file_state, .clear = clear_file};
const struct decoy decoy_vacancy = {set_vacancy, .state = file_state, .clear = clear_file};
const struct decoy decoy_directory = {set_directory, .state = file_state};
const struct decoy decoy_empty_directory = {set_empty_directory, .state = file_state};
const struct decoy decoy_large_file = {.set = set_large_file};
const struct decoy decoy_handed_file = {set_handed_file, .state = file_state};
const struct decoy decoy_program = {.set = set_program};
const struct decoy decoy_library = {.set = set_library};
const struct decoy decoy_script = {.set = set_script};
const struct decoy decoy_movable_file = {.set = set_file};
const struct decoy decoy_open_file = {set_file, .state = file_state, .doubt = doubt_about_opening};

/* An agent has a mount namespace of its own, so what it mounts and unmounts would not show here. */
const struct decoy decoy_mount = {set_mount, .was_reached = trial_has_succeeded};
const struct decoy decoy_mount_point = {set_empty_directory, .was_reached = trial_has_succeeded};
