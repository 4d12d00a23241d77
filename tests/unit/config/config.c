#include <criterion/criterion.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "config/describe.h"
#include "config/reading.h"
#include "host/network.h"
#include "record/scratch.h"

#define SAMPLE "deploy/config.yaml"
#define EMAIL(more) "alerts: {email: {server: 'smtp://mail.test', from: a@b.test, to: c@b.test, " more "}}"
#define WEBHOOK(keys) "alerts: {webhooks: [{" keys "}]}"

TestSuite(config_files, .init = scratch_enter, .fini = scratch_leave);

static struct config *parsed(const char *text) {
    struct config *config;
    struct problem problem;

    cr_assert_eq(config_parse(text, strlen(text), "etc/config.yaml", &config, &problem), 0, "%s: %s", text,
                 problem.text);
    return config;
}

static char *described(struct config *taken) {
    cleanup(config_freep) struct config *config = taken;
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    config_describe(out, config);
    fclose(out);
    return text;
}

static void expect_setting(const char *text, const char *lines) {
    cleanup(freep) char *description = described(parsed(text));

    cr_expect(strstr(description, lines), "%s gave\n%s", text, description);
    cr_expect_null(strstr(description, "hunter2"), "%s", description);
}

static void expect_refusal(const char *text, unsigned line, const char *words) {
    struct config *config = NULL;
    struct problem problem;

    cr_assert_eq(config_parse(text, strlen(text), "etc/config.yaml", &config, &problem), -EINVAL, "%s", text);
    cr_expect_null(config);
    cr_expect_eq(problem.line, line, "%s: line %u", text, problem.line);
    cr_expect(strstr(problem.text, words), "%s: %s", text, problem.text);
    cr_expect_null(strstr(problem.text, "hunter2"), "%s: %s", text, problem.text);
}

static char *text_of(const char *path) {
    char *text;

    cr_assert_eq(file_read(path, 1 << 20, &text, NULL), 0, "%s", path);
    return text;
}

Test(config, the_sample_holds_the_defaults) {
    cleanup(freep) char *sample = text_of(SAMPLE), *defaults = described(parsed(""));
    cleanup(config_freep) struct config *config = parsed(sample);

    expect_setting(sample, defaults);
    cr_expect_eq(config->alerts.email.require_tls, true);
}

static void expect_keys_in(const char *text, const char *pattern, const struct field *map) {
    for (const struct field *field = map->fields; field->key; field++) {
        cleanup(freep) char *mention = format(pattern, field->key);

        cr_expect(strstr(text, mention), "%s", mention);
        if (field->fields)
            expect_keys_in(text, pattern, field);
    }
}

Test(config, the_sample_has_every_key) {
    cleanup(freep) char *sample = text_of(SAMPLE);

    expect_keys_in(sample, "%s:", &config_schema);
}

Test(config, the_examples_in_the_sample_work) {
    cleanup(freep) char *sample = text_of(SAMPLE);
    char *out = sample;

    for (const char *in = sample; *in; in++)
        if (*in != '#' || (in[1] == ' ' && in[2] != ' ') || in[1] == '\n')
            *out++ = *in;
    *out = '\0';
    scratch_enter();
    shell("mkdir etc && cd etc && echo hunter2 | tee smtp-password chat-secret token >ca.pem && "
          "echo https://a.test >chat-url");
    expect_setting(sample, "with a login, TLS required\nalerts.email.to: none\nalerts.webhooks: chat, json, signed\n");
    scratch_leave();
}

Test(config, a_file_without_keys_is_the_defaults) {
    static const char *const texts[] = {"# nothing yet\n", "{}", "---\n", "\xef\xbb\xbf\r\n", "network:\nalerts:\n"};
    cleanup(freep) char *defaults = described(parsed(""));

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect_setting(texts[i], defaults);
}

Test(config, reads_each_key) {
    expect_setting("network: {resolvers: [10.0.0.1, 'fd00::1'], search: Corp.Test., addressGrace: 0}",
                   "resolvers: 10.0.0.1 fd00::1\nnetwork.search: corp.test\nnetwork.addressGrace: 0s\n");
    expect_setting("record:\r\n  arguments: No\r\n", "arguments: false");
    expect_setting("{\"swarm\": {\"agents\": 1024, \"within\": \"24h\"}}", "agents: 1024\nswarm.within: 86400s");
    expect_setting("workspaces: {a: {owners: [x@b.test, y@b.test]}, b: }",
                   "a.owners: x@b.test y@b.test\nworkspaces.b.owners: none");
    expect_setting("alerts: {journal: false}", "journal: false");
    expect_setting(EMAIL("username: u, password: hunter2, requireTls: false"),
                   "from a@b.test, with a login, TLS if offered\nalerts.email.to: c@b.test");
    expect_setting("alerts: {webhooks: [{name: a, url: 'http://a.test/hunter2', format: Slack}, {name: b, url: "
                   "'https://a.test', format: alertmanager, secret: hunter2}]}",
                   "a, slack\nalerts.webhooks: b, alertmanager, signed\n");
    expect_setting("alerts: {webhooks: {url: 'https://a.test/hunter2'}}", "webhooks: a.test");
}

Test(config, reads_where_to_listen) {
    static const char *const refused[] = {"9477",          "0.0.0.0", "0.0.0.0:0", "0.0.0.0:65536",   "::1:80",
                                          "[10.0.0.1]:80", "[:80",    "a.test:80", "[fe80::1%lo]:80", "true"};

    expect_setting("metrics: {listen: '0.0.0.0:1'}", "listen: 0.0.0.0:1\n");
    expect_setting("metrics: {listen: '[::1]:65535'}", "listen: [::1]:65535\n");
    expect_setting("metrics: {listen: ':80'}", "listen: [::]:80\n");
    expect_setting("metrics: {listen: 'localhost:80'}", "listen: 127.0.0.1:80\n");
    expect_setting("metrics: {listen: off}", "listen: off");
    expect_setting("metrics: off", "listen: off");
    expect_setting("{\"metrics\": false}", "listen: off");
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        cleanup(freep) char *text = format("metrics: {listen: '%s'}", refused[i]);

        expect_refusal(text, 1, refused[i]);
    }
}

Test(config, names_the_line_and_the_value) {
    expect_refusal("network:\n  resolvers: [dns.test]", 2, "IP addresses, not 'dns.test'");
    expect_refusal("network: {search: ['*.test']}", 1, "'*.test'");
    expect_refusal("network: {addressGrace: 8d}", 1, "up to 7d, not '8d'");
    expect_refusal("record: {arguments: maybe}", 1, "true or false, not 'maybe'");
    expect_refusal("swarm: {agents: 1}", 1, "from 2 to 1024, not '1'");
    expect_refusal("swarm: {within: 300}", 1, "'300'");
    expect_refusal("swarm: {within: 0s}", 1, "'0s'");
    expect_refusal("\nmetrcs: {listen: off}", 2, "'metrcs' in the top level; the nearest known key is 'metrics'");
    expect_refusal("webhooks: []", 1, "it is a key of alerts");
    expect_refusal("swarm: {}\nswarm: {}", 2, "'swarm' is given twice");
    expect_refusal("workspaces: [a]", 1, "not a list");
    expect_refusal("workspaces: {a/b: }", 1, "is not a name");
    expect_refusal("workspaces: {a: {owners: nobody}}", 1, "'nobody'");
    expect_refusal(WEBHOOK("url: 'https://a.test', format: xml"), 1, "'xml'");
}

Test(config, the_record_is_pruned_only_when_asked) {
    expect_setting("{}", "record.maxSize: off\nrecord.maxAge: off");
    expect_setting("record: {maxSize: false, maxAge: OFF}", "record.maxSize: off\nrecord.maxAge: off");
    expect_setting("record: {maxSize: 1Mi, maxAge: 1h}", "record.maxSize: 1048576\nrecord.maxAge: 3600s");
    expect_refusal("record: {maxSize: 10}", 1, "'10'");
    expect_refusal("record: {maxAge: 6m}", 1, "'6m'");
    expect_refusal("record: {maxAge: 0}", 1, "'0'");
}

Test(config, refuses_a_sink_that_could_not_work) {
    expect_refusal("alerts: {email: {to: a@b.test}}", 1, "needs a server");
    expect_refusal("alerts: {email: {server: 'smtp://m.test', to: a@b.test}}", 1, "needs a from");
    expect_refusal("alerts: {email: {server: 'smtp://m.test', from: a@b.test}}", 0, "would reach nobody");
    expect_setting("{alerts: {email: {server: 'smtp://m.test', from: a@b.test}}, workspaces: {w: {owners: o@b.test}}}",
                   "from a@b.test");
    expect_refusal(EMAIL("username: u"), 1, "needs a password");
    expect_refusal(EMAIL("password: hunter2"), 1, "needs a username");
    expect_refusal(WEBHOOK("name: a"), 1, "needs a url");
    expect_refusal(WEBHOOK("url: 'https://a.test', secret: ''"), 1, "secret is empty");
    expect_refusal("alerts:\n webhooks:\n - url: https://a.test/hunter2\n - url: https://a.test/hunter2", 4,
                   "two webhooks");
}

Test(config, limits_the_webhooks) {
    cleanup(freep) char *text = format("alerts:\n webhooks:\n");

    for (int i = 0; i <= ALERT_MAX_WEBHOOKS; i++) {
        config_free(parsed(text));
        free(take_value(text, format("%s - url: https://a.test/%d\n", text, i)));
    }
    expect_refusal(text, ALERT_MAX_WEBHOOKS + 3, "the limit is 64 webhooks");
}

Test(config, no_slip_makes_a_message_quote_a_secret) {
    expect_refusal("hunter2", 1, "takes keys with values");
    expect_refusal("alerts: {email: 'smtp://u:hunter2@m.test'}", 1, "email takes keys");
    expect_refusal("alerts: {webhooks: ['https://a.test/hunter2']}", 1, "webhooks takes keys");
    expect_refusal("alerts:\n webhooks:\n - url:https://a.test/hunter2", 3, "webhooks takes keys");
    expect_refusal("alerts:\n webhooks:\n - https://a.test/hunter2: slack", 3, "unknown key");
    expect_refusal("alerts:\n email:\n  requireTls: true\n   password:hunter2", 3, "true or false");
    expect_refusal("alerts:\n email:\n  caFile: /ca.pem\n   password:hunter2", 3, "cannot use the caFile");
    expect_refusal(WEBHOOK("url: 'ftp://a.test/hunter2'"), 1, "url ");
    expect_refusal(WEBHOOK("urlFile: 'https://a.test/hunter2'"), 1, "cannot use the urlFile");
    expect_refusal(EMAIL("passwordFile: hunter2"), 1, "cannot use the passwordFile");
    expect_refusal(EMAIL("password: *hunter2"), 1, "anchor");
    expect_refusal(EMAIL("password: !hunter2 x"), 1, "tag");
    expect_refusal(EMAIL("password: {hunter2}"), 1, "in quotes");
    expect_refusal(EMAIL("password: one,hunter2"), 1, "unknown key");
    expect_refusal(EMAIL("password: one,hunter2,hunter2"), 1, "given twice");
    expect_refusal(EMAIL("password: \"hunter2\\0\""), 1, "NUL");
    expect_refusal(EMAIL("pasword: hunter2"), 1, "'pasword'");
}

Test(config_files, a_secret_file_is_one_line_however_it_was_saved) {
    shell("mkdir etc && cd etc && printf '\\357\\273\\277hunter 2\\r\\n\\r\\n' >windows && printf 'hunter2\\nb' >two "
          "&& : >empty && "
          "printf 'h\\0' >wide && mkfifo pipe && head -c 8193 /dev/zero >large");
    cleanup(config_freep) struct config *config = parsed(EMAIL("username: u, passwordFile: windows, caFile: two"));

    cr_expect_str_eq(config->alerts.email.password, "hunter 2");
    cr_expect_str_eq(config->alerts.email.ca_file, "etc/two");
    expect_refusal(EMAIL("passwordFile: two"), 1, "more than one line");
    expect_refusal(EMAIL("passwordFile: empty"), 1, "it is empty");
    expect_refusal(EMAIL("passwordFile: wide"), 1, "UTF-8");
    expect_refusal(EMAIL("passwordFile: pipe"), 1, "not a regular file");
    expect_refusal(EMAIL("passwordFile: large"), 1, "8 KiB");
    expect_refusal(EMAIL("passwordFile: /nowhere"), 1, "'/nowhere': No such file");
    expect_refusal(EMAIL("password: hunter2, passwordFile: windows"), 1, "not both");
    expect_refusal(WEBHOOK("urlFile: windows"), 1, "the line in urlFile");
}

static char *loaded(const struct config_flags *flags) {
    struct config *config;
    char *error;

    return config_load(flags, &config, &error) < 0 ? error : described(config);
}

Test(config_files, flags_win_over_the_file) {
    struct endpoint resolver;
    char *suffix = "flag.test";

    cr_assert(address_parse("10.0.0.2", &resolver));
    shell("echo '{network: {resolvers: 10.0.0.1, search: file.test, addressGrace: 1s}, record: {arguments: true}}' >c");
    cleanup(freep) char *plain = loaded(&(struct config_flags){.file = "c"});
    cleanup(freep) char *flagged = loaded(&(struct config_flags){"c", {&resolver, &suffix, 1, 1, 0}, true, true});

    cr_expect(strstr(plain, ": 10.0.0.1\nnetwork.search: file.test\nnetwork.addressGrace: 1s\nrecord.arguments: true"));
    cr_expect(
        strstr(flagged, ": 10.0.0.2\nnetwork.search: flag.test\nnetwork.addressGrace: 0s\nrecord.arguments: false"));
}

Test(config_files, one_that_anyone_could_change_is_refused) {
    static const struct {
        const char *change, *file, *open_part;
    } cases[] = {
        {"chmod 664 a/b/c", "a/b/c", NULL},
        {"chmod 666 a/b/c", "a/b/c", "/a/b/c;"},
        {"chmod 644 a/b/c && chmod 777 a", "a/b/c", "/a;"},
        {"ln -s a/b/c link", "link", "/a;"},
        {"echo {} >safe && ln -s ../../safe a/b/out", "a/b/out", "/a;"},
        {"chmod +t a", "a/b/c", NULL},
    };

    shell("mkdir -p a/b && echo {} >a/b/c");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shell(cases[i].change);

        cleanup(freep) char *outcome = loaded(&(struct config_flags){.file = cases[i].file});
        cr_expect_not_null(strstr(outcome, cases[i].open_part ?: "network.resolvers"), "%s: %s", cases[i].change,
                           outcome);
    }
}

Test(config_files, a_file_that_was_named_must_exist) {
    cleanup(freep) char *error = loaded(&(struct config_flags){.file = "absent"});

    cr_expect_str_eq(error, "absent: cannot read the config: No such file or directory");
}

Test(config, kubernetes_defaults_to_what_a_pod_is_given) {
    static const char text[] = "kubernetes: {enabled: true}";
    struct config *none;
    struct problem problem;

    unsetenv("KUBERNETES_SERVICE_HOST");
    cr_expect_eq(config_parse(text, strlen(text), "c.yaml", &none, &problem), -EINVAL);
    cr_expect(strstr(problem.text, "needs a server"), "%s", problem.text);
    setenv("KUBERNETES_SERVICE_HOST", "fd00::1", 1);
    setenv("KUBERNETES_SERVICE_PORT", "443", 1);
    setenv("NODE_NAME", "", 1);
    cr_expect_eq(config_parse(text, strlen(text), "c.yaml", &none, &problem), -EINVAL);
    cr_expect(strstr(problem.text, "NODE_NAME"), "%s", problem.text);
    setenv("NODE_NAME", "n1", 1);
    expect_setting(text, "kubernetes: the node n1, at https://[fd00::1]:443, with the domain cluster.local\n");
}

#define CREDENTIAL(keys) "credentials: {k: {file: key, upstream: 'https://API.test:443/v1/', " keys "}}"

Test(config, credentials_and_the_gateway) {
    expect_setting(CREDENTIAL("expires: 2030-01-02T03:04:05Z, workspaces: [a, b]"),
                   "credentials.k: for https://api.test/v1, until 2030-01-02T03:04:05");
    expect_setting(CREDENTIAL(""), "UNUSABLE until its file is there");
    expect_setting("gateway: {approvalTimeout: 1h}", "gateway.approvalTimeout: 3600s");
    expect_refusal("credentials: {k: {file: key}}", 1, "has no `upstream`");
    expect_refusal("credentials: {k: {upstream: 'https://u:hunter2@a.test'}}", 1, "no user or password");
    expect_refusal(CREDENTIAL("value: hunter2"), 1, "value");
    expect_refusal(CREDENTIAL("expires: 30d"), 1, "a date");
    expect_refusal(CREDENTIAL("workspaces: []"), 1, "leave it out for all");
    expect_refusal("gateway: {approvalTimeout: 0}", 1, "from 1s");
}

Test(config, a_credential_is_bound_to_its_upstream_its_workspaces_and_its_time) {
    cleanup(config_freep) struct config *config = parsed(CREDENTIAL("expires: 1970-01-01T00:00:09Z, workspaces: a"));
    const struct credential_settings *k = credential_named(&config->gateway, "k");
    static const char *const others[] = {"https://api.test", "https://api.test/v10", "http://api.test/v1",
                                         "https://api.test:444/v1", "https://api.test.example/v1"};

    cr_expect_str_eq(k->file, "etc/key");
    cr_expect_eq(credential_objection(k, "https://api.test/v1", "a", 0), OBJECTION_NONE);
    cr_expect_eq(credential_objection(k, "https://api.test/v1/below", "a", 9 * SECOND - 1), OBJECTION_NONE);
    cr_expect_eq(credential_objection(k, "https://api.test/v1", "a", 9 * SECOND), OBJECTION_EXPIRED);
    cr_expect_eq(credential_objection(k, "https://api.test/v1", "b", 0), OBJECTION_WORKSPACE);
    cr_expect_eq(credential_objection(credential_named(&config->gateway, "j"), "", "a", 0), OBJECTION_UNKNOWN);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        cr_expect_eq(credential_objection(k, others[i], "a", 0), OBJECTION_UPSTREAM, "%s", others[i]);
}

Test(config_files, a_credentials_file_is_one_line_that_a_header_can_carry) {
    static const char *const cases[][2] = {{"\xef\xbb\xbf a b \r\n\r\n", NULL},
                                           {"a\nb\n", "more than one line"},
                                           {" \n", "empty"},
                                           {"a\033b", "no header"}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *value = NULL;
        FILE *out = must(fopen("key", "w"));

        fputs(cases[i][0], out);
        fclose(out);
        const char *complaint = credential_read("key", &value);
        if (cases[i][1])
            cr_expect(complaint && strstr(complaint, cases[i][1]) && !value, "case %zu", i);
        else
            cr_expect_str_eq(value, "a b");
    }
}
