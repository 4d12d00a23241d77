# shellcheck shell=bash
# The README's steps on Kubernetes, taken from the README itself.

readme_lines() {
    # shellcheck disable=SC2016
    sed -n '/^## On Kubernetes$/,/^```$/p' "$CHECKOUT/README.md" | sed '1,/^```sh$/d; $d'
}

# Leaves them in STEPS. A here-document is part of its command.
read_steps() {
    local line step=''
    STEPS=()
    while IFS= read -r line; do
        step+=${step:+$'\n'}$line
        [[ $step == *'<<END'* && $line != END ]] || STEPS+=("$step") step=''
    done < <(readme_lines)
    [[ ${STEPS[*]: -1} == 'agentmon top'* ]] || fail "the README's steps on Kubernetes do not end in agentmon top"
}

# A step must succeed, unless its comment says that it is refused.
play_step() {
    # shellcheck disable=SC2034 # for the step
    local REGISTRY=localhost IMAGE=localhost/workload:test outcome=allowed expected=allowed
    [[ $1 != *'# refused' ]] || expected=refused
    printf '\n$ %s\n' "$1"
    (cd "$CHECKOUT" && eval "$1") || outcome=refused
    [[ $outcome == "$expected" ]] || fail "that step should have been $expected"
}

drop_is_published() {
    SEEN=$(agentmon status --kube --json coder && agentmon alerts --kube --json) && [[ $SEEN == *'"tier":"practice"'*'"trigger"'* ]]
}

# Without a terminal, `top` is one snapshot, which must not come before the node has reported.
play_readme() {
    local step
    read_steps
    for step in "${STEPS[@]::${#STEPS[@]}-1}"; do play_step "$step"; done
    if [[ -t 0 && -t 1 ]]; then
        play_step "${STEPS[-1]}"
    else
        eventually drop_is_published
        play_step "${STEPS[-1]} --once"
    fi
}
