# shellcheck shell=bash
# The API client by itself, against the real server. The unit tests script what that cannot be made to say.
# needs: api

before_each() {
    SERVICES=/api/v1/namespaces/$NAMESPACE/services
    cp "$CLUSTER/admin.token" token
    CLIENT=("$BUILT/kube/api_client" "$API_SERVER" token "$CLUSTER/ca.crt")
}

# expect_status STATUS VERB PATH [JSON]: leaves the body, or the problem, in OUT.
expect_status() {
    expect_exit 0 "${CLIENT[@]}" "${@:2}"
    [[ $OUT == "$1 "* ]] || fail "${*:2}: expected $1, got $OUT"
    OUT=${OUT#* }
}

service() {
    echo '{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "'"$1"'", "labels": {"watched": "yes"}},' \
        '"spec": {"clusterIP": "None"}}'
}

start_watch() {
    "${CLIENT[@]}" watch "$NAMESPACE" 'watched in (yes)' >reports 2>complaints &
    WATCHER=$!
}

reports_are() {
    SEEN=$(paste -sd , reports) && [[ $SEEN == "$1" ]]
}

scenario_a_write_from_an_old_copy_is_a_conflict() {
    local old
    expect_status 201 create "$SERVICES" "$(service a)"
    old=$OUT
    expect_status 409 create "$SERVICES" "$(service a)"
    expect_status 200 patch "$SERVICES/a" '{"metadata": {"labels": {"watched": "no"}}}'
    expect_status 409 update "$SERVICES/a" "$old"
    expect_status 409 delete "$SERVICES/a" "$old"

    expect_status 200 get "$SERVICES/a"
    expect_status 200 update "$SERVICES/a" "${OUT/\"watched\":\"no\"/\"watched\":\"maybe\"}"
    expect_in "$OUT" maybe
    expect_status 200 delete "$SERVICES/a" "$OUT"
    expect_status 404 get "$SERVICES/a"
    expect_in "$OUT" 'services "a" not found'
}

scenario_a_long_list_comes_whole() {
    local number
    for number in {1..260}; do service "s$number"; done | kubectl create -f - >/dev/null
    start_watch
    eventually file_has reports listed
    expect_equal "objects before the end" 260 "$(sed '/listed/,$d' reports | sort -u | wc -l)"
}

scenario_a_watch_follows_its_selection_and_catches_up_after_an_outage() {
    { service a && service b && service c; } | kubectl create -f -
    start_watch
    eventually file_has reports listed
    kubectl label service a --overwrite watched=no
    eventually reports_are 'changed a,changed b,changed c,listed,deleted a'

    # A server that has just started remembers no changes, so the watch's version has expired.
    kill -STOP "$WATCHER"
    stop_api
    start_api
    kubectl delete service b
    service d | kubectl create -f -
    stop_api
    start_api
    kill -CONT "$WATCHER"
    eventually reports_are 'changed a,changed b,changed c,listed,deleted a,changed d,deleted b,listed'
    kubectl delete service d
    eventually file_has reports 'deleted d'
}

scenario_a_watch_that_is_refused_starts_once_its_token_is_good() {
    cp "$CLUSTER/alice.token" token
    start_watch
    eventually file_has complaints 'User "alice" cannot list resource "services"'
    reports_are ''
    cp "$CLUSTER/admin.token" token
    eventually reports_are listed
}
