#pragma once

/* Reads git's own files. An agent may have written them, so git itself is never run on them. */

#define MAX_CONFIG_BYTES (4 << 20)

struct git_setting {
    const char *key;        /* the section and the name in lower case, such as `includeif.path` */
    const char *subsection; /* as it is written between its quotes, or empty */
    const char *value;
};

typedef void git_setting_fn(void *context, const struct git_setting *setting);

void git_config_parse(const char *text, git_setting_fn *found, void *context);

/* The text of a regular file, or NULL. It waits for no pipe and opens no device. */
char *git_file_read(const char *path);
