# shellcheck shell=bash
# only when named
# kernel: newest
# seconds: 900
# guest: --with chromium
# A real browser at an allowed site, with only what docs/presets.md says that it needs. Part of `make test-tools`.
# shellcheck source=tests/scenarios/lib/tools.sh
source "$CHECKOUT/tests/scenarios/lib/tools.sh"

scenario_chromium_runs_a_pages_script() {
    put $SITE_ROOT/page.html '<p id="answer"></p><script>answer.textContent = "The answer is " + 6 * 7</script>'
    tools_policy chromium
    use --env XDG_CONFIG_HOME=/tmp --env XDG_CACHE_HOME=/tmp "chromium --headless --no-sandbox --disable-gpu --dump-dom http://$SITE/page.html"
    expect_in "$OUT" 'The answer is 42'
}
