# shellcheck shell=bash
# What must hold after the soak. Each check prints its figures.

declare -A MEASURED

no_agent_runs() {
    ! pgrep -x soak_agent >/dev/null
}

# measure WHEN DAEMON_PID
measure() {
    local kind
    # The kernel frees ended agents' cgroups and replaced programs lazily, and the former only with their cached files.
    echo 2 >/proc/sys/vm/drop_caches
    pause 5
    MEASURED[$1 daemon]=$(awk '/^RssAnon/ { print $2 }' "/proc/$2/status")
    MEASURED[$1 kernel]=$(awk '/^(SUnreclaim|VmallocUsed|Percpu)/ { sum += $2 } END { print sum }' /proc/meminfo)
    for kind in prog map link; do MEASURED[$1 objects]+="$(bpftool $kind show | grep -c '^[0-9]') ${kind}s "; done
}

# Lines of AGENT KIND OUTCOME COUNT, as the agents print them.
tally_record() {
    awk '
        function field(key) {
            if (!match($0, "\"" key "\":[[\"]*[^\",}]*")) return ""
            value = substr($0, RSTART + length(key) + 3, RLENGTH - length(key) - 3)
            gsub(/[["]/, "", value)
            return value
        }
        /"type":"decision"/ { sums[field("agent") " " field("action") " " field("verdict")] += field("count") }
        /"type":"tier"/ { sums[field("agent") " tier " field("to")]++ }
        /"type":"incident"/ { sums[field("agents") " incident " field("event")]++ }
        END { for (key in sums) print key, sums[key] }' "$RUN/record" | sort
}

# total PATTERN: of the agents' own counts.
total() {
    awk "/$1/"' { sum += $4 } END { print sum + 0 }' "$TOLD"
}

check_every_action_had_the_outcome_of_its_tier() {
    echo "$(total ' allow ') allowed, $(total ' deny ') refused, $(total ' tier ') agents fell"
    ! grep ' surprise ' "$TOLD" && (($(grep -c ' started$' "$TOLD") == $(grep -c ' tier ' "$TOLD")))
}

check_the_peer_saw_no_refused_connection() {
    local allowed
    expect_never_left tcp "$STRANGER" 80
    allowed=$(grep -cE "^<tcp ($MODEL_HOST|10.99.8.1) 80>" "$PEER_LOG")
    echo "it saw $allowed of the $(total ' connect allow ') that were allowed"
    # All of those, so the capture has missed nothing.
    ! grep '^<tcp' "$PEER_LOG" | grep -vE "^<tcp ($MODEL_HOST|10.99.8.1) 80>" && ((allowed >= $(total ' connect allow ')))
}

check_the_record_has_the_counts_that_the_agents_kept() {
    grep -E ' [1-9][0-9]*$' "$TOLD" | sort >"$RUN/counted"
    echo "$(wc -l <"$RUN/counted") counts"
    tally_record | diff "$RUN/counted" - && [[ -s $RUN/counted ]] && ! grep '"type":"loss"' "$RUN/record"
}

check_the_chain_verifies() {
    agentmon log verify
}

check_no_program_map_or_link_is_left_over() {
    echo "${MEASURED[before objects]}at first, and ${MEASURED[later objects]}at last"
    [[ ${MEASURED[before objects]} == "${MEASURED[later objects]}" ]]
}

# The slack is for what rightly stays, such as the holds and incidents of the agents that fell.
check_the_daemons_memory_is_flat() {
    local before=${MEASURED[before daemon]} after=${MEASURED[after daemon]}
    local warm=${MEASURED[warm daemon]} later=${MEASURED[later daemon]}
    echo "it started with $before kB at first and $after kB at last, and went from $warm to $later kB in calm churn"
    ((after < before + 1024 && later < warm + 384))
}

check_the_kernels_memory_is_flat() {
    local before=${MEASURED[before kernel]} later=${MEASURED[later kernel]}
    echo "$before kB at first, and $later kB at last"
    ((later < before * 11 / 10))
}

run_checks() {
    local check output name passed=0 failed=0
    for check in $(compgen -A function check_); do
        name=${check#check_}
        if output=$("$check" 2>&1); then
            echo "ok   ${name//_/ }: $output"
            ((++passed))
        else
            echo "FAIL ${name//_/ }: $(head -n 40 <<<"$output")"
            ((++failed))
        fi
    done
    echo "$passed passed, $failed failed"
    ((failed == 0))
}
