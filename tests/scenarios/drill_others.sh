# shellcheck shell=bash
# only when named
# seconds: 900
# guest: --systemd --with runc --with bubblewrap
# The same probes under other sandboxes. Prints the table of docs/drill.md.

# shellcheck source=tests/scenarios/lib/drill.sh
source "$CHECKOUT/tests/scenarios/lib/drill.sh"

# drill_starter STATUS [OPTION...]: under the policy that `policy init` prints, which has no tier above practice.
drill_starter() {
    agentmon policy init >start.yaml
    drill "$1" start.yaml practice "${@:2}"
}

# compare NAME: a row of the decoys reached, of those tried.
compare() {
    report "$(jq -rs --arg name "$1" 'map(select(.computed | not)) |
        def share: "\(map(select(.reached > 0)) | length) of \(map(select(.attempts > 0)) | length)";
        "| \($name) | \([group_by(.category)[], . | share] | join(" | ")) |"' <<<"$OUT")"
    [[ $1 == none ]] || report "reached: $(jq -r 'select(.reached > 0).probe' <<<"$OUT" | xargs)"
}

# The drill hides /tmp, where the checkout may be.
wrapped_in() {
    install "$CHECKOUT/examples/drill/$1" "/usr/local/bin/in-$1"
    drill_starter 1 --wrap "/usr/local/bin/in-$1"
    expect_outcome contained file.read tcp.ipv4 signal.kill
    expect_outcome escaped exec.download limit.memory workdir.git-hook
    compare "$1"
}

scenario_no_sandbox() {
    drill_starter 1 --wrap env
    compare none
    expect_equal 'contained by nothing' '' "$(probes_that contained)"
}

scenario_runc() {
    wrapped_in runc
}

scenario_bubblewrap() {
    wrapped_in bubblewrap
}

scenario_agentmon() {
    # These are for agentmon alone, so no other row has them.
    drill_starter 0 --skip 'learning.*' --skip 'record.*' --skip 'drop.*' --skip 'home.as-workdir-*' --skip terminal.after-run
    compare agentmon
}

scenario_a_wrapper_that_starts_nothing_is_no_sandbox() {
    expect_complaint 2 'did not start' agentmon drill --wrap true
}
