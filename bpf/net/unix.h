/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "../core/kernel.h"

/* A Unix connection has no packets and cannot be reset, so after a demotion each call on it fails instead. */
int unix_judge_transfer(struct sock *socket);
