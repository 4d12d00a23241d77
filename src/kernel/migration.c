#include "kernel/migration.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <uthash.h>

#include "base/memory.h"

#define WORD_BYTES 8

/* An entry as it was last brought over. */
struct migrated {
    UT_hash_handle hh;
    uint8_t bytes[]; /* today's key, then today's value */
};

struct map_migration {
    int earlier_fd;
    uint32_t earlier_key_size, earlier_value_size, key_size, value_size;
    uint16_t *key_origins, *value_origins;
    struct bpf_program *socket_walk; /* for what is kept with sockets */
    bool lent;                       /* the new programs hold on to the earlier map */
    struct migrated *migrated;
};

DEFINE_CLEANUP(struct map_migration *, migration_free)
/* See bpf/net/inherit.c. */
static int lend(struct map_migration *migration, struct hooks *hooks, enum migrated_map migrated_map) {
    struct bpf_map *const places[MIGRATED_COUNT] = {
        [MIGRATED_SOCKETS] = hooks->maps.earlier_sockets,
        [MIGRATED_HELLOS] = hooks->maps.earlier_hellos,
        [MIGRATED_DIALOGUES] = hooks->maps.earlier_dialogues,
        [MIGRATED_ADDRESSES] = hooks->maps.earlier_addresses,
    };
    struct inheritance *inheritance = &hooks->rodata->inheritances[migrated_map];

    if (migration->value_size > MAX_INHERITED_BYTES)
        return -EPROTO;
    inheritance->size = migration->value_size;
    memcpy(inheritance->origins, migration->value_origins, migration->value_size * sizeof(*migration->value_origins));
    migration->lent = true;
    return bpf_map__reuse_fd(places[migrated_map], migration->earlier_fd);
}

int migration_open(struct hooks *hooks, enum migrated_map migrated_map, int earlier_fd, const struct shape *earlier,
                   const struct shape *today, struct map_migration **ret) {
    cleanup(migration_freep) struct map_migration *migration = allocate(struct map_migration);

    *migration = (struct map_migration){
        .earlier_fd = fcntl(earlier_fd, F_DUPFD_CLOEXEC, 0),
        .earlier_key_size = earlier->key.size,
        .earlier_value_size = earlier->value.size,
        .key_size = today->key.size,
        .value_size = today->value.size,
    };
    if (migration->earlier_fd < 0)
        return -errno;
    /* A trie's key counts its own bits, so it cannot change. */
    if (earlier->type != today->type || form_trace(&earlier->key, &today->key, &migration->key_origins) < 0 ||
        form_trace(&earlier->value, &today->value, &migration->value_origins) < 0 ||
        (today->type == BPF_MAP_TYPE_LPM_TRIE && !form_fits(&earlier->key, &today->key)))
        return -EPROTO;
    if (today->type == BPF_MAP_TYPE_SK_STORAGE) {
        migration->socket_walk = hooks->progs.inherit_sockets;
        bpf_program__set_autoload(migration->socket_walk, true);
    }
    int r = migrated_map == MIGRATED_NONE ? 0 : lend(migration, hooks, migrated_map);
    if (r >= 0)
        *ret = take_ptr(migration);
    return r;
}

void migration_free(struct map_migration *migration) {
    if (!migration)
        return;
    struct migrated *entry = migration->migrated;
    HASH_CLEAR(hh, migration->migrated);
    while (entry)
        free(take_value(entry, entry->hh.next));
    closep(&migration->earlier_fd);
    free(migration->key_origins);
    free(migration->value_origins);
    free(migration);
}

/* A word that the new side has changed stays; the others follow the earlier map. */
static void merge(uint8_t *ours, const uint8_t *base, const uint8_t *theirs, size_t size) {
    for (size_t at = 0; at < size; at += WORD_BYTES)
        if (memcmp(ours + at, base + at, MIN(WORD_BYTES, size - at)) == 0)
            memcpy(ours + at, theirs + at, MIN(WORD_BYTES, size - at));
}

static int migrate_entry(struct map_migration *migration, int map_fd, const uint8_t *key, const uint8_t *theirs,
                         uint8_t *ours) {
    struct migrated *entry;

    HASH_FIND(hh, migration->migrated, key, migration->key_size, entry);
    if (entry && memcmp(entry->bytes + migration->key_size, theirs, migration->value_size) == 0)
        return 0;
    if (!entry) {
        entry = must(calloc(1, sizeof(*entry) + migration->key_size + migration->value_size));
        memcpy(entry->bytes, key, migration->key_size);
        HASH_ADD_KEYPTR(hh, migration->migrated, entry->bytes, migration->key_size, entry);
    }
    uint8_t *base = entry->bytes + migration->key_size;
    bool exists = bpf_map_lookup_elem(map_fd, key, ours) == 0;
    if (exists)
        merge(ours, base, theirs, migration->value_size);
    memcpy(base, theirs, migration->value_size);
    return bpf_map_update_elem(map_fd, key, exists ? ours : theirs, BPF_ANY);
}

int migrate_entries(struct map_migration *migration, int map_fd) {
    cleanup(freep) uint8_t *earlier_key = must(malloc(migration->earlier_key_size)),
                           *key = must(malloc(migration->key_size));
    cleanup(freep) uint8_t *earlier = must(malloc(migration->earlier_value_size));
    cleanup(freep) uint8_t *theirs = must(malloc(migration->value_size)), *ours = must(malloc(migration->value_size));

    if (migration->socket_walk)
        return 0;
    for (const void *previous = NULL;; previous = earlier_key) {
        int r = bpf_map_get_next_key(migration->earlier_fd, previous, earlier_key);
        if (r < 0)
            return r == -ENOENT ? 0 : r;
        r = bpf_map_lookup_elem(migration->earlier_fd, earlier_key, earlier);
        if (r == -ENOENT)
            continue;
        if (r < 0)
            return r;
        form_convert(migration->key_origins, migration->key_size, earlier_key, key);
        form_convert(migration->value_origins, migration->value_size, earlier, theirs);
        r = migrate_entry(migration, map_fd, key, theirs, ours);
        if (r < 0)
            return r;
    }
}

static int walk_sockets(const struct map_migration *migration) {
    union bpf_iter_link_info target = {.map = {.map_fd = migration->earlier_fd}};
    LIBBPF_OPTS(bpf_iter_attach_opts, options, .link_info = &target, .link_info_len = sizeof(target));

    return program_iterate(migration->socket_walk, &options);
}

int migrate_rest(struct map_migration *migration, int map_fd) {
    return migration->socket_walk ? walk_sockets(migration) : migrate_entries(migration, map_fd);
}

int migration_finish(struct map_migration *migration, int) {
    /* Or its memory would stay, and what is evicted from today's map would be inherited again. */
    for (const struct migrated *entry = migration->migrated; migration->lent && entry; entry = entry->hh.next)
        bpf_map_delete_elem(migration->earlier_fd, entry->bytes);
    return 0;
}
