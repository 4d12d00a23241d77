/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Tells things apart for counting and matching up, under an agent's secret seed. No rule is ever found by one. */

#include "kernel.h"

static __always_inline __u64 mix(__u64 state, __u64 word) {
    state = (state ^ word) * 0x9e3779b97f4a7c15ULL;
    state = (state ^ state >> 32) * 0xd6e8feb86659fd93ULL;
    return state ^ state >> 32;
}

/* `text` is the kernel address of up to 256 bytes. */
__u64 mix_text(__u64 state, __u64 text, __u32 size);
