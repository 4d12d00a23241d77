/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* How the name of the directory that holds a workload's copies begins. The hooks know a mount of one by it. */
#define COPIES_PREFIX "copies-of-user-"
