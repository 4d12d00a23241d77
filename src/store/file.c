#include "store/file.h"

#include <errno.h>
#include <fcntl.h>

#include "base/log.h"
#include "store/database.h"

#define BUSY_PATIENCE_MS 10000
/* In the file's header: 1 for a rollback journal, 2 for a write-ahead log. */
#define JOURNAL_MODE_AT 18

static const char *const suffixes[] = {"", "-wal", "-shm"};

DEFINE_CLEANUP(sqlite3 *, sqlite3_close)

static struct file_version version_of(const struct store *store, size_t index) {
    cleanup(freep) char *path = format("%s%s", store->path, suffixes[index]);
    struct stat status;

    if (stat(path, &status) == 0)
        return (struct file_version){status.st_dev, status.st_ino, status.st_size, status.st_mtim};
    /* A disk that fails has not lost the file. */
    return errno == ENOENT || errno == ENOTDIR ? (struct file_version){0} : store->versions[index];
}

bool database_file_is_intact(struct store *store) {
    for (size_t i = 0; i < COUNT_OF(store->versions) && !store->is_changed_by_others; i++) {
        struct file_version now = version_of(store, i);

        store->is_changed_by_others = memcmp(&now, &store->versions[i], sizeof(now)) != 0;
    }
    return !store->is_changed_by_others;
}

void database_note_file(struct store *store) {
    for (size_t i = 0; i < COUNT_OF(store->versions); i++) {
        struct file_version now = version_of(store, i);

        store->is_changed_by_others |= store->versions[i].inode && store->versions[i].inode != now.inode;
        store->versions[i] = now;
    }
}

int database_copy(sqlite3 *from, sqlite3 *to) {
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");

    if (!backup)
        return sqlite3_errcode(to);
    int r = sqlite3_backup_step(backup, -1);
    return sqlite3_backup_finish(backup) ?: r == SQLITE_DONE ? SQLITE_OK : r;
}

static void remove_log(const char *path) {
    for (size_t i = 1; i < COUNT_OF(suffixes); i++) {
        cleanup(freep) char *file = format("%s%s", path, suffixes[i]);

        unlink(file);
    }
}

/* SQLite would lay such a log's pages over the file. A copy is known by its journal mode, until it is first opened. */
void database_drop_foreign_log(const char *path) {
    cleanup(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
    char mode = 0;

    if (fd >= 0 && pread(fd, &mode, 1, JOURNAL_MODE_AT) == 1 && mode == 1)
        remove_log(path);
}

/* Returns a code of SQLite's. */
static int write_copy(sqlite3 *from, const char *path) {
    cleanup(sqlite3_closep) sqlite3 *to = NULL;

    unlink(path);
    return sqlite3_open(path, &to)
               ?: database_copy(from, to) ?: sqlite3_exec(to, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
}

int store_mend(struct store *store) {
    if (store_has_changes(store) || database_file_is_intact(store))
        return 0;
    cleanup(freep) char *draft = format("%s.new", store->path), *aside = format("%s" REPLACED_SUFFIX, store->path);
    int r = write_copy(store->database, draft);

    if (r != SQLITE_OK) {
        unlink(draft);
        return r == SQLITE_FULL ? -ENOSPC : -EIO;
    }
    if (store->file) {
        sqlite3_db_config(store->file, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        sqlite3_close(take_ptr(store->file));
    }
    /* By way of a link, so that a kill leaves a store. */
    if (access(store->path, F_OK) == 0 && (unlink(aside) == 0 || errno == ENOENT) && link(store->path, aside) < 0)
        rename(store->path, aside);
    r = rename(draft, store->path) < 0 ? -errno : file_sync_entry(store->path) ?: database_open_file(store);
    if (r < 0)
        sqlite3_close(take_ptr(store->file));
    return r < 0 ? r : 1;
}

int store_back_up(const char *path, const char *to) {
    cleanup(sqlite3_closep) sqlite3 *from = NULL;
    int r = sqlite3_open_v2(path, &from, SQLITE_OPEN_READONLY, NULL)
                ?: sqlite3_busy_timeout(from, BUSY_PATIENCE_MS) ?: write_copy(from, to);

    return r == SQLITE_OK ? 0 : log_error(-EIO, "cannot copy %s to %s: %s", path, to, sqlite3_errstr(r));
}
