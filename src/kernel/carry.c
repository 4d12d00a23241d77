#include "kernel/carry.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <uthash.h>

#include "base/memory.h"

#define WORD_BYTES 8

/* An entry as it was last brought over. */
struct carried {
    UT_hash_handle hh;
    uint8_t bytes[]; /* today's key, then today's value */
};

struct carry {
    int earlier_fd;
    uint32_t earlier_key_size, earlier_value_size, key_size, value_size;
    uint16_t *key_origins, *value_origins;
    struct bpf_program *socket_walk; /* for what is kept with sockets */
    bool lent;                       /* the new programs hold on to the earlier map */
    struct carried *carried;
};

DEFINE_CLEANUP(struct carry *, carry_free)
/* See bpf/inherit.c. */
static int lend(struct carry *carry, struct hooks *hooks, enum heritage heritage) {
    struct bpf_map *const places[HERITAGE_COUNT] = {
        [HERITAGE_SOCKETS] = hooks->maps.earlier_sockets,
        [HERITAGE_HELLOS] = hooks->maps.earlier_hellos,
        [HERITAGE_DIALOGUES] = hooks->maps.earlier_dialogues,
        [HERITAGE_ADDRESSES] = hooks->maps.earlier_addresses,
    };
    struct inheritance *inheritance = &hooks->rodata->inheritances[heritage];

    if (carry->value_size > MAX_INHERITED_BYTES)
        return -EPROTO;
    inheritance->size = carry->value_size;
    memcpy(inheritance->origins, carry->value_origins, carry->value_size * sizeof(*carry->value_origins));
    carry->lent = true;
    return bpf_map__reuse_fd(places[heritage], carry->earlier_fd);
}

int carry_open(struct hooks *hooks, enum heritage heritage, int earlier_fd, const struct shape *earlier,
               const struct shape *today, struct carry **ret) {
    cleanup(carry_freep) struct carry *carry = allocate(struct carry);

    *carry = (struct carry){
        .earlier_fd = fcntl(earlier_fd, F_DUPFD_CLOEXEC, 0),
        .earlier_key_size = earlier->key.size,
        .earlier_value_size = earlier->value.size,
        .key_size = today->key.size,
        .value_size = today->value.size,
    };
    if (carry->earlier_fd < 0)
        return -errno;
    /* A trie's key counts its own bits, so it cannot change. */
    if (earlier->type != today->type || form_trace(&earlier->key, &today->key, &carry->key_origins) < 0 ||
        form_trace(&earlier->value, &today->value, &carry->value_origins) < 0 ||
        (today->type == BPF_MAP_TYPE_LPM_TRIE && !form_fits(&earlier->key, &today->key)))
        return -EPROTO;
    if (today->type == BPF_MAP_TYPE_SK_STORAGE) {
        carry->socket_walk = hooks->progs.inherit_sockets;
        bpf_program__set_autoload(carry->socket_walk, true);
    }
    int r = heritage == HERITAGE_NONE ? 0 : lend(carry, hooks, heritage);
    if (r >= 0)
        *ret = take_ptr(carry);
    return r;
}

void carry_free(struct carry *carry) {
    if (!carry)
        return;
    struct carried *entry = carry->carried;
    HASH_CLEAR(hh, carry->carried);
    while (entry)
        free(take_value(entry, entry->hh.next));
    closep(&carry->earlier_fd);
    free(carry->key_origins);
    free(carry->value_origins);
    free(carry);
}

/* A word that the new side has changed stays; the others follow the earlier map. */
static void merge(uint8_t *ours, const uint8_t *base, const uint8_t *theirs, size_t size) {
    for (size_t at = 0; at < size; at += WORD_BYTES)
        if (memcmp(ours + at, base + at, MIN(WORD_BYTES, size - at)) == 0)
            memcpy(ours + at, theirs + at, MIN(WORD_BYTES, size - at));
}

static int carry_entry(struct carry *carry, int map_fd, const uint8_t *key, const uint8_t *theirs, uint8_t *ours) {
    struct carried *entry;

    HASH_FIND(hh, carry->carried, key, carry->key_size, entry);
    if (entry && memcmp(entry->bytes + carry->key_size, theirs, carry->value_size) == 0)
        return 0;
    if (!entry) {
        entry = must(calloc(1, sizeof(*entry) + carry->key_size + carry->value_size));
        memcpy(entry->bytes, key, carry->key_size);
        HASH_ADD_KEYPTR(hh, carry->carried, entry->bytes, carry->key_size, entry);
    }
    uint8_t *base = entry->bytes + carry->key_size;
    bool exists = bpf_map_lookup_elem(map_fd, key, ours) == 0;
    if (exists)
        merge(ours, base, theirs, carry->value_size);
    memcpy(base, theirs, carry->value_size);
    return bpf_map_update_elem(map_fd, key, exists ? ours : theirs, BPF_ANY);
}

int carry_entries(struct carry *carry, int map_fd) {
    cleanup(freep) uint8_t *earlier_key = must(malloc(carry->earlier_key_size)), *key = must(malloc(carry->key_size));
    cleanup(freep) uint8_t *earlier = must(malloc(carry->earlier_value_size));
    cleanup(freep) uint8_t *theirs = must(malloc(carry->value_size)), *ours = must(malloc(carry->value_size));

    if (carry->socket_walk)
        return 0;
    for (const void *previous = NULL;; previous = earlier_key) {
        int r = bpf_map_get_next_key(carry->earlier_fd, previous, earlier_key);
        if (r < 0)
            return r == -ENOENT ? 0 : r;
        r = bpf_map_lookup_elem(carry->earlier_fd, earlier_key, earlier);
        if (r == -ENOENT)
            continue;
        if (r < 0)
            return r;
        form_convert(carry->key_origins, carry->key_size, earlier_key, key);
        form_convert(carry->value_origins, carry->value_size, earlier, theirs);
        r = carry_entry(carry, map_fd, key, theirs, ours);
        if (r < 0)
            return r;
    }
}

static int walk_sockets(const struct carry *carry) {
    union bpf_iter_link_info target = {.map = {.map_fd = carry->earlier_fd}};
    LIBBPF_OPTS(bpf_iter_attach_opts, options, .link_info = &target, .link_info_len = sizeof(target));

    return program_iterate(carry->socket_walk, &options);
}

int carry_rest(struct carry *carry, int map_fd) {
    return carry->socket_walk ? walk_sockets(carry) : carry_entries(carry, map_fd);
}

int carry_finish(struct carry *carry, int map_fd) {
    (void)map_fd;
    /* Or its memory would stay, and what is evicted from today's map would be inherited again. */
    for (const struct carried *entry = carry->carried; carry->lent && entry; entry = entry->hh.next)
        bpf_map_delete_elem(carry->earlier_fd, entry->bytes);
    return 0;
}
