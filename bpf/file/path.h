/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "../core/verdict.h"

/* Sets the decision's grant from where its file lies, or its reason if that cannot be told. */
int path_judge(struct decision *decision);

/* The grant of the path whose text is at kernel address `text`; none unless it is absolute and free of `..`. */
__u32 path_text_grant(__u32 slot, __u64 text);
