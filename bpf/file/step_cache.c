/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Remembers the matcher's steps: in this ruleset, from this node, this name leads there. It remembers nothing of any
 * file. The path is read anew for each open and the tier is applied afterwards, so no rename, mount or demotion makes
 * an entry wrong. Nor does a change of policy, since a ruleset is named by its content. A hash only picks the entry,
 * whose whole key is then compared.
 */

#include "step_cache.h"
#include "../core/match.h"
#include "fast_walk.h"

#define STEP_INDEX_BITS 8
#define MAX_CACHED_DEPTH 16 /* along one rule */

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a name's first byte is the lowest of a word");

struct known_step {
    /* The key. The step to the root has 0 here, and for words the ruleset and the count of loads. */
    __u64 after;                   /* the serial of the step before it, plus the name's length */
    __u64 words[SHORT_NAME_WORDS]; /* zero past the name's end */

    __u64 serial; /* a multiple of SHORT_NAME_BYTES that no other step in this notebook has ever had */
    struct cursor cursor;
};

/* A hook can be preempted. One that finds its CPU's notebook taken does without. */
struct notebook {
    __u64 is_taken;
    __u64 last_serial;
    struct fast_walk fast_walk;
    __u64 opened;       /* the file's dentry, or 0 if it is opened as code */
    struct cursor last; /* for a step that is not remembered */
    struct known_step steps[1 << STEP_INDEX_BITS];
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct notebook);
} notebooks SEC(".maps");

/*
 * A hook that is still using a ruleset while the daemon removes it notes wrong steps, and the same policy may come
 * back. So the daemon counts here each time that it has loaded one, before any agent gets it, which voids every entry.
 */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} rule_loads SEC(".maps");

/* Takes the step from the cursor that it holds. The matcher reads the entry's own copy of the name. */
SUBPROGRAM int step_learn(struct notebook *notebook, struct known_step *step) {
    if (!notebook || !step)
        return 0;
    step->serial = notebook->last_serial += SHORT_NAME_BYTES;
    if (step->after)
        return match_component(&step->cursor, as_number(step->words), step->after % SHORT_NAME_BYTES);
    return match_root(&step->cursor, step->words[0], RULE_ROOT_PATHS);
}

/* Words past `word_count` are zero in every entry with this `after`. */
static __always_inline const struct known_step *take_step(struct notebook *notebook, const struct known_step *before,
                                                          __u64 after, const __u64 *words, int word_count) {
    __u64 hash = after, difference;

    for (int i = 0; i < word_count; i++)
        hash += words[i];
    struct known_step *step = &notebook->steps[hash * 0x9e3779b97f4a7c15ULL >> (64 - STEP_INDEX_BITS)];
    difference = step->after ^ after;
    for (int i = 0; i < word_count; i++)
        difference |= step->words[i] ^ words[i];
    if (difference) {
        if (before)
            step->cursor = before->cursor;
        step->after = after;
        for (int i = 0; i < SHORT_NAME_WORDS; i++)
            step->words[i] = i < word_count ? words[i] : 0;
        step_learn(notebook, step);
    }
    return step;
}

/* Null if the name is too long to be remembered. */
static __always_inline const struct known_step *step_by_name(struct notebook *notebook, const struct known_step *before,
                                                             const struct fast_walk_name *name) {
    const __u64 *words = name->words;
    __u64 length = name->length, first = words[0];

    /* So that a directory's many files share one entry. */
    if (length < SHORT_NAME_BYTES && (before->cursor.alike & BYTE_BIT(first))) {
        length = 1;
        first = 0;
    }
    __u64 after = before->serial + length, last = ~(~0ULL << length % 8 * 8);
    if (length < 8)
        return take_step(notebook, before, after, (__u64[]){first & last}, 1);
    if (length < 16)
        return take_step(notebook, before, after, (__u64[]){words[0], words[1] & last}, 2);
    if (length < 24)
        return take_step(notebook, before, after, (__u64[]){words[0], words[1], words[2] & last}, 3);
    if (length < SHORT_NAME_BYTES)
        return take_step(notebook, before, after, (__u64[]){words[0], words[1], words[2], words[3] & last}, 4);
    return 0;
}

/*
 * Below a `**` every name counts, and those of a repository's objects are all too long to be remembered. A rename can
 * tear this read, but an agent may open whatever it may rename. That is not so for code.
 */
SUBPROGRAM __s64 grant_of_long_name(struct notebook *notebook, const struct cursor *above) {
    __u64 dentry = notebook ? notebook->opened : 0;

    if (!notebook || !above || !dentry)
        return -1;
    notebook->last = *above;
    match_component(&notebook->last, POINTER(dentry, dentry, d_name.name), FIELD(dentry, dentry, d_name.len));
    return notebook->last.grant;
}

/* Returns the grant, or -1. */
SUBPROGRAM __s64 descend(struct notebook *notebook, __u64 ruleset) {
    const volatile __u64 *loads = bpf_map_lookup_elem(&rule_loads, &(__u32){0});

    if (!notebook || !loads)
        return -1;
    const struct known_step *step = take_step(notebook, 0, 0, (__u64[]){ruleset, *loads}, 2);

    for (__u64 depth = 0; step->cursor.node && depth != notebook->fast_walk.count; depth++) {
        __u64 index = notebook->fast_walk.count - 1 - depth;

        keep_bounds(index);
        if (depth == MAX_CACHED_DEPTH || index >= MAX_FAST_WALK_NAMES || (step->cursor.grant & GRANT_PROC_SELF) ||
            (index >= notebook->fast_walk.steady_count && cursor_minds_renames(&step->cursor)))
            return -1;
        const struct known_step *above = step;
        step = step_by_name(notebook, above, &notebook->fast_walk.names[index]);
        if (!step)
            return index == 0 && notebook->fast_walk.steady_count ? grant_of_long_name(notebook, &above->cursor) : -1;
    }
    return step->cursor.grant;
}

__hidden SUBPROGRAM int path_judge_cached(struct decision *decision, const struct dentry *dentry,
                                          const struct vfsmount *mount) {
    __u32 zero = 0;
    struct notebook *notebook = bpf_map_lookup_elem(&notebooks, &zero);
    const volatile struct agent_settings *agent = settings_of(decision->slot);

    if (!notebook || !agent)
        return 0;
    /* Before the count of loads is read. The exchange keeps that order. */
    __u64 ruleset = agent->ruleset;
    if (__sync_lock_test_and_set(&notebook->is_taken, 1))
        return 0;
    notebook->opened = decision->action == ACTION_EXEC ? 0 : as_number(dentry);
    __s64 grant = fast_walk_follow(&notebook->fast_walk, dentry, mount) ? descend(notebook, ruleset) : -1;
    barrier();
    notebook->is_taken = 0;
    if (grant < 0 || (grant & GRANT_OWN_COPY))
        return 0;
    decision->target_kind = TARGET_IS_PATH;
    decision->grant = grant;
    return 1;
}
