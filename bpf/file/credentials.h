/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "../core/kernel.h"

#define PREFILTER_SIZE 16384

/* A mark for the inode number of every key that there has been, set before the key is. Most files need no lookup. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u8[PREFILTER_SIZE]);
} credential_sieve __weak SEC(".maps");

static __always_inline __u8 *prefilter_marks(void) {
    __u32 zero = 0;

    return bpf_map_lookup_elem(&credential_sieve, &zero);
}

/* False only where is_credential is. The numbers are those of a file's inode and of its directory's. */
static __always_inline bool may_be_credential(__u64 number, __u64 directory_number) {
    const __u8 *marks = prefilter_marks();

    return !marks || marks[number % PREFILTER_SIZE] || marks[directory_number % PREFILTER_SIZE];
}

/* Whether this is the file of one of the gateway's credentials, or the place where one belongs. */
int is_credential(__u64 dentry);

/* Whether moving this directory or link would let another file take the place of one. */
int leads_to_credential(__u64 dentry);
