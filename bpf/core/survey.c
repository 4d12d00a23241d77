/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The daemon runs these itself. They are attached to nothing. */

#include "agentmon/survey.h"
#include "../file/fast_walk.h"
#include "task.h"

/* A program's id, to how many of its skipped runs the daemon has acted on. It is a map so that it outlasts the daemon.
 */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1024);
    __type(key, __u32);
    __type(value, __u64);
} known_skips SEC(".maps");

/* Asks the very conditions that the hooks ask, so that none of them can turn anything off unnoticed. */
SEC("syscall")
int survey_features(void) {
    return (fast_walk_can_be_followed() ? FEATURE_FAST_OPEN : 0) | (is_x86() || is_arm64() ? FEATURE_CALL_DETAILS : 0);
}

/* The file in debugfs that tells the same is closed under Secure Boot. */
SEC("syscall")
int survey_preemption(struct preemption_survey *survey) {
    char variable[] = "preempt_dynamic_mode", function[] = "preempt_schedule";
    __u64 address = survey->address;
    __u32 mode = PREEMPTION_UNKNOWN;

    if (address || bpf_kallsyms_lookup_name(variable, sizeof(variable), 0, &address) == 0) {
        survey->address = address;
        if (read_kernel(&mode, sizeof(mode), address) < 0 || mode > PREEMPTION_LAZY)
            mode = PREEMPTION_UNKNOWN;
    } else if (bpf_kallsyms_lookup_name(function, sizeof(function), 0, &address) == -ENOENT) {
        mode = PREEMPTION_LEFT_OUT;
    }
    survey->preemption = mode;
    return 0;
}
