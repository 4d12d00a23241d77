#include "config/reading.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#define MAX_SECRET_BYTES 8192

int refuse_value(struct reading *reading, const struct field *field, const struct value *value, const char *wanted) {
    /* YAML joins a line that is indented too far to the value above it, and that line may hold a secret. */
    int length = (int)strcspn(value->text, " \n");

    return problem_at(reading->problem, value->at, "%s takes %s, not '%.*s%s'", field->key, wanted,
                      length < 160 ? length : 160, value->text, value->text[length] ? " ..." : "");
}

int read_flag(struct reading *reading, const struct field *field, const struct value *value, bool *ret) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(value->text, words[i]) == 0) {
            *ret = i % 2;
            return 0;
        }
    return refuse_value(reading, field, value, "true or false");
}

/* What is no plain absolute path may be the secret itself, under the wrong key. */
static int refuse_file(struct reading *reading, const struct field *field, const struct value *value, const char *why) {
    if (value->text[0] == '/' && !strchr(value->text, ':'))
        return problem_at(reading->problem, value->at, "cannot use the %s " QUOTED ": %s", field->key, value->text,
                          why);
    return problem_at(reading->problem, value->at, "cannot use the %s: %s%s", field->key, why,
                      value->text[0] == '/' ? "" : "; a relative path starts beside the config");
}

char *path_beside_config(const struct reading *reading, const char *path) {
    const char *slash = path[0] == '/' ? NULL : strrchr(reading->file, '/');

    return format("%.*s%s", slash ? (int)(slash + 1 - reading->file) : 0, reading->file, path);
}

int read_path(struct reading *reading, const struct field *field, const struct value *value, char **ret) {
    cleanup(freep) char *path = path_beside_config(reading, value->text);
    struct stat info;

    if (stat(path, &info) < 0 || access(path, R_OK) < 0)
        return refuse_file(reading, field, value, strerror(errno));
    /* A pipe would stall the daemon at a reload. */
    if (!S_ISREG(info.st_mode))
        return refuse_file(reading, field, value, "it is not a regular file");
    *ret = take_ptr(path);
    return 0;
}

const char *secret_file_read(const char *path, char **ret) {
    cleanup(freep) char *text = NULL;
    size_t size;
    int r = file_read(path, MAX_SECRET_BYTES, &text, &size);

    if (r < 0)
        return r == -EFBIG ? "it is larger than 8 KiB" : strerrordesc_np(-r);
    if (strlen(text) != size)
        return "it holds a NUL; save it as UTF-8 text";

    const char *line = text_after(text, BYTE_ORDER_MARK) ?: text;
    line += strspn(line, "\r\n");
    size_t length = strcspn(line, "\r\n");
    if (length == 0 || line[length + strspn(line + length, " \t\r\n")])
        return length ? "it has more than one line" : "it is empty";
    *ret = must(strndup(line, length));
    return NULL;
}

int read_secret_file(struct reading *reading, const struct field *field, const struct value *value, char **ret) {
    cleanup(freep) char *path = NULL;
    int r = read_path(reading, field, value, &path);

    if (r < 0)
        return r;
    const char *complaint = secret_file_read(path, ret);
    return complaint ? refuse_file(reading, field, value, complaint) : 0;
}
