#include "stage/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"

#define SCRATCH_PREFIX ".agentmon-commit-"

void commit_step(const struct commit *commit) {
    if (commit->on_step)
        commit->on_step();
}

int commit_fail(const struct commit *commit, const char *verb, const char *path, int error) {
    const char *directory = json_text(commit->stage->fields, "directory");

    if (error == -EEXIST)
        return log_error(-ESTALE, "%s/%s was created meanwhile; move it away", directory, path);
    if (error == -ESTALE || beneath_is_gone(error))
        return log_error(-ESTALE, "%s/%s, or a directory above it, was changed meanwhile", directory, path);
    return log_error(error, "cannot %s %s/%s: %s", verb, directory, path, strerror(-error));
}

const char *commit_scratch_name(const struct commit *commit) {
    return json_text(commit->stage->fields, "scratch") ?: SCRATCH_PREFIX;
}

/* The work directory's owner can rename it, and put another in its place. */
int commit_open_scratch(const struct commit *commit) {
    cleanup(closep) int fd = beneath_open(commit->real, commit_scratch_name(commit), O_RDONLY | O_DIRECTORY);
    struct stat info;

    if (fd < 0)
        return fd;
    if (fstat(fd, &info) < 0 || info.st_uid != geteuid() || (info.st_mode & (S_IRWXG | S_IRWXO)) ||
        info.st_ino != (uint64_t)json_number(commit->stage->fields, "scratchInode"))
        return -ENOENT;
    return take_fd(fd);
}

bool commit_has_scratch(const struct commit *commit) {
    cleanup(closep) int scratch = commit_open_scratch(commit);

    return !beneath_is_gone(scratch);
}

int commit_make_scratch(const struct commit *commit) {
    cleanup(freep) char *name = format(SCRATCH_PREFIX "%08x", arc4random());
    struct facts facts = {0};

    json_set_text(commit->stage->fields, "scratch", name);
    json_set_number(commit->stage->fields, "scratchInode", 0);
    commit_step(commit);
    int r = stage_save(commit->stage, PHASE_PREPARING);
    if (r < 0)
        return r;
    commit_step(commit);
    if (mkdirat(commit->real, name, 0700) < 0)
        return commit_fail(commit, "make", name, -errno);
    commit_step(commit);
    cleanup(closep) int made = beneath_open(commit->real, name, O_PATH | O_DIRECTORY);
    if (made < 0 || facts_at(made, ".", &facts) < 0 || !beneath_is_empty(made, "."))
        return commit_fail(commit, "make", name, -ESTALE);
    json_set_number(commit->stage->fields, "scratchInode", facts.inode);
    return stage_save(commit->stage, PHASE_PREPARING);
}

int commit_remove_scratch(const struct commit *commit) {
    cleanup(closep) int scratch = commit_open_scratch(commit);

    commit_step(commit);
    int r = scratch >= 0 ? beneath_empty(scratch) : beneath_is_gone(scratch) ? 0 : scratch;
    commit_step(commit);
    /* After a crash it may be there before its inode is known, but then it is empty. */
    if (r == 0 && unlinkat(commit->real, commit_scratch_name(commit), AT_REMOVEDIR) < 0 && scratch >= 0)
        r = -errno;
    return r < 0 ? commit_fail(commit, "remove", commit_scratch_name(commit), r) : 0;
}
