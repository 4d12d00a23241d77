#pragma once

/* What the readers of the config's keys share. */

#include "config/config.h"
#include "schema/schema.h"

#define UNUSED __attribute__((unused))

struct reading {
    struct config *config;
    const char *file;
    struct problem *problem;
};

extern const struct field config_schema, alert_fields[], workspace_fields[], kubernetes_fields[],
    credential_config_fields[], gateway_fields[];
extern const char *const webhook_formats[];

int enter_workspace(struct reading *reading, const struct field *field, const struct value *name);
int enter_credential(struct reading *reading, const struct field *field, const struct value *name);
int finish_config_credential(struct reading *reading, const struct field *field, const struct value *value);
int finish_kubernetes(struct reading *reading, const struct field *field, const struct value *value);

/* Refuses a value that can be no secret, and quotes it. */
int refuse_value(struct reading *reading, const struct field *field, const struct value *value, const char *wanted);

int read_flag(struct reading *reading, const struct field *field, const struct value *value, bool *ret);

/* A relative path starts beside the config. */
char *path_beside_config(const struct reading *reading, const char *path);

/* Gives the path of the readable file that the value names. */
int read_path(struct reading *reading, const struct field *field, const struct value *value, char **ret);

/* Gives the one line in the file that the value names. */
int read_secret_file(struct reading *reading, const struct field *field, const struct value *value, char **ret);

/* Gives NULL and the one line in a file, or what is wrong with it. */
const char *secret_file_read(const char *path, char **ret);
