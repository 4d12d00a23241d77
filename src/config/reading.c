#include "config/reading.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "host/network.h"
#include "policy/domain.h"

#define MAX_SECRET_BYTES 8192

int read_ip_address(struct reading *reading, const struct field *field, const struct value *value) {
    bool is_valid = address_parse(value->text, scalar_target(reading, field));

    return is_valid ? 0 : scalar_refuse(reading, field, value, "IP addresses");
}

int read_domain(struct reading *reading, const struct field *field, const struct value *value) {
    char *domain = *(char **)scalar_target(reading, field) = text_copy(value->text);

    return domain_normalize(domain) ? scalar_refuse(reading, field, value, field->wanted) : 0;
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
    const char *file = ((const struct config *)reading->context)->file;
    const char *slash = path[0] == '/' ? NULL : strrchr(file, '/');

    return format("%.*s%s", slash ? (int)(slash + 1 - file) : 0, file, path);
}

int read_path(struct reading *reading, const struct field *field, const struct value *value) {
    cleanup(freep) char *path = path_beside_config(reading, value->text);
    struct stat info;

    if (stat(path, &info) < 0 || access(path, R_OK) < 0)
        return refuse_file(reading, field, value, strerror(errno));
    /* A pipe would stall the daemon at a reload. */
    if (!S_ISREG(info.st_mode))
        return refuse_file(reading, field, value, "it is not a regular file");
    *(char **)scalar_target(reading, field) = take_ptr(path);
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

int read_secret_file(struct reading *reading, const struct field *field, const struct value *value) {
    char **text = scalar_target(reading, field);
    int r = read_path(reading, field, value);

    if (r < 0)
        return r;
    cleanup(freep) char *path = take_ptr(*text);
    const char *complaint = secret_file_read(path, text);
    return complaint ? refuse_file(reading, field, value, complaint) : 0;
}
