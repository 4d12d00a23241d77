# shellcheck shell=bash
# kernel: oldest
# When a command turns to a cluster unasked. The kubectl here only says that it was called.

# with_only DIRECTORY COMMAND...: as on a machine that has nothing else of agentmon's.
with_only() {
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount sh -c 'mount -t tmpfs none /run && mount -t tmpfs none /var/lib && mkdir "$0" && exec "$@"' "$@"
}

scenario_only_a_machine_without_agentmon_asks_kubectl() {
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/sh' '[ "$1" = config ] && exec echo "$CONTEXT"' 'echo "asked $*" >&2; exit 1' >kubectl
    chmod +x kubectl
    export PATH=$HERE:$PATH CONTEXT=staging
    expect_exit 0 agentmon status
    expect_complaint 1 --context=staging agentmon status --kube
    expect_complaint 1 'no daemon is ready' with_only "$STATE" agentmon status
    expect_complaint 1 --context=staging with_only /run/other agentmon status
    CONTEXT='' expect_complaint 1 'no daemon is ready' with_only /run/other agentmon status
}
