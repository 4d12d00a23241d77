#include "kernel/rules.h"

#include <openssl/sha.h>
#include <string.h>

#include "kernel/private.h"

#define BATCH 1024

static uint64_t ruleset_id(const struct ruleset *ruleset) {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    uint64_t id;

    SHA256((const void *)ruleset->entries, ruleset->count * sizeof(*ruleset->entries), digest);
    memcpy(&id, digest, sizeof(id));
    return id | 1; /* 0 is the empty policy */
}

static bool is_in_use(const struct kernel *kernel, uint64_t id) {
    for (unsigned slot = 0; slot <= HOST_SLOT; slot++)
        if (kernel->settings[slot].ruleset == id)
            return true;
    return false;
}

/* See bpf/file/step_cache.c. */
static int count_load(struct kernel *kernel) {
    uint32_t zero = 0;
    uint64_t count = 0;

    bpf_map_lookup_elem(MAP_FD(kernel, rule_loads), &zero, &count);
    return bpf_map_update_elem(MAP_FD(kernel, rule_loads), &zero, &(uint64_t){count + 1}, BPF_ANY);
}

static int add_entries(struct kernel *kernel, const struct ruleset *ruleset, uint64_t id) {
    for (size_t i = 0; i < ruleset->count; i++) {
        struct rule_key key = ruleset->entries[i].key;

        key.ruleset = id;
        int r = bpf_map_update_elem(MAP_FD(kernel, rules), &key, &ruleset->entries[i].node, BPF_NOEXIST);
        if (r < 0 && r != -EEXIST)
            return r;
    }
    return count_load(kernel);
}

int rules_load(struct kernel *kernel, const struct ruleset *ruleset, __u64 *ret_id) {
    uint64_t id = ruleset_id(ruleset);
    int r = is_in_use(kernel, id) ? 0 : add_entries(kernel, ruleset, id);

    if (r >= 0)
        *ret_id = id;
    return r;
}

void rules_sweep(struct kernel *kernel) {
    cleanup(freep) struct rule_key *keys = must(calloc(BATCH, sizeof(*keys)));
    cleanup(freep) struct rule_node *nodes = must(calloc(BATCH, sizeof(*nodes)));
    int fd = MAP_FD(kernel, rules);
    uint64_t used[HOST_SLOT + 1];
    uint32_t position;

    for (unsigned slot = 0; slot <= HOST_SLOT; slot++)
        used[slot] = kernel->settings[slot].ruleset;
    qsort(used, HOST_SLOT + 1, sizeof(*used), compare_numbers);

    for (void *from = NULL;; from = &position) {
        uint32_t count = BATCH;
        int r = bpf_map_lookup_batch(fd, from, &position, keys, nodes, &count, NULL);

        for (uint32_t i = 0; (r == 0 || r == -ENOENT) && i < count; i++)
            if (!bsearch(&keys[i].ruleset, used, HOST_SLOT + 1, sizeof(*used), compare_numbers))
                bpf_map_delete_elem(fd, &keys[i]);
        if (r < 0)
            return;
    }
}
