#include "record/checkpoint.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <regex.h>
#include <stdbool.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/memory.h"

#define SEQ "([0-9]{1,19})"
#define HASH "([0-9a-f]{64})"
#define GAP "[[:space:]>]+" /* a mail may have been wrapped, or quoted */
#define COLON "\"[[:space:]]*:[[:space:]]*"

static const struct form {
    const char *pattern;
    bool is_json, hash_is_first;
} forms[] = {
    {.pattern = "^[[:space:]]*" SEQ "[: ]" HASH "[[:space:]]*$"},
    {.pattern = "line" GAP SEQ GAP "of" GAP "the" GAP "record" GAP "has" GAP "SHA-256" GAP HASH "\\b"},
    {.pattern = SEQ " lines?, the last with SHA-256 " HASH "\\b"},
    {.pattern = "\"seq" COLON SEQ ",[[:space:]]*\"hash" COLON "\"" HASH "\"", .is_json = true},
    {.pattern = "\"hash" COLON "\"" HASH "\",[[:space:]]*\"seq" COLON SEQ "\\b",
     .is_json = true,
     .hash_is_first = true},
    {.pattern = "\"through" COLON SEQ ",[[:space:]]*\"hash" COLON "\"" HASH "\"", .is_json = true},
    {.pattern = "CHECKPOINT_SEQ=" SEQ GAP "AGENTMON_CHECKPOINT_HASH=" HASH "\\b"},
};

void checkpoint_log(const struct chain *checkpoint) {
    log_line("checkpoint: line %" PRIu64 " of the record has SHA-256 %s", checkpoint->seq, checkpoint->hash);
}

/*
 * Alerts and logs quote an agent's paths and abstract sockets, which can imitate a checkpoint. Those begin with / or @,
 * stay on their line, and have their quotation marks escaped in JSON.
 */
static bool may_be_an_agents(const char *whole, const char *match, const struct form *form) {
    const char *line = match;

    while (line > whole && line[-1] != '\n')
        line--;
    if (form->is_json && strchr("{[\"", line[strspn(line, " \t")]))
        return false;
    return strcspn(line, "/@") < (size_t)(match - line);
}

/* Adds every one in this form. Line 0 is the empty record, and vouches for nothing. */
static void find_form(const char *whole, const struct form *form, struct chain **checkpoints, size_t *count) {
    const char *text = whole;
    regmatch_t groups[3];
    regex_t regex;

    if (regcomp(&regex, form->pattern, REG_EXTENDED | REG_ICASE) != 0)
        must(NULL);
    for (; regexec(&regex, text, COUNT_OF(groups), groups, 0) == 0; text += groups[0].rm_eo) {
        const char *hash = text + groups[form->hash_is_first ? 1 : 2].rm_so;
        uint64_t seq = strtoull(text + groups[form->hash_is_first ? 2 : 1].rm_so, NULL, 10);

        if (seq == 0 || may_be_an_agents(whole, text + groups[0].rm_so, form))
            continue;
        struct chain *found = array_append(*checkpoints, *count);
        found->seq = seq;
        for (size_t i = 0; i + 1 < sizeof(found->hash); i++)
            found->hash[i] = (char)tolower(hash[i]);
    }
    regfree(&regex);
}

int checkpoints_parse(const char *text, struct checkpoints *checkpoints) {
    size_t before = checkpoints->count;

    for (size_t i = 0; i < COUNT_OF(forms); i++)
        find_form(text, &forms[i], &checkpoints->items, &checkpoints->count);
    return checkpoints->count > before ? 0 : -EINVAL;
}

void checkpoints_release(struct checkpoints *checkpoints) {
    free(checkpoints->items);
}
