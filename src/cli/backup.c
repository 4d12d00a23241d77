#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "cli/request.h"
#include "record/copy.h"
#include "record/policies.h"
#include "store/file.h"

#define MAX_KEY_BYTES 256

struct policy_copying {
    int to, error;
};

static bool copy_policy(void *context, const char *hash, const struct stat *) {
    struct policy_copying *copying = context;
    cleanup(freep) char *text = NULL;
    size_t size;

    if (!copying->error && kept_policy_load(RECORD_DIRECTORY, hash, &text, &size) >= 0)
        copying->error = kept_policy_save(copying->to, hash, text, size);
    return true;
}

/* Under the name that it has in the state's directory. */
static char *place_in(const char *directory, const char *path) {
    return format("%s%s", directory, text_after(path, STATE_DIRECTORY));
}

static int copy_record(const char *directory) {
    cleanup(freep) char *path = place_in(directory, RECORD_DIRECTORY);
    cleanup(closep) int from = open(RECORD_DIRECTORY, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    cleanup(closep) int to = mkdir(path, 0700) < 0 ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct policy_copying copying = {.to = to, .error = to < 0 ? -errno : record_copy(RECORD_DIRECTORY, to)};

    kept_policies_visit(from, copy_policy, &copying);
    int r = copying.error ?: syncfs(to) < 0 ? -errno : 0;
    return r < 0 ? log_error(r, "cannot copy the record to %s: %s", path, strerror(-r)) : 0;
}

static int copy_key(const char *directory) {
    cleanup(freep) char *path = place_in(directory, HOST_KEY_FILE), *key = NULL;
    size_t size;
    int r = file_read(HOST_KEY_FILE, MAX_KEY_BYTES, &key, &size) ?: file_replace(path, key, size);

    return r < 0 && r != -ENOENT ? log_error(r, "cannot copy " HOST_KEY_FILE ": %s", strerror(-r)) : 0;
}

/* The store first. A daemon takes from the record whatever its store lacks, so the record may be the newer. */
static int fill(const char *directory) {
    cleanup(freep) char *store = place_in(directory, STORE_FILE);

    ask_daemon_to_flush();
    return store_back_up(STORE_FILE, store) ?: copy_key(directory) ?: copy_record(directory);
}

static int run(const struct invocation *invocation) {
    cleanup(freep) char *directory = text_copy(invocation->operands[0]);

    if (geteuid() != 0)
        return log_error(EXIT_NO, "a backup needs root; try again with sudo");
    if (access(STORE_FILE, F_OK) < 0)
        return log_error(EXIT_NO, "there is nothing to back up: " STORE_FILE ": %m");
    for (size_t length = strlen(directory); length > 1 && directory[length - 1] == '/';)
        directory[--length] = '\0';
    if (rmdir(directory) < 0 && errno != ENOENT)
        return log_error(EXIT_USAGE, "cannot use %s: %m; name a directory that is new or empty", directory);

    /* It gets its name once it is whole. */
    cleanup(freep) char *draft = format("%s.partial-XXXXXX", directory);
    if (!mkdtemp(draft))
        return log_error(EXIT_USAGE, "cannot make %s: %m", directory);
    int r = fill(draft);
    if (r >= 0 && (r = rename(draft, directory) < 0 ? -errno : file_sync_entry(directory)) < 0)
        log_line("cannot make %s: %s", directory, strerror(-r));
    if (r < 0) {
        directory_remove(draft);
        return EXIT_NO;
    }
    printf("The store and the record are in %s.\n", directory);
    return EXIT_DONE;
}

const struct command backup_command = {
    .name = "backup",
    .operands = "DIR",
    .summary = "Copy the holds, labels, policies and record, also while the daemon runs",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
