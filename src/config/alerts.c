/* The keys under `alerts` and `workspaces`. No message quotes a URL, a login or a secret. */

#include "base/memory.h"
#include "config/reading.h"
#include "policy/policy.h"

enum source {
    INLINE,
    FROM_FILE
};

/* In the order of the enum, since describe.c finds a format's word by its value. */
const struct choice webhook_formats[] = {
    {"json", WEBHOOK_JSON}, {"slack", WEBHOOK_SLACK}, {"alertmanager", WEBHOOK_ALERTMANAGER}, {0}};

static struct alert_settings *alerts_of(const struct reading *reading) {
    return &((struct config *)reading->context)->alerts;
}

static const char *check_not_empty(const char *text) {
    return *text ? NULL : "is empty";
}

static int read_checked(struct reading *reading, const struct field *field, const struct value *value) {
    char **text = scalar_target(reading, field);

    if (*text)
        return problem_at(reading->problem, value->at, "%s is one too many: give the value or its file, not both",
                          field->key);
    if (field->variant == INLINE)
        *text = text_copy(value->text);
    else if (read_secret_file(reading, field, value) < 0)
        return -EINVAL;

    const char *fault = field->fault(*text);
    if (fault)
        return problem_at(reading->problem, value->at, "%s%s %s", field->variant == FROM_FILE ? "the line in " : "",
                          field->key, fault);
    return 0;
}

static bool is_address(const char *text) {
    return !email_address_problem(text);
}

int enter_workspace(struct reading *reading, const struct field *field, const struct value *name) {
    struct alert_settings *alerts = alerts_of(reading);

    if (!name_is_valid(name->text))
        return problem_at(reading->problem, name->at, "this key of %s is not a name; " NAME_ADVICE, field->key);

    struct workspace_owners *entry = array_append(alerts->workspaces, alerts->workspace_count);
    entry->workspace = text_copy(name->text);
    return schema_enter(reading, field, entry);
}

static int finish_email(struct reading *reading, const struct field *field, const struct value *value) {
    const struct email_settings *email = &alerts_of(reading)->email;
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
    struct alert_settings *alerts = alerts_of(reading);

    if (alerts->webhook_count == ALERT_MAX_WEBHOOKS)
        return problem_at(reading->problem, value->at, "the limit is %d %s", ALERT_MAX_WEBHOOKS, field->key);
    return schema_enter(reading, field, array_append(alerts->webhooks, alerts->webhook_count));
}

static int finish_webhook(struct reading *reading, const struct field *field UNUSED, const struct value *value) {
    const struct webhook_settings *last = reading->object;

    if (!last->url)
        return problem_at(reading->problem, value->at, "a webhook needs a url or a urlFile");

    cleanup(freep) char *name = webhook_name(last);
    for (const struct webhook_settings *earlier = alerts_of(reading)->webhooks; earlier < last; earlier++) {
        cleanup(freep) char *taken = webhook_name(earlier);

        if (text_equal(name, taken))
            return problem_at(reading->problem, value->at,
                              "two webhooks are called " QUOTED "; give each a name of its own", name);
    }
    return 0;
}

// clang-format off
#define ADDRESS .accepts = is_address, .wanted = "a plain address such as oncall@example.org"
#define CHECKED(check) .read = read_checked, .fault = (check)
#define IN_WEBHOOK(name) .member = MEMBER(struct webhook_settings, name)

const struct field workspace_fields[] = {
    {.key = "owners", .shape = FIELD_LIST, .member = ARRAY(struct workspace_owners, owners.items, owners.count),
     ADDRESS},
    {0},
};

static const struct field email_fields[] = {
    {.key = "server", IN(alerts.email.server), CHECKED(email_server_problem)},
    {.key = "from", IN(alerts.email.from), ADDRESS},
    {.key = "to", LIST_IN(alerts.email.to.items, alerts.email.to.count), ADDRESS},
    {.key = "username", IN(alerts.email.username), CHECKED(check_not_empty)},
    {.key = "password", IN(alerts.email.password), CHECKED(check_not_empty)},
    {.key = "passwordFile", IN(alerts.email.password), CHECKED(check_not_empty), .variant = FROM_FILE},
    {.key = "caFile", IN(alerts.email.ca_file), .read = read_path},
    {.key = "requireTls", IN(alerts.email.require_tls), FLAG(true), .initial = true},
    {0},
};

static const struct field webhook_fields[] = {
    {.key = "name", IN_WEBHOOK(name), CHECKED(webhook_name_problem)},
    {.key = "url", IN_WEBHOOK(url), CHECKED(webhook_url_problem)},
    {.key = "urlFile", IN_WEBHOOK(url), CHECKED(webhook_url_problem), .variant = FROM_FILE},
    {.key = "format", IN_WEBHOOK(format), .type = TYPE_CHOICE, .choices = webhook_formats, .ignores_case = true,
     .initial = WEBHOOK_JSON, .wanted = "json, slack or alertmanager"},
    {.key = "secret", IN_WEBHOOK(secret), CHECKED(check_not_empty)},
    {.key = "secretFile", IN_WEBHOOK(secret), CHECKED(check_not_empty), .variant = FROM_FILE},
    {.key = "caFile", IN_WEBHOOK(ca_file), .read = read_path},
    {0},
};

const struct field alert_fields[] = {
    {.key = "journal", IN(alerts.journal), FLAG(true), .initial = true},
    {.key = "email", .shape = FIELD_MAP, .fields = email_fields, .finish = finish_email},
    {.key = "webhooks", .shape = FIELD_MAP_LIST, .read = enter_webhook, .fields = webhook_fields,
     .finish = finish_webhook},
    {0},
};
// clang-format on
