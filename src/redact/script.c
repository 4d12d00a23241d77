/*
 * Splits text into commands and words, about as a shell does. A word that has quotes may be a script itself, as after
 * `eval` or `ssh HOST`, so it is split again once they are taken off.
 */

#include "redact/script.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "redact/passwords.h"

#define MAX_DEPTH 6 /* of quotes within quotes, which keeps the time linear */

enum role {
    IN_WORD,
    QUOTES,
    ENDS_WORD,
    STARTS_INNER_COMMAND,
    ENDS_COMMAND,
};

#define ROLES_OF_BOTH ['"'] = QUOTES, [' '] = ENDS_WORD, ['\t'] = ENDS_WORD, ['\r'] = ENDS_WORD

// clang-format off
static const uint8_t shell_roles[256] = {
    ROLES_OF_BOTH, ['\''] = QUOTES, ['\\'] = QUOTES, [')'] = ENDS_WORD,
    ['('] = STARTS_INNER_COMMAND, ['`'] = STARTS_INNER_COMMAND,
    ['\n'] = ENDS_COMMAND, [';'] = ENDS_COMMAND, ['|'] = ENDS_COMMAND, ['&'] = ENDS_COMMAND,
};

/* A list of arguments may follow its program under another key, so only an object ends a command. */
static const uint8_t json_roles[256] = {
    ROLES_OF_BOTH, ['\n'] = ENDS_WORD, [','] = ENDS_WORD, [':'] = ENDS_WORD, ['['] = ENDS_WORD, [']'] = ENDS_WORD,
    ['{'] = ENDS_COMMAND, ['}'] = ENDS_COMMAND,
};
// clang-format on

struct piece {
    const char *bytes;
    size_t size;
    const size_t *origins; /* where each byte lies in the text that was given; NULL for that text itself */
};

static size_t origin_of(const struct piece *piece, size_t at) {
    return piece->origins ? piece->origins[at] : at;
}

static const uint8_t *roles_for(const struct piece *piece) {
    size_t at = 1;

    if (piece->size == 0 || *piece->bytes != '{')
        return shell_roles;
    while (at < piece->size && json_roles[(uint8_t)piece->bytes[at]] == ENDS_WORD)
        at++;
    return at < piece->size && piece->bytes[at] == '"' ? json_roles : shell_roles;
}

/* Copies the word that begins at `at` without its quotes, and returns its end. An unclosed quote runs to the end. */
static size_t unquote(const struct piece *piece, const uint8_t *roles, size_t at, char *bytes, size_t *origins,
                      size_t *ret_size) {
    size_t size = 0;

    for (char quote = 0; at < piece->size && (quote || roles[(uint8_t)piece->bytes[at]] <= QUOTES); at++) {
        char byte = piece->bytes[at];

        if (byte == '\\' && quote != '\'' && at + 1 < piece->size) {
            byte = piece->bytes[++at];
            if (byte == '\n')
                continue;
            if (byte == 'n' && roles == json_roles)
                byte = '\n';
        } else if (quote ? byte == quote : roles[(uint8_t)byte] == QUOTES) {
            quote = quote ? 0 : byte;
            continue;
        }
        bytes[size] = byte;
        origins[size++] = origin_of(piece, at);
    }
    *ret_size = size;
    return at;
}

/* `first` is where the word begins in the piece. Returns whether it holds a password. */
static bool take_word(struct command_words *command, const struct piece *piece, size_t first, size_t end,
                      struct masks *masks) {
    const char *password = password_in_word(command, piece->bytes + first, end - first);

    if (password)
        masks_add(masks, origin_of(piece, password - piece->bytes), origin_of(piece, end - 1) + 1, "password");
    return password;
}

static void split(const struct piece *piece, unsigned depth, struct masks *masks) {
    const uint8_t *roles = roles_for(piece), *bytes = (const uint8_t *)piece->bytes;
    struct command_words command = {0};
    cleanup(freep) size_t *origins = NULL;
    cleanup(freep) char *unquoted = NULL;

    for (size_t at = 0; at < piece->size;) {
        size_t first = at;

        while (at < piece->size && roles[bytes[at]] == IN_WORD)
            at++;
        if (at < piece->size && roles[bytes[at]] == QUOTES) {
            unquoted = unquoted ?: must(malloc(piece->size));
            origins = origins ?: must(reallocarray(NULL, piece->size, sizeof(*origins)));
            struct piece word = {.bytes = unquoted, .origins = origins};

            at = unquote(piece, roles, first, unquoted, origins, &word.size);
            /* A backslash before a newline leaves no word, while '' is an empty one. */
            if ((word.size || bytes[first] != '\\') && !take_word(&command, &word, 0, word.size, masks) &&
                depth < MAX_DEPTH)
                split(&word, depth + 1, masks);
        } else if (at > first) {
            take_word(&command, piece, first, at, masks);
        } else {
            /* The outer command goes on after `$(hostname)`, and after `2>&1`. */
            if (roles[bytes[at]] == STARTS_INNER_COMMAND)
                command.runs_nothing = false;
            else if (roles[bytes[at]] == ENDS_COMMAND && (at == 0 || bytes[at - 1] != '>'))
                command = (struct command_words){0};
            at++;
        }
    }
}

void script_find_passwords(const char *text, size_t size, struct masks *masks) {
    split(&(struct piece){.bytes = text, .size = size}, 0, masks);
}
