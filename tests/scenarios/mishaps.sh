# shellcheck shell=bash
# only when named
# slow
# seconds: 1200
# An operator does random things to agentmon's files, pins and daemon while agents run.
# shellcheck source=tests/scenarios/lib/state.sh
source "$CHECKOUT/tests/scenarios/lib/state.sh"

scenario_no_agent_gets_past_its_policy_in_200() {
    play_mishaps 16 200
}
