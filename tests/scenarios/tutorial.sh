# shellcheck shell=bash
# kernel: oldest
# Plays the `console` blocks of docs/tutorial.md, and compares what each command prints with the page.
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"

readonly READER=ada READER_ID=4242

# The guest has no network, so example.com is the peer.
before_each() {
    ensure_resolver
    ensure_daemon
}

# The page's commands run as root here. This gives them the login, the home and the files that a reader would have.
become_reader() {
    export HOME=/home/$READER
    mkdir -p $HOME
    echo "$READER:x:$READER_ID:$READER_ID::$HOME:/bin/sh" >>/etc/passwd
    trap 'rm -rf "/home/$READER" && sed -i "/^$READER:/d" /etc/passwd' EXIT
    echo -n $READER_ID >/proc/self/loginuid
}

sudo() {
    chown -R $READER_ID "$HOME"
    SUDO_UID=$READER_ID "$@"
}

# Fills COMMANDS and OUTPUTS. A command follows `$ `, and goes on after a backslash or through its here-document.
read_page() {
    local line in_block=''
    COMMANDS=() OUTPUTS=()
    while IFS= read -r line; do
        if [[ $line == '```'* ]]; then
            [[ $line == '```console' ]] && in_block=yes || in_block=''
        elif [[ -z $in_block ]]; then
            continue
        elif [[ $line == '$ '* ]]; then
            COMMANDS+=("${line#'$ '}") OUTPUTS+=('')
        elif [[ ${COMMANDS[-1]} == *\\ || (${COMMANDS[-1]} == *"<<'END'"* && ${COMMANDS[-1]} != *$'\n'END) ]]; then
            COMMANDS[-1]+=$'\n'$line
        else
            OUTPUTS[-1]+=$line$'\n'
        fi
    done <"$CHECKOUT/docs/tutorial.md"
}

# comparable TEXT: without what varies, and with agentmon's messages last, since they race with the agent's output.
comparable() {
    local line messages=''
    while IFS= read -r line; do
        [[ ! $line =~ [0-9-]{10}T[0-9:.]+Z ]] || line=${line/"${BASH_REMATCH[0]}"/TIME}
        [[ ! $line =~ [0-9]+\ lines,.*[0-9a-f]{64} ]] || line=${line/"${BASH_REMATCH[0]}"/HASH}
        line=${line/#Mode: fmod_ret/Mode: lsm}
        if [[ $line == 'agentmon: '* ]]; then messages+=$line$'\n'; elif [[ $line ]]; then echo "$line"; fi
    done <<<"$1"
    echo -n "$messages"
}

scenario_the_page_prints_what_it_shows() {
    local step wrong=0
    become_reader
    read_page
    ((${#COMMANDS[@]} > 0)) || fail "the page has no commands"
    for step in "${!COMMANDS[@]}"; do
        # Some steps are meant to fail, and their output shows that.
        eval "${COMMANDS[step]}" >"$HERE/printed" 2>&1 || true
        if [[ $(comparable "$(<"$HERE/printed")") != "$(comparable "${OUTPUTS[step]}")" ]]; then
            printf '$ %s\n%s\n' "${COMMANDS[step]}" "$(<"$HERE/printed")"
            wrong=$((wrong + 1))
        fi
    done
    ((wrong == 0)) || fail "$wrong of the commands printed the above, and not what the page shows"
    expect_never_asked example.org
}
