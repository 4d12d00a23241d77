#pragma once

/* Where alerts go. Every text and array is on the heap; a text that was not given is NULL. */

#include <stdbool.h>
#include <stddef.h>

#define ALERT_MAX_WEBHOOKS 64

struct addresses {
    char **items;
    size_t count;
};

struct workspace_owners {
    char *workspace;
    struct addresses owners;
};

struct email_settings {
    char *server; /* smtp:// or smtps://; NULL if no mail is sent */
    char *from;
    struct addresses to; /* for workspaces without owners */
    char *username;
    char *password;
    char *ca_file;
    bool require_tls;
};

enum webhook_format {
    WEBHOOK_JSON,
    WEBHOOK_SLACK,
    WEBHOOK_ALERTMANAGER
};

struct webhook_settings {
    char *name; /* NULL to be named by webhook_name() */
    char *url;
    enum webhook_format format;
    char *secret;
    char *ca_file;
};

struct alert_settings {
    bool journal;
    struct email_settings email;
    struct webhook_settings *webhooks;
    size_t webhook_count;
    struct workspace_owners *workspaces;
    size_t workspace_count;
};

/* Frees what `settings` holds, and not the struct itself. */
void alert_settings_release(struct alert_settings *settings);

/* Each returns what is wrong, to follow the key in a message, or NULL. None quotes the value: a URL is a secret. */
const char *webhook_url_problem(const char *url);
const char *email_server_problem(const char *url);
const char *email_address_problem(const char *address);
const char *webhook_name_problem(const char *name);

/*
 * What a webhook is called in `status`, in logs and in the outbox: its name, else its host and a short hash of its URL.
 * Two webhooks of one name must be refused.
 */
char *webhook_name(const struct webhook_settings *webhook);

/* Where to post. An Alertmanager that is given without a path gets that of its API. */
char *webhook_url(const struct webhook_settings *webhook);
