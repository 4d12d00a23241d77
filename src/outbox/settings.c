#include "outbox/settings.h"

#include <openssl/sha.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/url.h"

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define MAX_ADDRESS_BYTES 254
#define MAX_NAME_BYTES 63

void alert_settings_release(struct alert_settings *settings) {
    free(settings->email.server);
    free(settings->email.from);
    texts_free(settings->email.to.items, settings->email.to.count);
    free(settings->email.username);
    free(settings->email.password);
    free(settings->email.ca_file);
    for (size_t i = 0; i < settings->webhook_count; i++) {
        free(settings->webhooks[i].name);
        free(settings->webhooks[i].url);
        free(settings->webhooks[i].secret);
        free(settings->webhooks[i].ca_file);
    }
    free(settings->webhooks);
    for (size_t i = 0; i < settings->workspace_count; i++) {
        free(settings->workspaces[i].workspace);
        texts_free(settings->workspaces[i].owners.items, settings->workspaces[i].owners.count);
    }
    free(settings->workspaces);
    *settings = (struct alert_settings){0};
}

static const char *url_problem(const char *url, const char *plain, const char *secure, const char *wrong_scheme) {
    cleanup(freep) char *host = url_part(url, CURLUPART_HOST);

    if (strncasecmp(url, plain, strlen(plain)) != 0 && strncasecmp(url, secure, strlen(secure)) != 0)
        return wrong_scheme;
    /* libcurl would take the first step of the path in https:///path for the host. */
    if (!host || strstr(url, "://")[3] == '/')
        return "is not a valid URL: check its host and port, and that it has no spaces";
    return NULL;
}

const char *webhook_url_problem(const char *url) {
    return url_problem(url, "http://", "https://", "must begin with https:// or http://");
}

const char *email_server_problem(const char *url) {
    return url_problem(url, "smtp://", "smtps://", "must begin with smtp:// or smtps://, as in smtp://host:587");
}

const char *email_address_problem(const char *address) {
    size_t local = strspn(address, LETTERS_AND_DIGITS ".!#$%&'*+-/=?^_`{|}~");
    size_t domain = address[local] == '@' ? strspn(address + local + 1, LETTERS_AND_DIGITS ".-") : 0;

    if (!local || !domain || address[local + 1 + domain] || strlen(address) > MAX_ADDRESS_BYTES)
        return "is not one bare address in ASCII, like oncall@example.org";
    return NULL;
}

const char *webhook_name_problem(const char *name) {
    size_t length = strspn(name, LETTERS_AND_DIGITS "._-");

    if (!length || name[length] || length > MAX_NAME_BYTES)
        return "must be 1 to 63 letters, digits, dots, dashes or underscores";
    if (text_equal(name, "journal") || text_equal(name, "email"))
        return "is taken: journal and email name the other sinks";
    return NULL;
}

char *webhook_name(const struct webhook_settings *webhook) {
    uint8_t digest[SHA256_DIGEST_LENGTH];

    if (webhook->name)
        return text_copy(webhook->name);
    cleanup(freep) char *host = must(url_part(webhook->url, CURLUPART_HOST));
    SHA256((const uint8_t *)webhook->url, strlen(webhook->url), digest);
    return format("%s-%02x%02x%02x", host, digest[0], digest[1], digest[2]);
}

char *webhook_url(const struct webhook_settings *webhook) {
    cleanup(freep) char *path = must(url_part(webhook->url, CURLUPART_PATH));
    const char *url = webhook->url;

    if (webhook->format != WEBHOOK_ALERTMANAGER || !text_equal(path, "/") || strpbrk(url, "?#"))
        return text_copy(url);
    return format("%s%sapi/v2/alerts", url, url[strlen(url) - 1] == '/' ? "" : "/");
}
