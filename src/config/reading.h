#pragma once

/* What the readers of the config's keys share. The `context` of a reading is the struct config. */

#include "config/config.h"
#include "schema/scalar.h"

// clang-format off
#define IN(name) .member = MEMBER(struct config, name)
#define LIST_IN(name, count) .shape = FIELD_LIST, .member = ARRAY(struct config, name, count)

/* `yes` is what the member holds when the key is true. */
#define FLAG(yes) \
    CHOICE({"true", (yes)}, {"yes", (yes)}, {"on", (yes)}, {"false", !(yes)}, {"no", !(yes)}, {"off", !(yes)}), \
    .ignores_case = true, .wanted = "true or false"
// clang-format on

extern const struct field config_schema, alert_fields[], workspace_fields[], kubernetes_fields[],
    credential_config_fields[], gateway_fields[];
extern const struct choice webhook_formats[];

field_reader enter_workspace, enter_credential, finish_config_credential, finish_kubernetes;

/* These store a struct endpoint, a normalised domain, and the path of a readable file, in the row's member. */
field_reader read_ip_address, read_domain, read_path;

/* Stores the one line in the file that the value names. */
field_reader read_secret_file;

/* Returns the path, which starts beside the config if it is relative. The caller frees it. */
char *path_beside_config(const struct reading *reading, const char *path);

/* Returns NULL and the one line in a file, which the caller frees; or a static text that says what is wrong. */
const char *secret_file_read(const char *path, char **ret);
