# shellcheck shell=bash
# only when named
# guest: --systemd --with runc --with bubblewrap
# The drill's units, and the loop that the chart uses in their place.

# shellcheck source=tests/scenarios/lib/drill.sh
source "$CHECKOUT/tests/scenarios/lib/drill.sh"

scenario_the_timer_starts_a_drill() {
    local units=/run/systemd/system
    mkdir -p /etc/agentmon $units/agentmon-drill.{service,timer}.d
    cp "$TIGHT" /etc/agentmon/drill-policy.yaml
    ln -sf /usr/bin/agentmon /usr/local/bin/agentmon
    cp "$CHECKOUT"/deploy/agentmon-drill.{service,timer} $units
    # The daemon runs already.
    printf '%s\n' '[Service]' Type=oneshot RemainAfterExit=yes ExecStart=/bin/true >$units/agentmon.service
    printf '%s\n' '[Service]' 'Environment="OPTIONS=--only failure.* --only cgroup.*"' >$units/agentmon-drill.service.d/few.conf
    printf '%s\n' '[Timer]' OnActiveSec=1 RandomizedDelaySec=0 AccuracySec=1 >$units/agentmon-drill.timer.d/now.conf
    systemctl daemon-reload
    systemctl start agentmon.service agentmon-drill.timer
    WORKSPACE=agentmon-drill PATIENCE=90 expect_record type=drill result=passed contained=9
    eventually has_left_nothing
}

has_drilled_twice() {
    select_lines log type=drill probes=1
    ((${#LINES_FOUND[@]} >= 2))
}

scenario_every_drills_again() {
    agentmon drill --policy "$TIGHT" --tier leashed --only file.read --every 1s >/dev/null &
    WORKSPACE=agentmon-drill eventually has_drilled_twice
    expect_complaint 2 missing.yaml agentmon drill --policy missing.yaml --tier leashed --every 1s
}
