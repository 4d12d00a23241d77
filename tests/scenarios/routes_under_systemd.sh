# shellcheck shell=bash
# only when named
# slow
# guest: --systemd
# The gateway under the hardening of the shipped unit.

source "$CHECKOUT/tests/scenarios/lib/routes.sh"

scenario_the_unit_runs_the_gateway_as_its_own_user() {
    stop_daemon
    start_upstream
    systemd-sysusers - <"$CHECKOUT/deploy/agentmon.sysusers"
    mkdir -p /run/systemd/system /etc/agentmon
    sed "s|/usr/local/bin|/usr/bin|; s|^Type=.*|&\nStandardError=append:$DAEMON_LOG|" "$CHECKOUT/deploy/agentmon.service" \
        >/run/systemd/system/agentmon.service
    echo hush-first-value >/etc/agentmon/key
    echo "credentials: {$WORKSPACE: {file: key, upstream: '$UPSTREAM'}}" >/etc/agentmon/config.yaml
    systemctl daemon-reload
    trap 'systemctl stop agentmon' EXIT
    systemctl start agentmon

    route "allow: ['POST /**'], redact: [{name: ticket, pattern: 'T-\\d+'}]"
    policy "leashed: {routes: [$ROUTE]}"
    start_agent coder leashed
    expect '403 holds-secret' coder http POST model/a 'see T-1'
    expect 200 coder http POST model/a 'see T'
    GATEWAY=$(pgrep -P "$(systemctl show --value --property MainPID agentmon)" -f 'agentmon gateway')
    expect_equal 'its user' agentmon-gateway "$(stat -c %U "/proc/$GATEWAY/task")"
    expect_equal 'its OOM score' 0 "$(<"/proc/$GATEWAY/oom_score_adj")"
    systemctl restart agentmon
    expect 200 coder http POST model/b
    expect_sent '<POST /a key=hush-first-value body=see T>' '<POST /b key=hush-first-value body=>'
}
