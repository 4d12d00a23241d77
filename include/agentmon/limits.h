/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#define MAX_AGENTS 1024
#define MAX_CGROUP_DEPTH 31
#define MAX_CGROUP_PATH 512 /* with its final NUL */

#define MAX_PATH_BYTES 4096
#define MAX_PATH_DEPTH 2048 /* components and mounts crossed; more than fit in MAX_PATH_BYTES */
#define MAX_COMPONENT_BYTES 255
#define MAX_RULE_DEPTH 256

#define MAX_ARGUMENT_BYTES 4096 /* of one exec, in the record */

#define MAX_HOST_NAME 253
#define MAX_LABEL_BYTES 63
#define MAX_LEARNED_ADDRESSES 1024 /* for each agent */

#define MAX_RULE_NODES 524288 /* of all policies in force together */
#define MAX_STORM_TARGETS 128
#define MAX_EXCUSED_TARGETS 16

#define RING_BYTES (8 << 20)
