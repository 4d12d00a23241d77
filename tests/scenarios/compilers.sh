# shellcheck shell=bash
# Each compiler's programs load with room to spare, and refuse. tests/headroom/measure.c has the bounds.

before_each() {
    :
}

loads_with_headroom() {
    expect_exit 0 "$BUILT/headroom/$1/agentmon" doctor
    expect_in "$OUT" 'net_egress ' 'This host can enforce'
}

scenario_clang_14() {
    loads_with_headroom clang-14
}

scenario_clang_19() {
    loads_with_headroom clang-19
}

scenario_clang_22() {
    loads_with_headroom clang-22
}
