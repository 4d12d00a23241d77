#include "survey/git_config.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

static char *read_word(const char **at) {
    size_t length = 0;

    while (isalnum((unsigned char)(*at)[length]) || (*at)[length] == '-')
        length++;
    char *word = text_lower(must(strndup(*at, length)));
    *at += length;
    return word;
}

/* Returns what follows the closing bracket. A setting may stand there, on the same line. */
static const char *skip_subsection(const char *at) {
    for (bool is_quoted = false; *at && *at != '\n'; at++) {
        if (*at == ']' && !is_quoted)
            return at + 1;
        if (*at == '\\' && at[1])
            at++;
        else
            is_quoted ^= *at == '"';
    }
    return at;
}

static char unescape(char letter) {
    return letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'b' ? '\b' : letter;
}

/* Writes the value to `out`, and returns where it ends. Spaces around it count only between quotes. */
static const char *read_value(const char *at, char *out) {
    size_t used = 0, kept = 0;

    for (bool is_quoted = false; *at && *at != '\n' && (is_quoted || !strchr("#;", *at)); at++) {
        if (*at == '"') {
            is_quoted = !is_quoted;
            kept = used;
        } else if (*at == '\\' && at[1]) {
            at += text_after(at + 1, "\r\n") ? 2 : 1;
            if (*at != '\n')
                out[used++] = unescape(*at);
            kept = used;
        } else if (is_quoted || !isspace((unsigned char)*at)) {
            out[used++] = *at;
            kept = used;
        } else if (used) {
            out[used++] = *at;
        }
    }
    out[kept] = '\0';
    return at;
}

void git_config_parse(const char *text, git_setting_fn *found, void *context) {
    cleanup(freep) char *section = NULL, *subsection = NULL, *value = must(malloc(strlen(text) + 1));

    for (const char *at = text; *at;) {
        if (*at == '#' || *at == ';') {
            at += strcspn(at, "\n");
        } else if (*at == '[') {
            at++;
            free(take_value(section, read_word(&at)));
            const char *start = at + strspn(at, " \t\"");

            at = skip_subsection(at);
            free(take_value(subsection, must(strndup(start, strcspn(start, "\"]\n")))));
        } else if (section && isalpha((unsigned char)*at)) {
            cleanup(freep) char *name = read_word(&at), *key = format("%s.%s", section, name);

            at += strspn(at, " \t");
            if (*at == '=') {
                at = read_value(at + 1, value);
                found(context, &(struct git_setting){key, subsection, value});
            }
        } else {
            at++;
        }
    }
}

char *git_file_read(const char *path) {
    cleanup(closep) int fd = open(path, O_PATH | O_CLOEXEC);
    struct stat info;
    char *text = NULL;

    if (fd < 0 || fstat(fd, &info) < 0 || !S_ISREG(info.st_mode) || info.st_size == 0 ||
        info.st_size > MAX_CONFIG_BYTES)
        return NULL;
    cleanup(freep) char *same_file = format("/proc/self/fd/%d", fd);
    return file_read(same_file, info.st_size, &text, NULL) < 0 ? NULL : text;
}
