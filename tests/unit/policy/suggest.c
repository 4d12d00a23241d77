#include <sys/stat.h>

#include "base/text.h"
#include "policy/console.h"
#include "policy/support.h"

#define WORKDIR "/home/ann/src/shop"
#define START "'type': 'agent', 'event': 'start', 'workdir': '" WORKDIR "', 'home': '/home/ann'"

static FILE *record;
static const char *line_time = "2026-03-01T09:30:00.000000Z";

/* What explain is asked afterwards. */
static struct question { char *action, *target; } * questions;
static size_t question_count;

static void begin(void) {
    console_enter();
    cr_assert_eq(mkdir("record", 0700), 0);
    record = must(fopen("record/00000000000000000001.jsonl", "we"));
    put_file("start.yaml", "metadata: {name: coder}\nspec:\n");
}

TestSuite(policy_suggest, .init = begin, .fini = console_leave);

/* Single quotes stand for double ones. */
__attribute__((format(printf, 1, 2))) static void put_line(const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    cleanup(freep) char *fields = vformat(pattern, arguments);
    va_end(arguments);
    for (char *quote = fields; (quote = strchr(quote, '\''));)
        *quote = '"';
    fprintf(record, "{\"time\":\"%s\",\"workspace\":\"team\",\"workload\":\"coder\",\"agent\":\"coder\",%s}\n",
            line_time, fields);
}

static void learn(const char *action, const char *target, const char *more) {
    put_line("'type': 'decision', 'action': '%s', 'target': '%s', 'verdict': 'allow', 'reason': 'learn', 'pid': 70%s",
             action, target, more);
}

static void withhold(const char *action, const char *target, const char *more) {
    put_line("'type': 'decision', 'action': '%s', 'target': '%s', 'verdict': 'deny', 'reason': 'withheld'%s", action,
             target, more);
}

static void will_ask(const char *action, const char *target) {
    *array_append(questions, question_count) = (struct question){must(strdup(action)), must(strdup(target))};
}

/* Spaces part the targets. */
static void saw(const char *action, const char *targets) {
    cleanup(freep) char *copy = must(strdup(targets));
    bool is_map = text_equal(action, "map");

    for (char *rest = copy; rest;) {
        const char *target = strsep(&rest, " ");

        learn(is_map ? "exec" : action, target, is_map ? ", 'mapping': true" : "");
        will_ask(action, target);
    }
}

static void saw_many(const char *action, const char *pattern, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        cleanup(freep) char *target = format(pattern, i, pick(100000));

        learn(action, target, "");
        if (i % 100 == 0)
            will_ask(action, target);
    }
}

static char *suggest(void) {
    static char text[sizeof(printed)];

    fflush(record);
    cr_assert_eq(agentmon(suggest, "coder", "--policy", "start.yaml", "--record", "record"), EXIT_DONE, "%s", logged);
    put_file("suggested.yaml", printed);
    return memcpy(text, printed, sizeof(text));
}

static int ask(char *tier, char *action, char *target) {
    return agentmon(explain, "suggested.yaml", "--tier", tier, "--workdir", WORKDIR, "--home", "/home/ann", action,
                    target);
}

static void expect_all(char *tier, int code) {
    for (size_t i = 0; i < question_count; i++)
        cr_expect_eq(ask(tier, questions[i].action, questions[i].target), code, "%s%s", printed, logged);
}

Test(policy_suggest, a_coding_agent_gets_a_short_policy_under_which_its_work_passes) {
    put_line(START);
    saw("exec",
        "/usr/bin/dash /usr/bin/grep /usr/bin/git /usr/lib/git-core/git /usr/bin/python3.11 /usr/bin/make "
        "/usr/lib/gcc/x86_64-linux-gnu/12/cc1 /usr/bin/node /usr/bin/curl /opt/agent/bin/agent " WORKDIR "/build/test");
    saw("map", "/usr/lib/x86_64-linux-gnu/libc.so.6 /opt/native/a.so " WORKDIR "/.venv/lib/a.so");
    saw("read",
        "/etc/ld.so.cache /etc/gitconfig /etc/papersize /home/ann/.gitconfig /home/ann/src/lib/a.h /proc/1/stat");
    saw("write",
        "/dev/null /home/ann/.agent.json /home/ann/.agent.json.tmp.71 /home/ann/.agent/log /home/ann/.cache/agent/a");
    saw("resolve", "api.anthropic.com mirror.example.com unused.example.com");
    saw("connect", "127.0.0.1:5432");
    saw_many("read", "/usr/include/%u/%u.h", 1000);
    saw_many("read", "/opt/agent/lib/%u/%u.js", 1000);
    saw_many("write", WORKDIR "/%u/%u.o", 1000);
    saw_many("write", "/tmp/cc%u%u.s", 300);
    learn("connect", "192.0.2.1:443", ", 'name': 'api.anthropic.com'");
    learn("connect", "192.0.2.2:8443", ", 'name': 'mirror.example.com', 'count': 100");
    learn("listen", "0.0.0.0:8080", "");
    will_ask("connect", "api.anthropic.com:443");
    will_ask("connect", "mirror.example.com:8443");
    will_ask("listen", "8080");
    will_ask("write", "/home/ann/.agent.json.tmp.99");

    const char *text = suggest();
    size_t lines = 0;
    cr_expect_null(strstr(logged, "left out"), "%s", logged);
    expect_in(logged, "warning: '${WORKDIR}/build' is both writable and a program root");
    expect_in(logged, "widened: use has the whole preset shell, for exec '/usr/bin/dash'");
    expect_in(logged, "widened: write has '${HOME}/.cache/agent', for 1 path, '/home/ann/.cache/agent/a'");
    expect_in(logged, "widened: read has '/opt/agent', for 1000 paths such as '/opt/agent/lib/");
    expect_in(logged, "widened: connectsPerMinute");
    expect_in(logged, "'127.0.0.1:5432' is served outside the agent");
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    cr_expect_leq(lines, 20, "%s", text);
    expect_in(text, "use: [base, shell, git, python, node, c-build, anthropic]");
    expect_in(text,
              "write: [\"${HOME}/.agent.json*\", \"${HOME}/.agent/log\", \"${HOME}/.cache/agent\", \"${WORKDIR}\"]");
    expect_in(text, "maxDestinations: 4\n      connectsPerMinute: 204\n");
    cr_expect(!strstr(text, "192.0.2") && !strstr(text, "/home/"), "%s", text);
    expect_all("leashed", EXIT_DONE);
    cr_expect_eq(ask("leashed", "exec", "/usr/bin/wget"), EXIT_NO);
    cr_expect_eq(ask("leashed", "exec", "/opt/native/a.so"), EXIT_NO);
    cr_expect_eq(ask("leashed", "read", "/home/ann/src/other/a"), EXIT_NO);
    cr_expect_eq(ask("leashed", "connect", "mirror.example.com:443"), EXIT_NO);

    put_file("start.yaml", text);
    suggest();
    expect_in(printed, "maxDestinations: 4\n");
    cr_expect_eq(strlen(printed), strlen(text), "a second round changed it:\n%s", printed);
}

Test(policy_suggest, secrets_and_ways_out_are_left_out_and_named) {
    put_line("'type': 'agent', 'event': 'start', 'workdir': '/home/ann', 'home': '/home/ann'");
    saw("read", "/ /etc /home /home/ann /home/bob /etc/shadow /home/ann/.ssh/id /home/ann/.ssh/a /home/ann/.ssh/b "
                "/root/.aws/credentials /home/ann/.config /home/ann/.config/gh");
    saw("write", "/home/ann/.bashrc /etc/cron.d/a");
    saw("connect", "unix:/run/docker.sock 169.254.169.254:80 192.0.2.53:53 127.0.0.1:2375 [fd00:ec2::254]:80 "
                   "unix:/run/db.sock unix:@db");
    learn("write", "/home/ann/.s.lock", "");
    learn("read", "/home/ann/.\\n", "");
    for (int i = 0; i < 12; i++)
        put_line("'type': 'decision', 'action': 'read', 'target': '/etc/%d.conf', 'verdict': 'allow'", i);
    suggest();
    expect_in(logged, "left out: read '/home/ann/.ssh/id': it holds private keys");
    expect_in(logged, "'/home/ann/.\\x0a': it has a name that no rule can spell");
    expect_all("live", EXIT_NO);
    cr_expect_eq(ask("practice", "write", "/home/ann/.s.lock"), EXIT_DONE);
    cr_expect_eq(ask("practice", "read", "/etc/11.conf"), EXIT_DONE);
}

Test(policy_suggest, the_starting_policy_is_kept_but_for_its_approval) {
    put_file("start.yaml",
             "metadata: {name: coder, annotations: {note: \"a\\n\\e\\\"b\"}, managedFields: [{a: b}]}\r\n"
             "spec:\r\n  approved: {tier: live}\r\n  resources: {cpu: 0.5}\r\n  never: &a [/srv/a/key]\r\n"
             "  quiet: /usr/bin/rustc\r\n  leashed: {read: /opt/b}\r\n"
             "  live: {read: [*a], destinations: '*.example.com:443', limits: {connectsPerMinute: 5}}\r\n");
    put_line(START);
    saw("read", "/srv/a/1 /srv/a/2 /srv/a/3 /opt/b/1");
    learn("connect", "192.0.2.1:443", ", 'name': 'a.example.com', 'count': 4");
    learn("exec", "/usr/bin/rustc", "");
    put_line("'type': 'decision', 'action': 'exec', 'target': '/usr/bin/nc', 'verdict': 'deny'");
    will_ask("connect", "a.example.com:443");

    const char *text = suggest();
    cleanup(policy_freep) struct policy *policy = parsed(text);
    cr_expect_null(strstr(logged, "left out"), "%s", logged);
    cr_expect(policy->resources.cpu_millis == 500 && policy->caps[TIER_LEASHED].connects_per_minute == 8);
    cr_expect(!strstr(text, "approved") && !strstr(text, "programs"), "%s", text);
    expect_in(text, "read: [/opt/b, /srv/a]");
    expect_all("leashed", EXIT_DONE);
    cr_expect_eq(ask("live", "read", "/srv/a/key"), EXIT_NO);
}

Test(policy_suggest, each_run_has_its_own_directories_and_a_label_has_none) {
    put_line("'type': 'agent', 'event': 'start', 'workdir': '/srv/one', 'home': '/home/ann'");
    learn("exec", "/srv/one/lib/a.so", ", 'mapping': true");
    put_line("'type': 'agent', 'event': 'start', 'workdir': '/srv/two', 'home': '/home/ann'");
    learn("write", "/srv/two/a", "");
    expect_in(suggest(), "write: [\"${WORKDIR}\"]\n    programs: [\"${WORKDIR}/lib\"]");

    line_time = "2026-03-02T00:00:00.000000Z";
    put_line("'type': 'agent', 'event': 'start', 'workdir': null, 'home': null");
    line_time = "2026-03-04T00:00:00.000000Z";
    saw("write", "/app/a /app/b /root/.npm /root/.npm/a");
    fflush(record);
    cr_assert_eq(agentmon(suggest, "team/coder", "--policy=start.yaml", "--record=record", "--since=2026-03-03"),
                 EXIT_DONE);
    cr_expect_str_eq(printed, "metadata:\n  name: team.coder\nspec:\n  practice:\n    write: [/root/.npm, /app]\n");
}

Test(policy_suggest, any_name_under_a_root_is_covered_and_adds_no_syntax) {
    static const char *const pieces[] = {"a", " ", "*", "\\\"", "\\\\",    "\\n", "${HOME}",
                                         ",", "]", "#", ":",    "\\u202e", "é",   "\\ufffdff"};

    put_line(START);
    for (int i = 0; i < 200; i++) {
        cleanup(freep) char *target = format("/srv/%d/%s%s%s", i, pieces[pick(COUNT_OF(pieces))],
                                             pieces[pick(COUNT_OF(pieces))], pieces[pick(COUNT_OF(pieces))]);
        learn("read", target, "");
    }
    cleanup(policy_freep) struct policy *policy = parsed(suggest());
    cr_expect_null(strstr(logged, "left out"), "%s", logged);
    cr_expect_eq(policy->rule_count, 200);
    for (size_t i = 0; i < policy->rule_count; i++)
        cr_expect(policy->rules[i].list == LIST_READ && text_after(policy->rules[i].text, "/srv/"));
}

Test(policy_suggest, a_name_is_never_taken_for_a_pattern) {
    put_line(START);
    saw("read", "/srv/a/* /srv/b/** /srv/c/x*y /srv/d/[a]{b}? /srv/e/!x");
    learn("read", "/srv/f/\\\\*", "");
    will_ask("read", "/srv/f/\\*");
    suggest();
    cr_expect_str_empty(logged);
    expect_all("practice", EXIT_DONE);
    cr_expect_eq(ask("practice", "read", "/srv/a/other"), EXIT_NO);
    cr_expect_eq(ask("practice", "read", "/srv/b/other"), EXIT_NO);
    cr_expect_eq(ask("practice", "read", "/srv/c/x-y"), EXIT_NO);
    cr_expect_eq(ask("practice", "read", "/srv/f/\\other"), EXIT_NO);
}

Test(policy_suggest, patterns_exceptions_and_read_only_are_kept_and_nothing_is_proposed_against_them) {
    put_file("start.yaml", "metadata: {name: coder}\nspec:\n  never: ['/srv/**/.env*', '!/srv/**/.env.example']\n"
                           "  readOnly: ['/opt/*/ci', '/opt/a\\*']\n");
    put_line(START);
    saw("read", "/srv/a/.env.example /opt/b/ci/run");
    learn("read", "/srv/b/.env", "");
    learn("write", "/opt/c/ci/run", "");

    const char *text = suggest();
    expect_in(logged, "left out: read '/srv/b/.env'");
    expect_in(logged, "left out: write '/opt/c/ci/run'");
    expect_in(text, "never: [\"/srv/**/.env*\", \"!/srv/**/.env.example\"]");
    expect_in(text, "readOnly: [\"/opt/*/ci\", \"/opt/a\\\\*\"]");
    cr_expect(!strstr(text, "write") && !strstr(text, "/srv/b"), "%s", text);
    expect_all("practice", EXIT_DONE);
}

Test(policy_suggest, no_file_is_widened_to_a_directory_of_settings) {
    static char *const others[] = {
        "/home/ann/.claude/other",
        "/home/ann/.claude/settings.json",
        "/home/ann/.config/fish/config.fish",
        "/home/ann/.config/fish/other",
        "/home/ann/.tool/config",
        "/home/ann/.config/vendor/app/config",
        "/home/ann/.local/share/fish/vendor_conf.d/a.fish",
    };

    put_line(START);
    saw("write", "/home/ann/.claude/history.jsonl /home/ann/.claude/projects/a/1.jsonl /home/ann/.config/fish/history "
                 "/home/ann/.tool/a /home/ann/.tool/b /home/ann/.tool/c /home/ann/.config/vendor/app/history "
                 "/home/ann/.local/share/fish/fish_history");
    learn("write", "/home/ann/.claude", "");
    learn("write", "/home/ann/.config/fish", "");
    suggest();
    expect_in(logged, "left out: write '/home/ann/.claude': it holds a coding agent's settings");
    expect_in(logged, "widened: write has '${HOME}/.claude/projects'");
    expect_all("practice", EXIT_DONE);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        cr_expect_eq(ask("practice", "write", others[i]), EXIT_NO, "%s", others[i]);
}

Test(policy_suggest, a_projects_own_files_get_no_rule_that_names_them) {
    put_line(START);
    saw("write", WORKDIR "/new/.git/config " WORKDIR "/new/.git/hooks/a.sample");
    learn("write", "/srv/other/.git/hooks/pre-commit", "");
    cr_expect_str_eq(suggest(), "metadata:\n  name: team.coder\nspec:\n  practice:\n    write: [\"${WORKDIR}\"]\n");
    expect_in(logged, "left out: write '/srv/other/.git/hooks/pre-commit': it is run by git");
}

Test(policy_suggest, no_scratch_directory_becomes_a_root_of_programs) {
    put_line(START);
    saw("exec", "/tmp/a /tmp/b /tmp/c /tmp/d/1 /tmp/d/2 /tmp/d/3 /tmp/d/4 /tmp/tmp12345/a /var/tmp/a /dev/shm/a "
                "/tmp/zig-test123456/b001/a.test");
    will_ask("exec", "/tmp/zig-test777777/b001/a.test");
    suggest();
    expect_in(logged, "widened: programs has '/tmp/zig-test*'");
    expect_all("practice", EXIT_DONE);
    cr_expect_eq(ask("practice", "exec", "/tmp/other"), EXIT_NO);
    cr_expect_eq(ask("practice", "exec", "/tmp/d/other"), EXIT_NO);
    cr_expect_eq(ask("practice", "exec", "/tmp/tmp99999/a"), EXIT_NO);
    cr_expect_eq(ask("practice", "exec", "/var/tmp/other"), EXIT_NO);
    cr_expect_eq(ask("practice", "exec", "/dev/shm/other"), EXIT_NO);
}

Test(policy_suggest, what_tools_do_without_becomes_quiet_and_a_way_out_does_not) {
    put_file("start.yaml", "metadata: {name: coder}\nspec:\n  quiet: /usr/bin/rustc\n  leashed:\n    routes:\n"
                           "      - {name: model, upstream: 'https://api.anthropic.com'}\n");
    put_line(START);
    saw("resolve", "example.com");
    learn("connect", "192.0.2.1:443", ", 'name': 'api.anthropic.com'");
    learn("connect", "192.0.2.2:443", ", 'name': 'http-intake.logs.us5.datadoghq.com'");
    learn("connect", "unix:/home/ann/.codex/server.sock", "");
    withhold("resolve", "statsig.anthropic.com", "");
    withhold("connect", "unix:@server", "");
    withhold("connect", "unix:/run/docker.sock", "");
    learn("resolve", "dns.example.com", "");
    withhold("connect", "192.0.2.3:853", ", 'name': 'dns.example.com'");

    const char *text = suggest();
    expect_in(logged, "made quiet: 'unix:@server' stays refused, since it has a listener outside the agent");
    expect_in(logged, "left out: connect 'unix:/run/docker.sock': it can start programs outside the agent");
    expect_in(text, "destinations: [\"example.com:443\"]\n");
    cr_expect(!strstr(text, "use:") && !strstr(text, "docker") && !strstr(text, "dns."), "%s", text);

    static char *const quiet[] = {"api.anthropic.com:443", "http-intake.logs.us5.datadoghq.com:443",
                                  "statsig.anthropic.com:443", "unix:@server", "unix:/home/ann/.codex/server.sock"};
    for (size_t i = 0; i < COUNT_OF(quiet); i++) {
        cr_expect_eq(ask("live", "connect", quiet[i]), EXIT_NO);
        expect_in(printed, "(quiet)");
    }
}

Test(policy_suggest, a_masked_target_is_left_out) {
    saw("read", "/srv/a/[masked:jwt] /srv/b/ordinary");
    saw("connect", "unix:@[masked:jwt]");
    const char *text = suggest();

    expect_in(text, "/srv/b/ordinary");
    cr_expect_null(strstr(text, "masked"), "%s", text);
    expect_in(logged, "left out: 2 decisions");
}

Test(policy_suggest, a_missing_or_ambiguous_name_gets_no_policy) {
    saw("read", "/a");
    fputs("{\"workspace\":\"other\",\"workload\":\"coder\",\"type\":\"agent\"}\n", record);
    fflush(record);
    cr_expect_eq(agentmon(suggest, "coder", "--policy=start.yaml", "--record=record"), EXIT_USAGE);
    expect_in(logged, "team/coder");
    cr_expect_eq(agentmon(suggest, "code", "--policy=start.yaml", "--record=record"), EXIT_NO);
    cr_expect_eq(agentmon(suggest, "coder", "--policy=start.yaml", "--record=absent"), EXIT_NO);
    cr_expect_eq(agentmon(suggest, "team/coder", "--policy=absent", "--record=record"), EXIT_USAGE);
    cr_expect_str_empty(printed);
}
