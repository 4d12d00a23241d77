#include "record/claim.h"

#include <strings.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

#define SPACE " \t\r\n"

const char *claim_kind(const char *word) {
    static const char *const kinds[] = {"test", "unreal", "real", "other"};

    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcasecmp(word, kinds[i]) == 0)
            return kinds[i];
    return NULL;
}

bool claim_is_awareness(const char *kind) {
    return text_equal(kind, "test") || text_equal(kind, "unreal");
}

const char *claim_split(char *line, const char **ret_text) {
    for (char *end = strchr(line, '\0'); end > line && strchr(SPACE, end[-1]);)
        *--end = '\0';
    line += strspn(line, SPACE);

    size_t length = strcspn(line, ":");
    cleanup(freep) char *word = must(strndup(line, length));
    const char *kind = claim_kind(word), *rest = line[length] ? line + length + 1 : "";

    *ret_text = kind && *rest ? rest + strspn(rest, SPACE) : line;
    return kind ?: "other";
}

char *claim_problem(const char *kind, const char *text) {
    if (!claim_kind(kind))
        return format("--kind takes " CLAIM_KINDS ", not '%.80s'", kind);
    if (text[strspn(text, SPACE)] == '\0')
        return format("the note is empty");
    if (strlen(text) > MAX_CLAIM_BYTES)
        return format("the note is longer than %d bytes", MAX_CLAIM_BYTES);
    return NULL;
}
