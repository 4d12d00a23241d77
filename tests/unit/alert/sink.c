/* What each kind of sink is given. */

#include "alert/sink.h"

#include <criterion/criterion.h>
#include <sys/socket.h>

#include "alert/peer.h"
#include "alert/wording.h"
#include "base/clock.h"
#include "base/memory.h"
#include "record/scratch.h"

DEFINE_CLEANUP(struct transfer *, transfer_free)
#define scoped_transfer cleanup(transfer_freep) struct transfer

#define NASTY "\r\nBcc: x\r\n.\r\n\x1b[2J\xff=?utf-8?q?<!here>&```"

static struct notified_agent agents[1024] = {
    {"ann", "live", "leashed"}, {"bob", NULL, NULL}, {"cy", "live", "leashed"}};
static struct message_item items[250];
static struct message message = {items, 1, "n1", {812, "9f2c"}, 2 * DAY};

static void tell(const char *text, size_t agent_count) {
    items[0].notification =
        notification_encode(&(struct notification){"7", "n1", "team", "swarm", text, text, DAY, agents, agent_count});
}

static void leave(void) {
    json_object_put(items[0].notification);
}

TestSuite(sink, .fini = leave);

static void expect_in(const char *text, const char *part) {
    cr_expect(strstr(text, part), "'%s' is not in: %s", part, text);
}

Test(sink, the_text_says_who_why_when_and_what_to_do) {
    tell("exec /bin/nc", 3);
    cleanup(freep) char *headline = message_headline(&message), *text = message_text(&message);

    cr_expect_str_eq(headline, "Alert 7 in team on n1: 2 agents fell to leashed (swarm)");
    cr_expect_str_eq(text, "Trigger:   swarm: exec /bin/nc\nReason:    exec /bin/nc\n"
                           "Time:      1970-01-02T00:00:00.000000Z\nWorkspace: team\nAgents:\n"
                           "  ann: from live to leashed\n  bob: kept its tier\n  cy: from live to leashed\n\nOn n1:\n"
                           "  Inspect:     agentmon log --denied --since 1970-01-01T23:50:00Z\n"
                           "  Acknowledge: agentmon ack 7\n"
                           "  Promote:     agentmon promote --incident 7 --reason TEXT\n\n"
                           "Checkpoint: line 812 of the record has SHA-256\n  9f2c\n");
}

Test(sink, the_signature_is_what_openssl_computes) {
    struct peer peer = peer_open();
    struct webhook_settings webhook = {.url = peer.url, .secret = "key"};

    tell(NASTY, 1);
    scoped_transfer *transfer = sink_send(&(struct sink){.kind = SINK_JSON, .webhook = &webhook}, &message);
    const char *request = peer_answer(&peer, "200 OK");
    cr_expect_str_eq(request_body(request), transfer->body);
    setenv("BODY", request_body(request), 1);
    setenv("REQUEST", request, 1);
    shell("sum=$(printf %s \"$BODY\" | openssl dgst -sha256 -hmac key -r | cut -c 1-64) && [ ${#sum} = 64 ] &&"
          "printf %s \"$REQUEST\" | grep -q \"^X-Agentmon-Signature: sha256=$sum\" &&"
          "printf %s \"$BODY\" | jq -e '.checkpoint.seq == 812 and .id == \"7\"' >/dev/null");
}

Test(sink, slack_gets_no_markup_from_an_agent) {
    tell(NASTY, 1);
    scoped_transfer *transfer =
        webhook_transfer(&(struct webhook_settings){.url = "http://localhost", .format = WEBHOOK_SLACK}, &message);
    scoped_json *payload = json_parse_object(transfer->body, transfer->size);
    const char *text = json_text(payload, "text");

    expect_in(text, "\\x0d\\x0aBcc: x\\x0d\\x0a.\\x0d\\x0a\\x1b[2J\\xff=?utf-8?q?&lt;!here&gt;&amp;\\x60\\x60\\x60\n");
    cr_expect_null(strpbrk(text, "<>\r\x1b\xff"));
}

Test(sink, a_mail_is_short_lines_of_ascii_whatever_it_says) {
    char *owners[] = {"ann@example.org", "bob@example.org"};
    struct alert_settings settings = {
        .email = {.server = "smtp://localhost", .from = "a@example.org", .to = {owners, 2}}};
    cleanup(freep) char *long_text = format("é" NASTY "%4000s", "");

    agents[0].name = "é" NASTY;
    tell(long_text, 1);
    scoped_transfer *transfer = mail_transfer(&settings, &message);
    expect_in(transfer->body, "\r\nTo: ann@example.org,\r\n bob@example.org\r\nSubject: [agentmon] Alert 7 ");
    cr_expect(!strstr(transfer->body, "\nBcc") && !strstr(transfer->body, "=?"));
    for (const char *line = transfer->body, *end; (end = strstr(line, "\r\n")); line = end + 2) {
        cr_expect_leq(end - line, line < request_body(transfer->body) ? 998 : 76);
        for (const char *at = line; at < end; at++)
            cr_assert(*at >= ' ' && *at <= '~');
    }
}

Test(sink, the_largest_texts_fit_slack) {
    char pattern[4096] = "", name[64] = "";

    memset(pattern, '\x01', sizeof(pattern) - 1);
    memset(name, 'n', sizeof(name) - 1);
    for (size_t i = 0; i < COUNT_OF(agents); i++)
        agents[i] = (struct notified_agent){name, "leashed", "practice"};
    tell(pattern, COUNT_OF(agents));
    cleanup(freep) char *one = message_text(&message);
    for (; message.count < COUNT_OF(items); message.count++)
        items[message.count] = items[0];
    cleanup(freep) char *digest = message_text(&message);

    expect_in(one, "and 824 more");
    expect_in(digest, "and 200 more");
    cr_expect(strlen(one) < 40000 && strlen(digest) < 40000);
}

Test(sink, an_error_does_not_quote_the_url) {
    struct peer peer = peer_open();
    cleanup(freep) char *url = format("http://hush:hush@%s/hush", peer.url + strlen("http://"));
    struct webhook_settings webhook = {.url = url};
    cleanup(freep) char *name = webhook_name(&webhook);

    shutdown(peer.fd, SHUT_RDWR);
    tell("", 1);
    scoped_transfer *transfer = sink_send(&(struct sink){.kind = SINK_JSON, .webhook = &webhook}, &message);
    while (!transfer->ended)
        usleep(1000);
    cr_expect_str_eq(transfer->error, "cannot connect: Connection refused");
    cr_expect(strstr(name, "127.0.0.1-") == name && !strstr(name, "hush"));
}
