#include "policy/chance.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define SEPARATORS "/.-_"
#define SHORTEST_NUMBER 3
#define SHORTEST_RANDOM 6 /* as in mkstemp */
#define SHORTEST_STEM 2

/* Numbers and hashes in these are versions, which stay. */
static const char *const installed[] = {"/usr/",  "/lib",  "/opt/", "/etc/",     "/nix/",
                                        "/snap/", "/sys/", "/dev/", "/run/user/"};

/* A name has its digits in one place, and no two capitals in a row. Chance mixes them. */
static bool looks_random(const char *word, size_t length) {
    size_t to_digits = 0, to_capitals = 0;
    bool has_twin_capitals = false, has_small = false;

    for (size_t i = 0; i < length; i++) {
        unsigned char now = word[i], before = word[i ? i - 1 : 0];

        if (!isalnum(now))
            return false;
        to_digits += !isdigit(now) != !isdigit(before);
        to_capitals += isupper(now) && !isupper(before);
        has_twin_capitals |= i > 0 && isupper(now) && isupper(before);
        has_small |= islower(now) != 0;
    }
    return length >= SHORTEST_RANDOM &&
           (to_digits >= 3 || (to_digits && to_capitals) || (has_small && has_twin_capitals && to_capitals));
}

/* Where the part of the word that is due to chance begins, or `length`. */
static size_t start_of_chance(const char *word, size_t length, bool is_temporary) {
    size_t digits = 0;

    while (digits < length && isdigit((unsigned char)word[length - 1 - digits]))
        digits++;
    if (text_after(word, "tmp") && length >= strlen("tmp") + SHORTEST_RANDOM)
        return strlen("tmp");
    if (looks_random(word, length) || (is_temporary && length >= SHORTEST_RANDOM))
        return 0;
    return digits >= SHORTEST_NUMBER ? length - digits : length;
}

static void put_component(FILE *out, const char *name, size_t length, bool is_in_proc) {
    if (is_in_proc && length > 0 && strspn(name, DIGITS) >= length) {
        fputc('*', out);
        return;
    }
    for (size_t at = 0, word; at < length; at += word + 1) {
        /* Python's temporary names have underscores in them. */
        word = strcspn(name + at,
                       text_after(name + at, "tmp") && isalnum((unsigned char)name[at + 3]) ? "/." : SEPARATORS);
        bool follows_tmp = at >= strlen("tmp.") && text_after(name + at - strlen("tmp."), "tmp");
        size_t kept = start_of_chance(name + at, word, follows_tmp);

        /* Something must be left of the name, or the entry would be for its whole directory. */
        if (at + kept < SHORTEST_STEM)
            kept = word;
        fprintf(out, "%.*s%s%.*s", (int)kept, name + at, kept < word ? "*" : "", at + word < length, name + at + word);
    }
}

char *pattern_past_chance(const char *written) {
    const char *path = text_after(written, "unix:") ?: written;
    char *pattern = NULL;

    for (size_t i = 0; i < COUNT_OF(installed); i++)
        if (text_after(path, installed[i]) && !text_after(path, "/dev/shm/"))
            return text_copy(written);
    FILE *out = must(open_memstream(&pattern, &(size_t){0}));
    for (const char *name = written, *end = name; *end; name = end + 1) {
        end = strchrnul(name, '/');
        put_component(out, name, end - name, text_after(path, "/proc/"));
        if (*end)
            fputc('/', out);
    }
    fclose(out);
    return must(pattern);
}
