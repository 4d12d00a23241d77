#include "policy/spelling.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

#define PLAIN_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-"

/* U+FFFD is how the record writes a stray byte, and YAML has no place for the two characters after it. */
bool spell_is_legible(const char *text) {
    cleanup(freep) char *printable = text_printable(text);

    return text_equal(printable, text) && !strstr(text, "\xef\xbf");
}

/* How much of the path the directory stands for. */
static size_t length_within(const char *path, const char *directory) {
    return directory && !text_equal(directory, "/") && path_within(path, directory) ? strlen(directory) : 0;
}

char *spell_path(const char *path, const struct policy_place *place) {
    size_t workdir = length_within(path, place->workdir), home = length_within(path, place->home);
    const char *variable = workdir > home ? "${WORKDIR}" : home ? "${HOME}" : "";
    const char *rest = path + (workdir > home ? workdir : home);
    cleanup(freep) char *escaped = path_escape(rest), *whole = format("%s%s", variable, escaped);
    struct problem problem;
    struct path expanded;

    if (!spell_is_legible(rest) || path_expand(whole, NOWHERE, place, &expanded, &problem) < 0 || expanded.is_prefix)
        return NULL;
    return take_ptr(whole);
}

char *spell_prefix(const char *start, const struct policy_place *place) {
    cleanup(freep) char *spelled = spell_path(start, place);

    /* A variable stands for a whole name. */
    return spelled && strchr(spelled, '/') ? format("%s*", spelled) : NULL;
}

char *spell_value(const char *text) {
    bool escapes_all = !spell_is_legible(text);
    size_t size = strlen(text), spelled_size;
    char *spelled = NULL;

    if (size > 0 && strspn(text, PLAIN_BYTES) == size && *text != '-' && strcasecmp(text, "null") != 0)
        return text_copy(text);

    FILE *out = must(open_memstream(&spelled, &spelled_size));
    fputc('"', out);
    for (size_t at = 0, length; at < size; at += length) {
        uint32_t character = 0xfffd;

        length = utf8_decode(text + at, size - at, &character) ?: 1;
        if (character < ' ' || (character > '~' && escapes_all))
            fprintf(out, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
        else
            fprintf(out, "%s%.*s", character == '"' || character == '\\' ? "\\" : "", (int)length, text + at);
    }
    fputc('"', out);
    fclose(out);
    return must(spelled);
}
