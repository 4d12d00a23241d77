# shellcheck shell=bash
# A real terminal to type on and to read.

terminal() {
    LC_ALL=C.UTF-8 tmux -S "$RUN/tmux-$WORKSPACE" -f /dev/null "$@"
}

# open_top COLUMNS ROWS [OPTIONS]: returns once it has had an answer.
open_top() {
    terminal new-session -d -x "$1" -y "$2" "agentmon top ${3-}; echo top ended with \$?; read -r _"
    trap 'terminal kill-server' EXIT
    eventually screen_shows 'skipped by top'
}

# press KEY...: each is a key by tmux's name for it, or text.
press() {
    terminal send-keys "$@"
}

# screen_shows REGEX [-e]: with -e, colours and attributes are there as escape sequences.
screen_shows() {
    SEEN=$(terminal capture-pane -p "${@:2}")
    [[ $SEEN =~ $1 ]]
}

screen_lacks() {
    ! screen_shows "$@"
}

# line_shows REGEX...: in this order, on one line.
line_shows() {
    local pattern
    printf -v pattern "%s[^"$'\n'"]*" "$@"
    screen_shows "$pattern"
}
