/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "kernel.h"

/* Whether this is the file of one of the gateway's credentials, or the place where one belongs. */
int is_credential(__u64 dentry);

/* Whether moving this directory or link would let another file take the place of one. */
int leads_to_credential(__u64 dentry);
