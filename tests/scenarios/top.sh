# shellcheck shell=bash
# kernel: oldest
# The live view, on a real terminal.

# shellcheck source=tests/scenarios/lib/terminal.sh
source "$CHECKOUT/tests/scenarios/lib/terminal.sh"

# watch_workspace COLUMNS ROWS: with the rows of earlier scenarios filtered out.
watch_workspace() {
    open_top "$@"
    press "/$WORKSPACE" Enter
    eventually screen_shows "filter \"$WORKSPACE\""
}

# kernel: matrix
scenario_a_refusal_is_seen_opened_and_dealt_with_at_80_by_24() {
    usual_policy
    start_agent ann leashed
    watch_workspace 80 24
    eventually line_shows ann leashed
    expect EPERM ann repeat 3 connect "$STRANGER" 80
    eventually line_shows ann practice leashed practice
    eventually line_shows signal "$STRANGER"
    eventually line_shows "$WORKSPACE/ann +2 " 'refused connect'

    press "/ " C-u "refused connect $STRANGER" Enter BTab Enter
    eventually screen_shows "To allow: destinations: \[\"?$STRANGER:80"
    line_shows pid "${PIDS[ann]}"
    line_shows program python3
    line_shows reason unlisted-destination

    press q / C-u "$WORKSPACE" Enter Tab p Enter
    eventually screen_shows 'needs a reason'
    press 'it was a typo' Enter
    expect_record type=tier agent=ann to=leashed 'reason=it was a typo'
    press d Enter
    eventually is_listed status name=ann tier=practice
    press a y
    eventually is_not_listed alerts
    press q
    eventually screen_shows 'top ended with 0'
}

scenario_a_lockdown_takes_a_confirmation() {
    usual_policy
    start_agent ann live
    watch_workspace 80 24
    eventually line_shows ann live
    press L
    eventually screen_shows "Lock down $WORKSPACE\?"
    press n
    eventually screen_shows 'L lockdown'
    expect_reach ann live
    press L y
    eventually screen_shows "LOCKDOWN of $WORKSPACE by root"
    expect_reach ann practice
    expect_exit 0 agentmon top --once
    expect_in "$OUT" "LOCKDOWN of $WORKSPACE by root"
    agentmon lockdown --lift "$WORKSPACE" --reason 'all clear'
    eventually screen_lacks 'LOCKDOWN of'
}

scenario_it_follows_the_size_of_the_terminal() {
    usual_policy
    start_agent ann live
    watch_workspace 160 40
    eventually line_shows ann "policy-$WORKSPACE"
    terminal resize-window -x 50 -y 8
    eventually screen_lacks 'POLICY|Open alerts'
    eventually line_shows ann live
    terminal resize-window -x 1 -y 1
    terminal resize-window -x 160 -y 40
    eventually line_shows ann "policy-$WORKSPACE"
    screen_shows 'Open alerts'
}

scenario_no_color_leaves_only_bold_and_reverse() {
    local colour=$'\e''\[3[1-6]m'
    open_top 80 24
    eventually screen_shows "$colour" -e
    terminal respawn-window -k 'NO_COLOR=1 agentmon top'
    press '?'
    eventually screen_shows 'Shift-Tab'
    screen_shows $'\e''\[(1;)?7m' -e
    screen_lacks "$colour" -e
}

scenario_what_an_agent_names_stays_text() {
    local name=$'\e]2;owned\a\e[2J\r\xff'
    usual_policy
    start_agent ann live
    : >"$name"
    watch_workspace 160 24
    expect EACCES ann read "$HERE/$name"
    eventually line_shows ann 'x1b]2;owned.x07.x1b.2J.x0d'
    press / C-u owned Enter BTab Enter
    eventually line_shows target 'x1b]2;owned'
    expect_not_in "$(terminal display-message -p '#{pane_title}')" owned
}

scenario_it_outlives_the_daemon() {
    usual_policy
    start_agent ann leashed
    watch_workspace 120 30
    eventually line_shows ann leashed
    kill_daemon
    eventually screen_shows 'NOT LIVE'
    line_shows ann leashed
    start_daemon
    press Escape
    eventually screen_shows reconnected
    eventually screen_lacks 'NOT LIVE'
    trip ann
    eventually line_shows "$WORKSPACE/ann" 'dropped leashed -> practice'
}

scenario_a_stopped_viewer_holds_up_nothing() {
    local viewer long number
    printf -v long '%0200d/' 1 2 3 4 5 6 7 8 9 10
    mkdir -p "$long"
    usual_policy
    start_agent ann leashed
    watch_workspace 120 30
    viewer=$(pgrep --parent "$(terminal display-message -p '#{pane_pid}')")
    kill -STOP "$viewer"
    # More than the socket and the daemon's queue for one viewer hold together.
    for number in {1..800}; do
        expect EACCES ann create "$HERE/$long$number"
    done
    trip ann
    expect_alerts 1
    kill -CONT "$viewer"
    eventually line_shows ann practice
    eventually screen_shows 'skipped by top [1-9]'
}

scenario_only_the_snapshot_works_without_a_terminal() {
    expect_complaint 2 terminal agentmon top
    expect_exit 0 agentmon top --once
    expect_in "$OUT" 'open alert'
    expect_not_in "$OUT" $'\e'
}
