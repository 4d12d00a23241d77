/* The keys under `alerts` and `workspaces`. No message quotes a URL, a login or a secret. */

#include "base/memory.h"
#include "base/text.h"
#include "config/reading.h"
#include "policy/policy.h"

enum source {
    INLINE,
    FROM_FILE
};

const char *const webhook_formats[] = {
    [WEBHOOK_JSON] = "json", [WEBHOOK_SLACK] = "slack", [WEBHOOK_ALERTMANAGER] = "alertmanager"};

typedef const char *text_check(const char *text);

static struct email_settings *email_of(const struct reading *reading) {
    return &reading->config->alerts.email;
}

static struct webhook_settings *webhook_of(const struct reading *reading) {
    return &reading->config->alerts.webhooks[reading->config->alerts.webhook_count - 1];
}

static const char *check_not_empty(const char *text) {
    return *text ? NULL : "is empty";
}

static int read_checked(struct reading *reading, const struct field *field, const struct value *value,
                        text_check *check, char **text) {
    if (*text)
        return problem_at(reading->problem, value->at, "%s is one too many: give the value or its file, not both",
                          field->key);
    if (field->variant == INLINE)
        *text = must(strdup(value->text));
    else if (read_secret_file(reading, field, value, text) < 0)
        return -EINVAL;

    const char *fault = check(*text);
    if (fault)
        return problem_at(reading->problem, value->at, "%s%s %s", field->variant == FROM_FILE ? "the line in " : "",
                          field->key, fault);
    return 0;
}

static int read_address(struct reading *reading, const struct field *field, const struct value *value, char **ret) {
    if (email_address_problem(value->text))
        return refuse_value(reading, field, value, "a plain address such as oncall@example.org");
    *ret = must(strdup(value->text));
    return 0;
}

int enter_workspace(struct reading *reading, const struct field *field, const struct value *name) {
    struct alert_settings *alerts = &reading->config->alerts;

    if (!name_is_valid(name->text))
        return problem_at(reading->problem, name->at, "this key of %s is not a name; " NAME_ADVICE, field->key);
    array_append(alerts->workspaces, alerts->workspace_count)->workspace = must(strdup(name->text));
    return 0;
}

static int read_owner(struct reading *reading, const struct field *field, const struct value *value) {
    struct addresses *owners = &reading->config->alerts.workspaces[reading->config->alerts.workspace_count - 1].owners;

    return read_address(reading, field, value, array_append(owners->items, owners->count));
}

static int read_journal(struct reading *reading, const struct field *field, const struct value *value) {
    return read_flag(reading, field, value, &reading->config->alerts.journal);
}

static int read_server(struct reading *reading, const struct field *field, const struct value *value) {
    return read_checked(reading, field, value, email_server_problem, &email_of(reading)->server);
}

static int read_from(struct reading *reading, const struct field *field, const struct value *value) {
    return read_address(reading, field, value, &email_of(reading)->from);
}

static int read_to(struct reading *reading, const struct field *field, const struct value *value) {
    struct addresses *to = &email_of(reading)->to;

    return read_address(reading, field, value, array_append(to->items, to->count));
}

static int read_username(struct reading *reading, const struct field *field, const struct value *value) {
    return read_checked(reading, field, value, check_not_empty, &email_of(reading)->username);
}

static int read_password(struct reading *reading, const struct field *field, const struct value *value) {
    return read_checked(reading, field, value, check_not_empty, &email_of(reading)->password);
}

static int read_email_ca(struct reading *reading, const struct field *field, const struct value *value) {
    return read_path(reading, field, value, &email_of(reading)->ca_file);
}

static int read_require_tls(struct reading *reading, const struct field *field, const struct value *value) {
    return read_flag(reading, field, value, &email_of(reading)->require_tls);
}

static int finish_email(struct reading *reading, const struct field *field, const struct value *value) {
    const struct email_settings *email = email_of(reading);
    const char *missing = NULL;

    if (!email->server && (email->from || email->to.count || email->username || email->password || email->ca_file))
        missing = "a server, such as smtp://mail.example.org:587";
    else if (email->server && !email->from)
        missing = "a from address";
    else if (!email->username != !email->password)
        missing = email->username ? "a password or passwordFile beside its username" : "a username beside its password";
    return missing ? problem_at(reading->problem, value->at, "%s needs %s", field->key, missing) : 0;
}

static int enter_webhook(struct reading *reading, const struct field *field, const struct value *value) {
    struct alert_settings *alerts = &reading->config->alerts;

    if (alerts->webhook_count == ALERT_MAX_WEBHOOKS)
        return problem_at(reading->problem, value->at, "the limit is %d %s", ALERT_MAX_WEBHOOKS, field->key);
    array_append(alerts->webhooks, alerts->webhook_count)->format = WEBHOOK_JSON;
    return 0;
}

static int read_name(struct reading *reading, const struct field *field, const struct value *value) {
    return read_checked(reading, field, value, webhook_name_problem, &webhook_of(reading)->name);
}

static int read_url(struct reading *reading, const struct field *field, const struct value *value) {
    return read_checked(reading, field, value, webhook_url_problem, &webhook_of(reading)->url);
}

static int read_format(struct reading *reading, const struct field *field, const struct value *value) {
    for (size_t i = 0; i < COUNT_OF(webhook_formats); i++)
        if (strcasecmp(value->text, webhook_formats[i]) == 0) {
            webhook_of(reading)->format = i;
            return 0;
        }
    return refuse_value(reading, field, value, "json, slack or alertmanager");
}

static int read_secret(struct reading *reading, const struct field *field, const struct value *value) {
    return read_checked(reading, field, value, check_not_empty, &webhook_of(reading)->secret);
}

static int read_webhook_ca(struct reading *reading, const struct field *field, const struct value *value) {
    return read_path(reading, field, value, &webhook_of(reading)->ca_file);
}

static int finish_webhook(struct reading *reading, const struct field *field UNUSED, const struct value *value) {
    const struct webhook_settings *last = webhook_of(reading);

    if (!last->url)
        return problem_at(reading->problem, value->at, "a webhook needs a url or a urlFile");

    cleanup(freep) char *name = webhook_name(last);
    for (const struct webhook_settings *earlier = reading->config->alerts.webhooks; earlier < last; earlier++) {
        cleanup(freep) char *taken = webhook_name(earlier);

        if (text_equal(name, taken))
            return problem_at(reading->problem, value->at,
                              "two webhooks are called " QUOTED "; give each a name of its own", name);
    }
    return 0;
}

const struct field workspace_fields[] = {
    {.key = "owners", .shape = FIELD_LIST, .read = read_owner},
    {0},
};

static const struct field email_fields[] = {
    {.key = "server", .shape = FIELD_TEXT, .read = read_server},
    {.key = "from", .shape = FIELD_TEXT, .read = read_from},
    {.key = "to", .shape = FIELD_LIST, .read = read_to},
    {.key = "username", .shape = FIELD_TEXT, .read = read_username},
    {.key = "password", .shape = FIELD_TEXT, .read = read_password},
    {.key = "passwordFile", .shape = FIELD_TEXT, .read = read_password, .variant = FROM_FILE},
    {.key = "caFile", .shape = FIELD_TEXT, .read = read_email_ca},
    {.key = "requireTls", .shape = FIELD_TEXT, .read = read_require_tls},
    {0},
};

static const struct field webhook_fields[] = {
    {.key = "name", .shape = FIELD_TEXT, .read = read_name},
    {.key = "url", .shape = FIELD_TEXT, .read = read_url},
    {.key = "urlFile", .shape = FIELD_TEXT, .read = read_url, .variant = FROM_FILE},
    {.key = "format", .shape = FIELD_TEXT, .read = read_format},
    {.key = "secret", .shape = FIELD_TEXT, .read = read_secret},
    {.key = "secretFile", .shape = FIELD_TEXT, .read = read_secret, .variant = FROM_FILE},
    {.key = "caFile", .shape = FIELD_TEXT, .read = read_webhook_ca},
    {0},
};

const struct field alert_fields[] = {
    {.key = "journal", .shape = FIELD_TEXT, .read = read_journal},
    {.key = "email", .shape = FIELD_MAP, .fields = email_fields, .finish = finish_email},
    {.key = "webhooks",
     .shape = FIELD_MAP_LIST,
     .read = enter_webhook,
     .fields = webhook_fields,
     .finish = finish_webhook},
    {0},
};
