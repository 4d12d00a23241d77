/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "fingerprint.h"

struct mixing {
    __u64 state, text, left;
};

static long mix_word(__u32 index, struct mixing *mixing) {
    __u64 word = 0, size = mixing->left;

    keep_bounds(size);
    if (size > sizeof(word))
        size = sizeof(word);
    read_kernel(&word, size, mixing->text + index * sizeof(word));
    mixing->state = mix(mixing->state, word);
    mixing->left -= size;
    return mixing->left == 0;
}

SUBPROGRAM __u64 mix_text(__u64 state, __u64 text, __u32 size) {
    struct mixing mixing = {state, text, size};

    bpf_loop(256 / sizeof(__u64), mix_word, &mixing, 0);
    return mixing.state;
}
