# shellcheck shell=bash
# Workloads that a runtime or systemd starts. They answer to `expect`, for the actions in workload.sh.

readonly WORKLOAD=/usr/local/lib/workload.sh IMAGE=$RUN/image

# /data is a link both here and in the image, to different places.
build_image() {
    local libraries
    install -m 644 "$CHECKOUT/tests/scenarios/lib/workload.sh" $WORKLOAD
    echo secret >/etc/forbidden
    mkdir -p "$IMAGE"/{var/inside,var/outside,srv,proc,sys,dev} /var/outside
    mapfile -t libraries < <(ldd /usr/bin/bash | grep -o '/[^ ]*')
    cp --parents -L /usr/bin/{bash,true,false} /etc/forbidden $WORKLOAD "${libraries[@]}" "$IMAGE"
    cp /usr/bin/bash "$IMAGE/usr/bin/runc"
    touch "$IMAGE"/var/{inside,outside}/file
    ln -s /var/inside "$IMAGE/data"
    ln -s /var/outside /data
    tar -C "$IMAGE" -cf "$IMAGE.tar" .
}

# prepare_workload [LINE...]: writes the policy, and makes the pipes of the workload `service` in BOX.
prepare_workload() {
    local orders answers
    [[ -d $IMAGE ]] || build_image
    # The pipes outlive each workload, so only this ends the wait for one that has died.
    TMOUT=$PATIENCE_SECONDS BOX=$HERE/box
    mkdir "$BOX"
    mkfifo -m 666 "$BOX"/{orders,answers}
    exec {orders}<>"$BOX/orders" {answers}<>"$BOX/answers"
    # shellcheck disable=SC2034 # for `expect`
    ORDERS['service']=$orders ANSWERS['service']=$answers
    usual_policy "practice: {use: [base], programs: [/usr/bin/bash, /usr/bin/true, /usr/bin/runc], read: [/data], write: [$BOX, /dev/tty]}" "$@"
}

# expect_start ok|EACCES: what came of the first thing that the workload tried.
expect_start() {
    read -r -u "${ANSWERS[service]}" ANSWER || fail "the workload did not start"
    expect_equal "its first action" "$1" "$ANSWER"
}

# expect_silent_set_up STARTS: the record has that many starts and first actions of the workload, and nothing else.
expect_silent_set_up() {
    expect_decisions "$1" action=exec verdict=allow target=/usr/bin/bash
    expect_decisions "$1" verdict=deny target=/etc/forbidden
    expect_decisions $((2 * $1))
}

answers_with() {
    tell "${@:2}"
    hear "$2"
    [[ $ANSWER == "$1" ]]
}

expect_links_of_the_image() {
    eventually answers_with ok service read /data/file
    expect EACCES service read /var/outside/file
}

# start_container ENGINE... -- [OPTION...]: the container is named after the workspace.
start_container() {
    local engine=()
    while [[ $1 != -- ]]; do engine+=("$1") && shift; done
    "${engine[@]}" --name "$WORKSPACE" --network host --log-driver none --stop-timeout 0 --env SHELL=/usr/bin/bash \
        --volume "$BOX:$BOX" "${@:2}" localhost/workload /usr/bin/bash $WORKLOAD "$BOX"
}

# expect_other_name_is_free ENGINE: a container whose name only begins like the labelled one is nobody's agent.
expect_other_name_is_free() {
    "$1" run --rm --name "$WORKSPACE-2" --network host --log-driver none localhost/workload /usr/bin/bash -c ': </etc/forbidden'
}

# The guest's root is an overlay, which cannot be the upper layer of another.
mount_storage() {
    mkdir -p "$1"
    mount -t tmpfs storage "$1"
}

prepare_podman() {
    prepare_workload "$@"
    [[ ! -e /etc/containers/containers.conf ]] || return 0
    printf '%s\n' '[engine]' 'events_logger = "file"' >/etc/containers/containers.conf
    mount_storage /var/lib/containers
    podman import --quiet "$IMAGE.tar" localhost/workload
}
