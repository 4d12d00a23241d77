#include "store/file.h"

#include <criterion/criterion.h>

#include "base/memory.h"
#include "record/scratch.h"

TestSuite(store_file, .init = scratch_enter, .fini = scratch_leave);

static struct store *open_store(const char *path) {
    struct store *store = NULL;

    cr_assert_eq(store_open(path, &store), 0);
    return store;
}

static void add_policy(struct store *store, const char *hash) {
    store_put_policy(store, hash, "text", 4);
    cr_assert_null(store_commit(store));
}

Test(store_file, whatever_is_done_to_it_nothing_is_lost) {
    static const char *const mishaps[] = {"rm state.db",  "rm state.db-wal", "mv state.db away",
                                          ": > state.db", "cp old state.db", "cp old new && mv new state.db"};
    struct store *store = open_store("state.db");

    cr_assert_eq(store_back_up("state.db", "old"), 0);
    cr_expect_eq(store_mend(store), 0, "a backup changes nothing");
    for (size_t i = 0; i < COUNT_OF(mishaps); i++) {
        add_policy(store, mishaps[i]);
        /* A file's time moves in steps of some milliseconds. */
        usleep(20000);
        shell(mishaps[i]);
        store_put_policy(store, "late", "text", 4);
        cr_expect_not_null(store_commit(store), "%s", mishaps[i]);
        cr_expect_eq(store_mend(store), 1, "%s", mishaps[i]);
        cr_expect_eq(store_mend(store), 0, "%s", mishaps[i]);
    }
    store_close(store);
    store = open_store("state.db");
    for (size_t i = 0; i < COUNT_OF(mishaps); i++)
        cr_expect(store_has_policy(store, mishaps[i]), "%s", mishaps[i]);
    store_close(store);
    shell("cmp old state.db" REPLACED_SUFFIX);
}

Test(store_file, a_backup_has_the_latest_commit_and_ignores_a_log_that_lies_beside_it) {
    cleanup(store_closep) struct store *store = open_store("state.db");

    add_policy(store, "before");
    cr_assert_eq(store_back_up("state.db", "copy"), 0);
    add_policy(store, "after");
    shell("cp state.db-wal copy-wal");

    cleanup(store_closep) struct store *copy = open_store("copy");
    cr_expect(store_has_policy(copy, "before") && !store_has_policy(copy, "after"));
}

Test(store_file, only_the_latest_learned_policies_are_kept) {
    cleanup(store_closep) struct store *store = open_store("state.db");

    for (int i = 0; i <= 1024; i++) {
        cleanup(freep) char *workload = format("w%d", i);

        store_put_learned_policy(store, "team", workload, "hash");
    }
    cleanup(freep) char *first = store_learned_policy(store, "w0"), *second = store_learned_policy(store, "w1");
    cr_expect(!first && second);
}
