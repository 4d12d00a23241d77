/* The keys `credentials` and `gateway`. */

#include "config/reading.h"
#include "policy/policy.h"
#include "policy/upstream.h"

int enter_credential(struct reading *reading, const struct field *field, const struct value *name) {
    struct gateway_settings *gateway = &((struct config *)reading->context)->gateway;

    if (!name_is_valid(name->text))
        return problem_at(reading->problem, name->at, "this key of %s is not a name; " NAME_ADVICE, field->key);
    if (gateway->credential_count == MAX_CREDENTIALS)
        return problem_at(reading->problem, name->at, "the config may have %d credentials", MAX_CREDENTIALS);

    struct credential_settings *credential = array_append(gateway->credentials, gateway->credential_count);
    credential->name = text_copy(name->text);
    return schema_enter(reading, field, credential);
}

int finish_config_credential(struct reading *reading, const struct field *field, const struct value *value) {
    const struct credential_settings *credential = reading->object;

    if (credential->file && credential->upstream)
        return 0;
    return problem_at(reading->problem, value->at, "the credential " QUOTED " has no `%s`", field->key,
                      credential->file ? "upstream" : "file");
}

/* It need not exist yet: the daemon starts before whatever fetches secrets, and must not fail for want of one. */
static int read_credential_file(struct reading *reading, const struct field *field, const struct value *value) {
    if (!*value->text)
        return scalar_refuse(reading, field, value, "the path of the file that holds the value");
    *(char **)scalar_target(reading, field) = path_beside_config(reading, value->text);
    return 0;
}

static int read_upstream(struct reading *reading, const struct field *field, const struct value *value) {
    const char *complaint = upstream_parse(value->text, scalar_target(reading, field));

    return complaint ? problem_at(reading->problem, value->at, "the upstream %s", complaint) : 0;
}

static int read_expires(struct reading *reading, const struct field *field, const struct value *value) {
    uint64_t *expires = scalar_target(reading, field);

    if (time_parse(value->text, expires) < 0)
        return scalar_refuse(reading, field, value, "a date such as 2027-03-01 or 2027-03-01T12:00:00Z");
    *expires = *expires ?: 1;
    return 0;
}

/* An empty list could mean all or none. */
static int finish_workspaces(struct reading *reading, const struct field *field, const struct value *value) {
    if (((struct credential_settings *)reading->object)->workspace_count)
        return 0;
    return problem_at(reading->problem, value->at, "%s is empty; name some, or leave it out for all", field->key);
}

// clang-format off
const struct field credential_config_fields[] = {
    {.key = "file", .member = MEMBER(struct credential_settings, file), .read = read_credential_file},
    {.key = "upstream", .member = MEMBER(struct credential_settings, upstream), .read = read_upstream},
    {.key = "expires", .member = MEMBER(struct credential_settings, expires), .read = read_expires},
    {.key = "workspaces", .shape = FIELD_LIST, .member = ARRAY(struct credential_settings, workspaces, workspace_count),
     .accepts = name_is_valid, .wanted = "names of workspaces", .finish = finish_workspaces},
    {0},
};

const struct field gateway_fields[] = {
    {.key = "caFile", IN(gateway.ca_file), .read = read_path},
    {.key = "approvalTimeout", IN(gateway.approval_timeout), DURATION(SECOND, DAY), .initial = 5 * MINUTE,
     .wanted = "a time such as 5m, from 1s to 24h"},
    {0},
};
// clang-format on
