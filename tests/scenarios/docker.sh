# shellcheck shell=bash
# guest: --systemd --with docker.io
# boot: apparmor=0
# only when named: make test-docker
# Containers of Docker and of containerd.

# shellcheck source=tests/scenarios/lib/services.sh
source "$CHECKOUT/tests/scenarios/lib/services.sh"

start_containerd() {
    [[ ! -S /run/containerd/containerd.sock ]] || return 0
    mount_storage /var/lib/containerd
    printf '%s\n' 'version = 2' 'disabled_plugins = ["io.containerd.grpc.v1.cri"]' >"$RUN/containerd.toml"
    systemd-run --unit containerd --service-type notify --property Delegate=yes --property KillMode=process \
        containerd --config "$RUN/containerd.toml"
}

start_docker() {
    systemd-run --unit docker --service-type notify \
        dockerd --containerd /run/containerd/containerd.sock --iptables=false --bridge none
}

follows() {
    is_listed status "cgroup=/system.slice/docker-$1.scope"
}

scenario_the_label_follows_a_docker_container_also_after_docker_restarts() {
    local id
    prepare_workload
    start_containerd
    mount_storage /var/lib/docker
    start_docker
    docker import "$IMAGE.tar" localhost/workload
    start_container docker create --
    label "docker:$WORKSPACE" service leashed
    docker start "$WORKSPACE"
    expect_start EACCES
    expect_silent_set_up 1
    expect_links_of_the_image
    docker exec "$WORKSPACE" /usr/bin/false || true
    expect_decisions 1 action=exec verdict=deny target=/usr/bin/false
    expect_reach service leashed
    trip service

    docker rename "$WORKSPACE" earlier
    id=$(start_container docker create --)
    eventually file_has "$DAEMON_LOG" 'still runs'
    expect_reach service practice
    docker rm --force earlier
    eventually follows "$id"

    systemctl stop docker.service
    eventually file_has "$DAEMON_LOG" 'cannot follow docker'
    start_docker
    docker rm "$WORKSPACE"
    id=$(start_container docker create --)
    eventually follows "$id"
    docker start "$WORKSPACE"
    expect_start EACCES
    expect_reach service practice
    docker rm --force "$WORKSPACE"

    kill_daemon
    expect_other_name_is_free docker
    id=$(start_container docker run --detach -- --label Name=/another --label Driver=none)
    expect_start EACCES
    expect_reach service practice
    start_daemon
    eventually follows "$id"
    expect_count 0 log type=unconfined
    docker rm --force "$WORKSPACE"
    expect_exit 0 agentmon unlabel "docker:$WORKSPACE" --reason retired
}

run_with_ctr() {
    ctr --namespace team run --detach --null-io --net-host --env SHELL=/usr/bin/bash \
        --mount "type=bind,src=$BOX,dst=$BOX,options=rbind:rw" --rootfs "$IMAGE" coder /usr/bin/bash "$WORKLOAD" "$BOX"
}

remove_with_ctr() {
    ctr --namespace team tasks delete --force coder
    ctr --namespace team containers delete coder
}

scenario_a_containerd_container_is_bound_by_its_name_even_when_created_anew() {
    prepare_workload 'resources: {memory: 64Mi}'
    start_containerd
    run_with_ctr
    expect_start ok
    label containerd:team/coder service leashed
    suspend_daemon
    remove_with_ctr
    run_with_ctr
    expect_start EACCES
    resume_daemon
    expect_silent_set_up 1
    expect_links_of_the_image
    eventually file_has /sys/fs/cgroup/team/coder/memory.max 67108864
    remove_with_ctr
    expect_exit 0 agentmon unlabel containerd:team/coder --reason retired
}
