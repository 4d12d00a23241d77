# shellcheck shell=bash
# Stages, in a work directory of the worker's.
# shellcheck source=tests/scenarios/lib/work.sh
source "$CHECKOUT/tests/scenarios/lib/work.sh"
# shellcheck source=tests/scenarios/lib/attempt.sh
source "$CHECKOUT/tests/scenarios/lib/attempt.sh"

readonly STAGES=$STATE/stages

# The guest's root is an overlay, which cannot be the upper layer of another.
before_each() {
    ensure_daemon
    prepare_worker
    mkdir -p "$STAGES"
    mount -t tmpfs -o mode=700,size=8m stages "$STAGES"
    trap 'remove_agents; [[ ! -d $STAGES ]] || umount --lazy "$STAGES"' EXIT
}

# staged SCRIPT [OPTION...]: the worker runs it as the agent `coder`, in a new stage.
staged() {
    work 0 --stage "${@:2}" -- sh -ec "$1"
}

# Leaves the id of the only stage in STAGE_ID.
find_stage() {
    local found=("$STAGES"/*)
    expect_equal stages 1 ${#found[@]}
    # shellcheck disable=SC2034 # for the scenarios
    STAGE_ID=${found[0]##*/}
}

# Everything under the current directory, with modes, owners, targets and contents.
snapshot() {
    tar --create --sort=name --mtime=@0 --numeric-owner . | cksum
}

# trials TRIAL FIRST_SEED LAST_SEED: see tests/programs/stage_trials.c.
trials() {
    expect_exit 0 "$BUILT/programs/stage-trials" "$@"
}
