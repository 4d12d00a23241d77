#include "redact/target.h"

#include "base/cleanup.h"
#include "redact/pattern.h"
#include "redact/prefilter.h"
#include "redact/shapes.h"

// clang-format off
static const char path_pattern[] = WORD_START "(?:" SHAPES ")";

/* A key that is longer than a label goes on in the next ones. The last two are the domain, which stays readable. */
#define MORE_LABELS "(?:\\.[\\w-]{16,}+(?=\\.[\\w-]++\\.))*+"

/* In lower case some prefixes are ordinary words, as in asiapacificresources.com, so those need more to show. */
static const char host_name_pattern[] =
    WORD_START "(?:"
        "(?:akia[a-z0-9]{16}|(?:asia|abia|acca)(?=[a-z]{0,15}+\\d)[a-z2-7]{16})(?![a-z0-9])(*:aws-key)"
        SHAPE("google-key", "ya29\\.[\\w-]{20,}+")
        SHAPE("jwt", "eyj[\\w-]{16,}+(?=\\.[\\w-]++\\.)(?:\\.[\\w-]++(?=\\.[\\w-]++\\.))*+")
        "(?i)" SHAPES_IN_ANY_CASE
    ")" MORE_LABELS;

/* A download may be saved under its URL. Directories such as partition_key=7 are ordinary. */
static const char named_pattern[] =
    SECRET_NAME "(?i:(?<![_-]key)|(?<=api.key|access.key|secret.key|private.key))=\\K[^/&;]++(*:secret)"
    AFTER("secret", SECRET_IN_QUERY, "[^/&#]++")
    AFTER("password", ":/{1,2}+[^/:]{0,256}+:", "[^/]+(?=@)");
// clang-format on

static void find(const struct redact_pattern *pattern, const char *text, size_t size, struct masks *masks) {
    cleanup(redaction_release) struct redaction redaction = {0};

    redaction_add(&redaction, pattern);
    redaction_search(&redaction, text, size, masks);
}

static char *mask(struct redact_pattern **shapes, const char *source, const char *text,
                  const struct known_values *known) {
    static struct redact_pattern *named;
    size_t size = strlen(text);
    struct masks masks = {0};

    if (!*shapes) {
        *shapes = redact_pattern_built_in(source);
        redact_pattern_index(*shapes);
    }
    if (redact_pattern_may_match(*shapes, text, size, SHORTEST_SHAPE))
        find(*shapes, text, size, &masks);
    if ((memchr(text, '=', size) || memchr(text, '@', size)) && prefilter_may_mask(text)) {
        named = named ?: redact_pattern_built_in(named_pattern);
        find(named, text, size, &masks);
    }
    known_find(known, SECRECY_FULL, text, size, &masks);
    return masks_apply(&masks, text, size, NULL);
}

char *redact_path(const char *path, const struct known_values *known) {
    static struct redact_pattern *shapes;

    return mask(&shapes, path_pattern, path, known);
}

char *redact_host_name(const char *name, const struct known_values *known) {
    static struct redact_pattern *shapes;

    return mask(&shapes, host_name_pattern, name, known);
}
