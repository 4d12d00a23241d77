# shellcheck shell=bash
# kernel: oldest
# `make demo` checks its own outcomes.

scenario_the_story_ends_as_told() {
    expect_exit 0 env -C "$CHECKOUT" tests/demo/story
    expect_in "$OUT" 'one alert'
}
