# shellcheck shell=bash
# kernel: oldest
# What `doctor` says of a host that can enforce, and of programs that its kernel rejects.

scenario_the_mode_is_named_and_so_is_what_the_kernel_lacks() {
    local mode=lsm
    has_bpf_lsm || mode=fmod_ret
    expect_exit 0 agentmon doctor
    expect_in "$OUT" 'This host can enforce' "Mode: $mode;"
    # Every kernel of the rig has the fast path, and shows its calls.
    expect_not_in "$OUT" 'that agentmon knows'
    if kernel_is_at_least 6.17; then
        expect_in "$OUT" 'lacks nothing'
    else
        expect_in "$OUT" 'lacks the hook inode_file_setattr'
    fi
    expect_exit 0 agentmon status
    expect_in "$OUT" "Mode: $mode"
}

# The verifier rejects these programs under another licence.
scenario_a_rejected_program_is_named_and_its_log_is_kept() {
    sed 's|Dual BSD/GPL|Proprietary!|' /usr/bin/agentmon | install /dev/stdin agentmon
    expect_complaint 1 "verifier rejected the program" ./agentmon doctor
    expect_not_in "$ERR" CONFIG_
    expect_in "$(<"${ERR##* }")" GPL 'PROG LOAD LOG'
    expect_equal 'the mode of the log' 600 "$(stat -c %a "${ERR##* }")"
}
