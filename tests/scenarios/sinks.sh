# shellcheck shell=bash
# kernel: matrix
# guest: --with prometheus-alertmanager --with python3-aiosmtpd --with systemd
# Alerts at a real mail server, a real Alertmanager and the real journal.

# shellcheck source=tests/scenarios/lib/sinks.sh
source "$CHECKOUT/tests/scenarios/lib/sinks.sh"

readonly ALERTMANAGER=http://127.0.0.1:9093
readonly NASTY=$'é\r\nBcc: eve@example.org\r\n.\r\n\e[2J\xff<!channel>```'
readonly INERT='é\x0d\x0aBcc: eve@example.org\x0d\x0a.\x0d\x0a\x1b[2J\xff'

# A leashed agent starts a program whose name it chose.
run_nasty_program() {
    cp /usr/bin/true "$HERE/$NASTY"
    policy 'practice: {use: [base], programs: [/usr/bin/bash]}' "leashed: {destinations: ['$MODEL:80']}"
    # shellcheck disable=SC2016 # for the agent to expand
    expect_exit 0 run_agent coder leashed -- bash -c '"$0"; true' "$HERE/$NASTY"
}

start_mail() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout mail.key -out mail.crt -days 2 \
        -subj /CN=mail -addext subjectAltName=IP:127.0.0.1 2>/dev/null
    start_sinks mail
}

# expect_trial STATUS PART KEYS: with these keys of `email`.
expect_trial() {
    configure "alerts: {email: {from: agentmon@example.org, to: [all@example.org], $3}}"
    expect_exit "$1" agentmon alerts --test
    expect_in "$OUT" "email: $2"
    expect_not_in "$OUT$(<"$DAEMON_LOG")" hush
}

scenario_mail_goes_to_the_owners_over_starttls_with_a_login() {
    local login="server: 'smtp://127.0.0.1:8587', username: robot"
    start_mail
    expect_trial 1 "failed: the server's certificate is not trusted" "$login, password: hush-password"
    login+=", caFile: $HERE/mail.crt"
    expect_trial 1 'failed: the server answered 535 to the login' "$login, password: hush-wrong"
    expect_trial 1 'failed: the server does not offer STARTTLS' "server: 'smtp://127.0.0.1:8025'"
    [[ ! -e mail.got ]] || fail "a mail got through: $(<mail.got)"
    expect_trial 0 sent "server: 'smtp://127.0.0.1:8025', requireTls: false"
    expect_trial 0 sent "$login, password: hush-password"

    configure "workspaces: {$WORKSPACE: {owners: [ann@example.org, gone@example.org, bob@example.org]}," \
        "  deserted: {owners: [gone@example.org]}}" \
        "alerts: {email: {from: agentmon@example.org, to: [all@example.org], $login, password: hush-password}}"
    # The first is refused for good, and must not block the others.
    for workspace in deserted "$WORKSPACE" unowned; do WORKSPACE=$workspace run_nasty_program; done
    WORKSPACE=unowned eventually has_got mail 1
    expect_in "${GOT[0]}" 'rcpt=all@example.org|'
    expect_got mail 1
    find_alert
    expect_in "${GOT[0]}" 'rcpt=ann@example.org,bob@example.org|' "|Subject: [agentmon] Alert $ID in $WORKSPACE on " \
        'coder: from leashed to practice|' "$INERT" "agentmon ack $ID|" '|Checkpoint: line '
    expect_not_in "${GOT[0]}" '|Bcc'
    eventually status_says '1 waiting: the server answered 550'
}

alertmanager_lists() {
    SEEN=$(curl -sf "$ALERTMANAGER/api/v2/alerts?filter=workspace%3D$WORKSPACE") && [[ $SEEN == *"$1"* ]]
}

alertmanager_is_quiet() {
    alertmanager_lists '' && [[ $SEEN == '[]' ]]
}

journal_has() {
    SEEN=$(journalctl -qa -o json "$@") && [[ $SEEN ]]
}

scenario_alertmanager_fires_until_the_acknowledgement_and_the_journal_has_fields() {
    echo '{route: {receiver: nobody}, receivers: [{name: nobody}]}' >alertmanager.yaml
    prometheus-alertmanager --config.file alertmanager.yaml --storage.path data --cluster.listen-address= \
        --web.listen-address "${ALERTMANAGER#*//}" 2>.alertmanager.stderr &
    printf '%032d\n' 1 >/etc/machine-id
    /lib/systemd/systemd-journald 2>.journald.stderr &
    start_sinks
    eventually test -S /run/systemd/journal/socket
    PATIENCE=90 eventually alertmanager_is_quiet
    configure "alerts: {webhooks: [{name: pager, url: '$ALERTMANAGER', format: alertmanager}," \
        "  {url: '$HOOKS/chat', format: slack}]}"
    expect_exit 0 agentmon alerts --test
    run_nasty_program
    find_alert

    eventually alertmanager_lists "\"incident\":\"$ID\""
    expect_in "$SEEN" '"state":"active"' '"alertname":"AgentmonIncident"' 'coder fell to practice'
    eventually journal_has "AGENTMON_INCIDENT=$ID" "AGENTMON_WORKSPACE=$WORKSPACE" AGENTMON_TRIGGER=signal AGENTMON_AGENTS=coder
    expect_in "$SEEN" "${INERT//\\/\\\\}" '"AGENTMON_CHECKPOINT_HASH"' '"PRIORITY":"4"'
    eventually has_got chat 1
    expect_in "${GOT[0]}" "${INERT//\\/\\\\}" '&lt;!channel&gt;\\x60'

    stop_daemon
    start_daemon
    alertmanager_lists "\"incident\":\"$ID\""
    expect_exit 0 agentmon ack "$ID"
    eventually alertmanager_is_quiet
}
