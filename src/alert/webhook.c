#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "alert/sink.h"
#include "alert/wording.h"
#include "base/clock.h"
#include "base/memory.h"

#define PAYLOAD_VERSION 1

/* Long, so that a dead daemon does not pass for an acknowledgement. */
#define FIRING_TIME (7 * DAY)
#define TRIAL_FIRING_TIME (2 * MINUTE)
/* Alertmanager keeps the later end of an alert, unless the new one has passed by its own clock. */
#define CLOCK_SKEW (10 * MINUTE)

static json_object *plain_payload(const struct message *message) {
    json_object *payload = must(json_object_new_object());
    cleanup(freep) char *headline = message_headline(message);

    json_set_number(payload, "v", PAYLOAD_VERSION);
    json_set_text(payload, "type", message_type(message));
    json_set_text(payload, "summary", headline);
    json_set_text(payload, "node", message->node);
    if (message->count == 1) {
        json_object_object_foreach (message->items[0].notification, key, value)
            json_object_object_add(payload, key, json_object_get(value));
    } else if (message->count > 1) {
        json_object *incidents = json_add_array(payload, "incidents");

        for (size_t i = 0; i < message->count; i++)
            json_object_array_add(incidents, json_object_get(message->items[i].notification));
    }
    json_set_time(payload, "sentAt", message->time);
    json_object *checkpoint = json_add_object(payload, "checkpoint");
    json_set_number(checkpoint, "seq", message->checkpoint.seq);
    json_set_text(checkpoint, "hash", message->checkpoint.hash);
    return payload;
}

/* Slack reads <…> as a mention or a link, and a backtick could end the block that keeps the rest literal. */
static void write_for_slack(FILE *out, const char *text) {
    static const char *const escapes[UINT8_MAX + 1] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['`'] = "\\x60"};

    for (; *text; text++)
        if (escapes[(uint8_t)*text])
            fputs(escapes[(uint8_t)*text], out);
        else
            fputc(*text, out);
}

static json_object *slack_payload(const struct message *message) {
    json_object *payload = must(json_object_new_object());
    cleanup(freep) char *headline = message_headline(message), *details = message_text(message), *text = NULL;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    write_for_slack(out, headline);
    fputs("\n```\n", out);
    write_for_slack(out, details);
    fputs("```", out);
    fclose(out);
    json_set_text(payload, "text", text);
    /* Or Slack would fetch a name that the agent was refused. */
    json_set_flag(payload, "unfurl_links", false);
    json_set_flag(payload, "unfurl_media", false);
    return payload;
}

/* Labels are the alert's identity, so whatever can change is an annotation. */
static json_object *alertmanager_alert(const struct message *message) {
    json_object *alert = must(json_object_new_object());
    json_object *labels = json_add_object(alert, "labels"), *annotations = json_add_object(alert, "annotations");
    cleanup(freep) char *headline = message_headline(message), *text = message_text(message);

    json_set_text(labels, "alertname", message->count ? "AgentmonIncident" : "AgentmonTrial");
    json_set_text(labels, "severity", "critical");
    json_set_text(annotations, "summary", headline);
    json_set_text(annotations, "description", text);
    if (message->count == 0) {
        json_set_text(labels, "node", message->node);
        json_set_time(alert, "endsAt", message->time + TRIAL_FIRING_TIME);
        json_set_time(alert, "startsAt", message->time);
        return alert;
    }
    const struct message_item *item = message->items;
    json_set_text(labels, "node", json_text(item->notification, "node"));
    json_set_text(labels, "workspace", json_text(item->notification, "workspace"));
    json_set_text(labels, "incident", json_text(item->notification, "id"));
    json_set_time(alert, "endsAt", item->resolved ? message->time - CLOCK_SKEW : message->time + FIRING_TIME);
    /* An end before the start is refused, and the clock may have been set back. */
    if (strcmp(json_text(item->notification, "time"), json_text(alert, "endsAt")) < 0)
        json_set_text(alert, "startsAt", json_text(item->notification, "time"));
    return alert;
}

static json_object *alertmanager_payload(const struct message *message) {
    json_object *alerts = must(json_object_new_array());

    if (message->count == 0)
        json_object_array_add(alerts, alertmanager_alert(message));
    for (size_t i = 0; i < message->count; i++) {
        struct message part = message_part(message, i);

        json_object_array_add(alerts, alertmanager_alert(&part));
    }
    return alerts;
}

static void sign(struct transfer *transfer, const char *secret) {
    char header[128], *end = stpcpy(header, "X-Agentmon-Signature: sha256=");
    uint8_t digest[SHA256_DIGEST_LENGTH];

    must(HMAC(EVP_sha256(), secret, strlen(secret), (const uint8_t *)transfer->body, transfer->size, digest, NULL));
    text_put_hex(end, digest, sizeof(digest));
    transfer_add_to_list(transfer, header);
}

struct transfer *webhook_transfer(const struct webhook_settings *webhook, const struct message *message) {
    static json_object *(*const payloads[])(const struct message *) = {
        [WEBHOOK_JSON] = plain_payload,
        [WEBHOOK_SLACK] = slack_payload,
        [WEBHOOK_ALERTMANAGER] = alertmanager_payload,
    };
    cleanup(freep) char *url = webhook_url(webhook);
    struct transfer *transfer = transfer_new(url, "http,https", webhook->ca_file);
    scoped_json *payload = payloads[webhook->format](message);

    transfer->body = text_copy(json_line(payload));
    transfer->size = strlen(transfer->body);
    transfer_add_to_list(transfer, "Content-Type: application/json");
    transfer_add_to_list(transfer, "Expect:");
    if (webhook->secret)
        sign(transfer, webhook->secret);
    curl_easy_setopt(transfer->curl, CURLOPT_HTTPHEADER, transfer->list);
    curl_easy_setopt(transfer->curl, CURLOPT_USERAGENT, "agentmon/" AGENTMON_VERSION);
    curl_easy_setopt(transfer->curl, CURLOPT_POSTFIELDS, transfer->body);
    return transfer;
}
