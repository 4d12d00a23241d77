/* The keys `credentials` and `gateway`. */

#include "config/reading.h"
#include "policy/policy.h"
#include "policy/upstream.h"

static struct credential_settings *current(const struct reading *reading) {
    const struct gateway_settings *gateway = &reading->config->gateway;

    return &gateway->credentials[gateway->credential_count - 1];
}

int enter_credential(struct reading *reading, const struct field *field, const struct value *name) {
    struct gateway_settings *gateway = &reading->config->gateway;

    if (!name_is_valid(name->text))
        return problem_at(reading->problem, name->at, "this key of %s is not a name; " NAME_ADVICE, field->key);
    if (gateway->credential_count == MAX_CREDENTIALS)
        return problem_at(reading->problem, name->at, "the config may have %d credentials", MAX_CREDENTIALS);
    array_append(gateway->credentials, gateway->credential_count)->name = text_copy(name->text);
    return 0;
}

int finish_config_credential(struct reading *reading, const struct field *field, const struct value *value) {
    const struct credential_settings *credential = current(reading);

    if (credential->file && credential->upstream)
        return 0;
    return problem_at(reading->problem, value->at, "the credential " QUOTED " has no `%s`", field->key,
                      credential->file ? "upstream" : "file");
}

/* It need not exist yet: the daemon starts before whatever fetches secrets, and must not fail for want of one. */
static int read_credential_file(struct reading *reading, const struct field *field, const struct value *value) {
    if (!*value->text)
        return refuse_value(reading, field, value, "the path of the file that holds the value");
    current(reading)->file = path_beside_config(reading, value->text);
    return 0;
}

static int read_upstream(struct reading *reading, const struct field *field UNUSED, const struct value *value) {
    const char *complaint = upstream_parse(value->text, &current(reading)->upstream);

    return complaint ? problem_at(reading->problem, value->at, "the upstream %s", complaint) : 0;
}

static int read_expires(struct reading *reading, const struct field *field, const struct value *value) {
    uint64_t *expires = &current(reading)->expires;

    if (time_parse(value->text, expires) < 0)
        return refuse_value(reading, field, value, "a date such as 2027-03-01 or 2027-03-01T12:00:00Z");
    *expires = *expires ?: 1;
    return 0;
}

static int read_workspace(struct reading *reading, const struct field *field, const struct value *value) {
    struct credential_settings *credential = current(reading);

    if (!name_is_valid(value->text))
        return refuse_value(reading, field, value, "names of workspaces");
    *array_append(credential->workspaces, credential->workspace_count) = text_copy(value->text);
    return 0;
}

/* An empty list could mean all or none. */
static int finish_workspaces(struct reading *reading, const struct field *field, const struct value *value) {
    if (current(reading)->workspace_count)
        return 0;
    return problem_at(reading->problem, value->at, "%s is empty; name some, or leave it out for all", field->key);
}

static int read_ca_file(struct reading *reading, const struct field *field, const struct value *value) {
    return read_path(reading, field, value, &reading->config->gateway.ca_file);
}

static int read_approval_timeout(struct reading *reading, const struct field *field, const struct value *value) {
    uint64_t *timeout = &reading->config->gateway.approval_timeout;

    if (duration_parse(value->text, timeout) < 0 || *timeout < SECOND || *timeout > DAY)
        return refuse_value(reading, field, value, "a time such as 5m, from 1s to 24h");
    return 0;
}

const struct field credential_config_fields[] = {
    {.key = "file", .shape = FIELD_TEXT, .read = read_credential_file},
    {.key = "upstream", .shape = FIELD_TEXT, .read = read_upstream},
    {.key = "expires", .shape = FIELD_TEXT, .read = read_expires},
    {.key = "workspaces", .shape = FIELD_LIST, .read = read_workspace, .finish = finish_workspaces},
    {0},
};

const struct field gateway_fields[] = {
    {.key = "caFile", .shape = FIELD_TEXT, .read = read_ca_file},
    {.key = "approvalTimeout", .shape = FIELD_TEXT, .read = read_approval_timeout},
    {0},
};
