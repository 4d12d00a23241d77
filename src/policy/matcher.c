#include "policy/matcher.h"

#include <sys/utsname.h>

#include "../../bpf/core/match.c" /* NOLINT(bugprone-suspicious-include) */
#include "../../bpf/net/names.c"  /* NOLINT(bugprone-suspicious-include) */
#include "base/cleanup.h"

static int compare_keys(const void *a, const void *b) {
    const size_t skipped = offsetof(struct rule_key, parent);

    return memcmp((const char *)a + skipped, (const char *)b + skipped, sizeof(struct rule_key) - skipped);
}

/* Stands in for the kernel's map. */
const struct rule_node *rule_find(const struct rule_key *key) {
    const struct ruleset *ruleset = (const struct ruleset *)(uintptr_t)key->ruleset;
    const struct rule_entry *entry =
        ruleset->count ? bsearch(key, ruleset->entries, ruleset->count, sizeof(*entry), compare_keys) : NULL;

    return entry ? &entry->node : NULL;
}

int is_own_host_name(__u64 name, __u32 length) {
    struct utsname host;

    return uname(&host) == 0 && strncasecmp((const char *)(uintptr_t)name, host.nodename, length) == 0 &&
           (!host.nodename[length] || host.nodename[length] == '.');
}

__u64 matcher_prepare(struct ruleset *ruleset) {
    qsort(ruleset->entries, ruleset->count, sizeof(*ruleset->entries), compare_keys);
    return (uintptr_t)ruleset;
}

struct cursor match_cursor(__u64 ruleset, const char *path) {
    struct cursor cursor;

    match_root(&cursor, ruleset, RULE_ROOT_PATHS);
    for (size_t length; *path == '/' && path[1]; path += length) {
        length = strcspn(++path, "/");
        match_component(&cursor, (uintptr_t)path, length);
    }
    return cursor;
}

__u32 match_path(__u64 ruleset, const char *path) {
    return match_cursor(ruleset, path).grant;
}

bool match_covers(__u64 ruleset, const struct path *path) {
    cleanup(freep) char *shortest = path_example(path, "", 0);

    return match_path(ruleset, shortest) & ~GRANT_LOCAL;
}
