# shellcheck shell=bash
# Failing, waiting, and checking what a command says.

readonly PATIENCE_SECONDS=30

fail() {
    local frame
    echo "$*" >&2
    for ((frame = 1; frame < ${#FUNCNAME[@]}; frame++)); do
        [[ ${BASH_SOURCE[frame]} == */lib/* ]] || echo "  at ${BASH_SOURCE[frame]#"$CHECKOUT/"}:${BASH_LINENO[frame - 1]}" >&2
    done
    exit 1
}

# pause SECONDS: only between polls, and where the passing of time is what is tested.
pause() {
    read -rt "$1" <>"$RUN/silent" || true
}

# eventually COMMAND...: waits until it succeeds. A condition may leave what it last saw in SEEN.
eventually() {
    local deadline=$((SECONDS + ${PATIENCE:-$PATIENCE_SECONDS}))
    SEEN=''
    until "$@"; do
        ((SECONDS < deadline)) || fail "never became true: $*${SEEN:+$'\n'last seen: $SEEN}"
        pause "${POLL_SECONDS:-0.1}"
    done
}

# expect_equal WHAT EXPECTED ACTUAL
expect_equal() {
    [[ $3 == "$2" ]] || fail "$1: expected '$2', got '$3'"
}

# expect_exit STATUS COMMAND...: leaves its output in OUT and ERR.
expect_exit() {
    local expected=$1 status=0
    shift
    "$@" >"$HERE/.out" 2>"$HERE/.err" || status=$?
    OUT=$(<"$HERE/.out") ERR=$(<"$HERE/.err")
    ((status == expected)) || fail "$*: expected exit $expected, got $status"$'\n'"$OUT$ERR"
}

# expect_in TEXT PART...
expect_in() {
    local part
    for part in "${@:2}"; do
        [[ $1 == *"$part"* ]] || fail "'$part' is missing from: $1"
    done
}

expect_not_in() {
    [[ $1 != *"$2"* ]] || fail "'$2' should not be in: $1"
}

# expect_complaint STATUS PART COMMAND...: it fails with one line, which names PART.
expect_complaint() {
    expect_exit "$1" "${@:3}"
    [[ $ERR && $ERR != *$'\n'* ]] || fail "${*:3}: expected one line on stderr, got: $ERR"
    expect_in "$ERR" "$2"
}

file_has() {
    [[ -e $1 ]] && SEEN=$(<"$1") && [[ $SEEN == *"$2"* ]]
}

process_is_gone() {
    local state
    ! read -r _ _ state _ 2>/dev/null <"/proc/$1/stat" || [[ $state == Z ]]
}

# kernel_is_at_least SERIES
kernel_is_at_least() {
    printf '%s\n' "$1" "$(uname -r)" | sort -VC
}

as_nobody() {
    setpriv --reuid nobody --regid nogroup --clear-groups "$@"
}
