# shellcheck shell=bash
# only when named
# slow
# alerts.sh has the same with a short outage.

# shellcheck source=tests/scenarios/lib/sinks.sh
source "$CHECKOUT/tests/scenarios/lib/sinks.sh"

scenario_an_alert_outlasts_a_minute_without_its_sink_and_a_killed_daemon() {
    play_outage 60
}
