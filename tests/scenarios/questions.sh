# shellcheck shell=bash
# only when named
# slow
# seconds: 900
# `policy explain` and the kernel answer the same seeded questions.
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"

before_each() {
    ensure_resolver
    resolv_conf "nameserver $RESOLVER" 'search corp.test'
    ensure_daemon
}

# At practice no refusal can cost a tier, and nothing else tells the tiers apart but `allowedAt`, which is compared too.
scenario_explain_and_the_kernel_agree_on_300_questions() {
    install -m 644 "$LIB/questions.py" /usr/local/lib
    python3 -I /usr/local/lib/questions.py prepare 16 300 "$POLICY"
    run_agent asker practice -- /usr/bin/python3 -IS /usr/local/lib/questions.py ask $RESOLVER <questions >outcomes 2>.asker.stderr
    while read -r action target; do
        agentmon policy explain "$POLICY" --tier practice --json "$action" "$target" || true
    done <questions >explained
    agentmon log --json --agent "$WORKSPACE/asker" >recorded
    expect_exit 0 python3 -I /usr/local/lib/questions.py compare
}
