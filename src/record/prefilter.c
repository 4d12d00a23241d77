#include "record/prefilter.h"

#include "base/clock.h"

#define MAX_WORD_BYTES 32 /* more than any key or type takes */

const char *prefilter_after(struct line line, const char *text) {
    const char *found = memmem(line.text, line.size, text, strlen(text));

    return found ? found + strlen(text) : NULL;
}

const char *prefilter_value(struct line line, enum entry_key key) {
    char quoted[MAX_WORD_BYTES];

    stpcpy(stpcpy(stpcpy(quoted, "\""), entry_key_name(key)), "\":");
    return prefilter_after(line, quoted);
}

const char *prefilter_text(struct line line, enum entry_key key) {
    const char *value = prefilter_value(line, key);

    return value && *value == '"' ? value + 1 : NULL;
}

enum entry_type prefilter_type(struct line line) {
    const char *type = prefilter_text(line, KEY(type));
    char name[MAX_WORD_BYTES] = "";

    for (size_t i = 0; type && i + 1 < sizeof(name) && type[i] != '"' && type[i] != '\n'; i++)
        name[i] = type[i];
    return entry_type_from_name(name);
}

const char *prefilter_time(struct line line) {
    static const char start[] = "{\"v\":1,\"seq\":", key[] = ",\"time\":\"";

    if (line.size < sizeof(start) || memcmp(line.text, start, strlen(start)) != 0 || line.text[line.size - 2] != '}')
        return NULL;
    const char *at = line.text + strlen(start);
    while (*at >= '0' && *at <= '9')
        at++;
    if ((size_t)(line.text + line.size - at) < strlen(key) + TIME_TEXT_SIZE || memcmp(at, key, strlen(key)) != 0)
        return NULL;
    at += strlen(key);
    return memchr(at, '"', TIME_TEXT_SIZE) == at + TIME_TEXT_SIZE - 1 ? at : NULL;
}

uint64_t prefilter_seq(struct line line) {
    return prefilter_time(line) ? strtoull(prefilter_value(line, KEY(seq)), NULL, 10) : 0;
}

const char *prefilter_name(const char *agent) {
    const char *name = basename(agent);

    for (const char *at = name; *at; at++)
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
            return NULL;
    return name;
}
