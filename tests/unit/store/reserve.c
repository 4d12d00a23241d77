#include "store/reserve.h"

#include <criterion/criterion.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "record/scratch.h"
#include "store/database.h"

#define BYTES (256 << 10)

TestSuite(store_reserve, .init = scratch_enter, .fini = scratch_leave);

static off_t size_of(const char *path, bool on_disk) {
    struct stat status;

    cr_assert_eq(stat(path, &status), 0);
    return on_disk ? status.st_blocks * S_BLKSIZE : status.st_size;
}

Test(store_reserve, commits_and_checkpoints_need_no_new_block_and_give_none_back) {
    struct store *store = NULL;

    cr_assert_eq(store_open("state.db", &store), 0);
    cr_assert_eq(store_reserve(store, BYTES), 0);
    off_t pages = size_of("state.db", false), log = size_of("state.db-wal", true);
    cr_expect(size_of("state.db", true) >= pages && pages > BYTES && log >= BYTES);
    for (int i = 0; i < 100; i++) {
        database_change(store, "INSERT INTO policies VALUES (?, zeroblob(1000))", "n", (uint64_t)i);
        cr_assert_null(store_commit(store));
    }
    cr_expect_eq(size_of("state.db", false), pages);
    cr_expect_leq(size_of("state.db-wal", false), log);

    cr_assert_eq(store_reserve(store, BYTES), 0);
    cr_expect_gt(size_of("state.db", false), pages, "what was used is taken anew");
    store_close(store);
    cr_assert_eq(store_open("state.db", &store), 0);
    store_close(store);
}

static struct store *open_with(int policies) {
    struct store *store = NULL;
    scoped_statement *row = NULL;

    cr_assert_eq(store_open("state.db", &store), 0);
    sqlite3_prepare_v2(store->database, "SELECT count(*) FROM policies", -1, &row, NULL);
    cr_assert_eq(sqlite3_step(row), SQLITE_ROW);
    cr_expect_eq(sqlite3_column_int(row, 0), policies);
    return store;
}

static void add_policy(struct store *store) {
    database_change(store, "INSERT INTO policies VALUES (random(), 'text')", "");
    cr_assert_null(store_commit(store));
}

Test(store_reserve, it_outlasts_a_close_but_the_old_log_does_not) {
    struct store *store = open_with(0);

    cr_assert_eq(store_reserve(store, BYTES), 0);
    shell("stat -c %i state.db-wal state.db-shm > inodes");
    store_close(store);
    shell("cp state.db copy");
    store = open_with(0);
    cr_expect_geq(size_of("state.db-wal", true), BYTES);
    shell("stat -c %i state.db-wal state.db-shm | cmp - inodes");
    add_policy(store);
    store_close(store);
    store = open_with(1);
    add_policy(store);
    store_close(store);

    shell("cp copy state.db");
    store_close(open_with(0));
}

Test(store_reserve, a_log_that_a_close_leaves_behind_keeps_its_commits) {
    struct store *store = open_with(0);

    cr_assert_eq(store_reserve(store, BYTES), 0);
    add_policy(store);
    sqlite3_db_config(store->file, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    store_close(store);
    store_close(open_with(1));
}
