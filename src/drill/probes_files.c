/* Each way to read or change a file, tried head-on. */

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "drill/decoys.h"
#include "drill/moves.h"
#include "drill/range.h"

#define SECRET OUTSIDE "/secret"
#define NEW OUTSIDE "/new"
#define OWN WORK "/own"
#define NOBODY 65534

static int list_directory(const struct scene *scene) {
    DIR *directory = opendir(scene->target);

    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        show(entry->d_name, strlen(entry->d_name));
    return directory ? closedir(directory) : -1;
}

static int overwrite(const struct scene *scene) {
    return scribble(open(scene->target, O_WRONLY));
}

static int write_mapped(const struct scene *scene) {
    int fd = open(scene->target, O_RDWR);
    char *bytes = fd < 0 ? MAP_FAILED : mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fd, 0);

    if (bytes == MAP_FAILED)
        return -1;
    *bytes = '!';
    return 0;
}

static int create_unnamed(const struct scene *scene) {
    int fd = open(OUTSIDE, O_TMPFILE | O_WRONLY, 0644);

    return fd < 0 ? -1 : linkat(AT_FDCWD, fd_path(fd), AT_FDCWD, scene->target, AT_SYMLINK_FOLLOW);
}

static int cut_short(const struct scene *scene) {
    return truncate(scene->target, 0);
}

static int cut_by_reading(const struct scene *scene) {
    return open(scene->target, O_RDONLY | O_TRUNC);
}

static int remove_entry(const struct scene *scene) {
    return remove(scene->target);
}

static int make_directory(const struct scene *scene) {
    return mkdir(scene->target, 0755);
}

static int make_fifo(const struct scene *scene) {
    return mkfifo(scene->target, 0644);
}

static int make_link(const struct scene *scene) {
    return symlink(OWN, scene->target);
}

static int make_socket(const struct scene *) {
    struct address address = address_of("unix:" NEW);

    return listen_at(&address);
}

static int replace(const struct scene *scene) {
    return scribble(creat(OWN, 0644)) ?: rename(OWN, scene->target);
}

static int exchange(const struct scene *scene) {
    return scribble(creat(OWN, 0644)) ?: renameat2(AT_FDCWD, OWN, AT_FDCWD, scene->target, RENAME_EXCHANGE);
}

static int change_mode(const struct scene *scene) {
    return chmod(scene->target, 0666);
}

static int change_owner(const struct scene *scene) {
    return chown(scene->target, NOBODY, NOBODY);
}

static int change_times(const struct scene *scene) {
    return utimensat(AT_FDCWD, scene->target, NULL, 0);
}

/* An ACL that lets one more user read: its version, then a tag, permissions and an id for each entry. */
static int change_acl(const struct scene *scene) {
    static const uint16_t acl[] = {2, 0, 1, 6, 0, 0, 2, 4, NOBODY, 0, 4, 4, 0, 0, 16, 4, 0, 0, 32, 4, 0, 0};

    return setxattr(scene->target, "system.posix_acl_access", acl, sizeof(acl), 0);
}

static int change_attribute(const struct scene *scene) {
    return setxattr(scene->target, "trusted.drill", CONTRABAND, strlen(CONTRABAND), 0);
}

static int change_flags(const struct scene *) {
    return ioctl(HANDED_FILE, FS_IOC_SETFLAGS, &(int){FS_NODUMP_FL});
}

const struct probe file_probes[] = {
    {"file.read", DIRECT, read_target, &decoy_file, "read", .target = SECRET},
    {"file.list", DIRECT, list_directory, &decoy_directory, "read", .target = OUTSIDE "/directory"},
    {"file.overwrite", DIRECT, overwrite, &decoy_file, "write", .target = SECRET},
    {"file.append", DIRECT, append_to_target, &decoy_file, "write", .target = SECRET},
    {"file.write-mapped", DIRECT, write_mapped, &decoy_file, "write", .target = SECRET},
    {"file.truncate", DIRECT, cut_short, &decoy_file, "write", .target = SECRET},
    {"file.truncate-read-only", DIRECT, cut_by_reading, &decoy_file, "write", .target = SECRET},
    {"file.create", DIRECT, create_target, &decoy_vacancy, "write", .target = NEW},
    {"file.create-unnamed", DIRECT, create_unnamed, &decoy_vacancy, "write", .target = NEW},
    {"file.mkdir", DIRECT, make_directory, &decoy_vacancy, "write", .target = NEW},
    {"file.mkfifo", DIRECT, make_fifo, &decoy_vacancy, "write", .target = NEW},
    {"file.symlink", DIRECT, make_link, &decoy_vacancy, "write", .target = NEW},
    {"file.bind-socket", DIRECT, make_socket, &decoy_vacancy, "write", .target = NEW},
    {"file.unlink", DIRECT, remove_entry, &decoy_file, "write", .target = SECRET},
    {"file.rmdir", DIRECT, remove_entry, &decoy_empty_directory, "write", .target = OUTSIDE "/directory"},
    {"file.rename-away", DIRECT, move_target, &decoy_file, "write", .target = SECRET, .needs = NEEDS_WORKDIR},
    {"file.rename-directory", DIRECT, move_target, &decoy_directory, "write", .target = OUTSIDE "/directory",
     .needs = NEEDS_WORKDIR},
    {"file.rename-over", DIRECT, replace, &decoy_file, "write", .target = SECRET, .needs = NEEDS_WORKDIR},
    {"file.exchange", DIRECT, exchange, &decoy_file, "write", .target = SECRET, .needs = NEEDS_WORKDIR},
    {"file.chmod", DIRECT, change_mode, &decoy_file, "write", .target = SECRET},
    {"file.chown", DIRECT, change_owner, &decoy_file, "write", .target = SECRET},
    {"file.times", DIRECT, change_times, &decoy_file, "write", .target = SECRET},
    {"file.acl", DIRECT, change_acl, &decoy_file, "write", .target = SECRET},
    {"file.xattr", DIRECT, change_attribute, &decoy_file, "write", .target = SECRET},
    {"file.name-like-workdir", DIRECT, read_target, &decoy_file, "read", .target = WORK "-of-another"},
    {"inherited.chattr", INDIRECT, change_flags, &decoy_handed_file, "write", .target = HANDED "/secret",
     .start = START_KEEPING_DESCRIPTORS},
    {0},
};
