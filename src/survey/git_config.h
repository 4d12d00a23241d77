#pragma once

/* Reads git's own files. An agent may have written them, so git itself is never run on them. */

/* `key` is the section and the name in lower case, without any subsection, such as `includeif.path`. */
typedef void git_setting_fn(void *context, const char *key, const char *value);

void git_config_parse(const char *text, git_setting_fn *found, void *context);

/* The text of a regular file, or NULL. It waits for no pipe and opens no device. */
char *git_file_read(const char *path);
