# shellcheck shell=bash
# Servers that outlive the script that starts them. Each runs in the cluster's directory, which is the current one, with
# NAME.pid and NAME.log there.

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

free_port() {
    python3 -IS -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# start_server NAME COMMAND...: without the caller's descriptors, which may be locks, or pipes that someone waits on.
start_server() {
    (
        for descriptor in /proc/self/fd/*; do
            descriptor=${descriptor##*/}
            ((descriptor < 3)) || exec {descriptor}>&-
        done
        exec setsid "${@:2}"
    ) </dev/null >>"$1.log" 2>&1 &
    echo $! >"$1.pid"
}

# The directory tells our process from a stranger that has been given its number.
server_is_alive() {
    [[ -s $1.pid && /proc/$(<"$1.pid")/cwd -ef . ]]
}

# stop_server NAME [SIGNAL]
stop_server() {
    ! server_is_alive "$1" || kill "-${2:-KILL}" -- "-$(<"$1.pid")"
    while server_is_alive "$1"; do sleep 0.05; done
    rm -f "$1.pid"
}

# await NAME SECONDS COMMAND...: waits until the command succeeds.
await() {
    local deadline=$((SECONDS + $2))
    until "${@:3}" >/dev/null 2>&1; do
        if ! server_is_alive "$1" || ((SECONDS >= deadline)); then
            tail -n 30 "$1.log" >&2
            die "$1 did not get as far as '${*:3}'; above is the end of its log"
        fi
        sleep 0.3
    done
}

enter_cluster() {
    [[ -e $1/api.options ]] || die "there is no cluster in $1"
    cd -P "$1" || exit
    # shellcheck source=/dev/null
    source ./env
}

api_has() {
    curl --silent --fail --max-time 10 --cacert ca.crt --oauth2-bearer "$(<admin.token)" "$API_SERVER$1"
}
