#include "store/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>

#include "base/space.h"
#include "store/database.h"

#define USUAL_LOG_PAGES 1000 /* SQLite's default */
#define TOP_UPS_PER_RESERVE 4

/* The log is written over from its start after each checkpoint, so its space lasts for good. */
static int reserve_log(sqlite3 *database, const char *path, uint64_t bytes, uint64_t page_bytes) {
    cleanup(closep) int fd = open(sqlite3_filename_wal(path), O_WRONLY | O_CLOEXEC);

    sqlite3_wal_autocheckpoint(database, MIN(bytes / page_bytes / 2, USUAL_LOG_PAGES));
    return fd < 0 ? -errno : space_hold(fd, bytes);
}

/*
 * A checkpoint cuts the file to a whole number of chunks, so the spare room is part of the file, which is one chunk.
 * SQLite makes it grow, because to open and close the file here would drop its locks.
 */
static int reserve_pages(sqlite3 *database, const char *path, uint64_t end) {
    struct stat status;

    if (end > INT_MAX)
        return -EFBIG;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_CHUNK_SIZE, &(int){end});
    if (sqlite3_file_control(database, "main", SQLITE_FCNTL_SIZE_HINT, &(sqlite3_int64){end}) == SQLITE_OK)
        return 0;
    if (stat(path, &status) == 0)
        sqlite3_file_control(database, "main", SQLITE_FCNTL_CHUNK_SIZE, &(int){MIN(status.st_size, INT_MAX)});
    return -ENOSPC;
}

static int measure(sqlite3 *database, uint64_t *ret_page_bytes, uint64_t *ret_used) {
    scoped_statement *row = NULL;

    if (sqlite3_prepare_v2(database,
                           "SELECT page_size, page_size * page_count FROM pragma_page_size, pragma_page_count", -1,
                           &row, NULL) != SQLITE_OK ||
        sqlite3_step(row) != SQLITE_ROW)
        return -EIO;
    *ret_page_bytes = sqlite3_column_int64(row, 0);
    *ret_used = sqlite3_column_int64(row, 1);
    return 0;
}

static int reserve(struct store *store, uint64_t bytes) {
    const char *path = sqlite3_db_filename(store->file, "main");
    uint64_t page_bytes, used;

    store->has_reserve = true;
    /* A temporary file would need room too. */
    sqlite3_exec(store->file, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
    int r = measure(store->file, &page_bytes, &used);
    if (r < 0)
        return r;
    uint64_t step = roundup(bytes / TOP_UPS_PER_RESERVE, page_bytes);
    r = reserve_log(store->file, path, bytes, page_bytes);
    return reserve_pages(store->file, path, roundup(used + bytes, step)) ?: r;
}

int store_reserve(struct store *store, uint64_t bytes) {
    int r = database_file_is_intact(store) ? reserve(store, bytes) : -ESTALE;

    database_note_file(store);
    return r;
}
