# shellcheck shell=bash
# What a node says of its pods: their Agent objects, their Events, and its record.

# agent_has POD FIELD VALUE
agent_has() {
    SEEN=$(kubectl get agent "$1" --output "jsonpath={.status.$2}" 2>&1) && [[ $SEEN == "$3" ]]
}

# has_event POD TEXT
has_event() {
    SEEN=$(kubectl get events --field-selector "involvedObject.name=$1" --no-headers 2>&1) && [[ $SEEN == *"$2"* ]]
}

# record_has COUNT JQ-CONDITION: that many lines of this namespace, with repeats counted.
record_has() {
    SEEN=$(on_node sh -c "zcat -f /var/lib/agentmon/record/*.jsonl* | grep -F '\"workspace\":\"$NAMESPACE\"'" |
        jq -c "select($2)") && [[ $(jq -s 'map(.count // 1) | add // 0' <<<"$SEEN") == "$1" ]]
}

# answers OUTCOME POD ACTION...
answers() {
    tell "${@:2}" && SEEN=$ANSWER && [[ $ANSWER == "$1" ]]
}

# node_agentmon ARGUMENT...: as root on the node, through the daemon's socket.
node_agentmon() {
    on_node "$BUILT/agentmon" "$@"
}

node_has_no_agents() {
    SEEN=$(node_agentmon status --json | jq -c "select(.kind == \"agent\" and .workspace == \"$NAMESPACE\")") && [[ -z $SEEN ]]
}

daemon_pid() {
    on_node pgrep --oldest --full '^(/usr/bin/)?agentmon daemon'
}
