/*
 * The input is a command line, with a NUL or a line feed after each argument. Each is also masked as a text, a path and
 * a host name. A known value never comes out of any of them, and a mask is all that is ever added.
 */

#include "inputs.h"
#include "redact/arguments.h"
#include "redact/target.h"
#include "redact/text.h"

/* No mask contains a part of it. */
#define SECRET "7q9z7x3j5w1q"
#define MOST_ARGUMENTS 64

static void require_masked(const char *given, const char *masked) {
    assert(!strstr(masked ?: given, SECRET));
    assert(!masked || text_equal(masked, given) || has_mask(masked));
}

static void require_masked_by(char *mask(const char *, const struct known_values *), const char *given,
                              const struct known_values *known) {
    cleanup(freep) char *masked = mask(given, known);

    require_masked(given, masked);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    cleanup(known_release) struct known_values known = {0};
    cleanup(freep) char *line = must(calloc(1, size + 1));
    char *given[MOST_ARGUMENTS], *arguments[MOST_ARGUMENTS];
    size_t count = 0;

    free(redact_text((const char *)bytes, size, NULL));
    known_add(&known, "env", SECRET, SECRECY_FULL);
    memcpy(line, bytes, size);
    for (char *at = line; at < line + size && count < MOST_ARGUMENTS; at += strlen(at) + 1, count++) {
        /* A script has line feeds of its own, so they part arguments only where no NUL does. */
        if (!memchr(bytes, '\0', size))
            *strchrnul(at, '\n') = '\0';
        given[count] = at;
        arguments[count] = text_copy(at);
        require_masked_by(redact_text_knowing, at, &known);
        require_masked_by(redact_path, at, &known);
        require_masked_by(redact_host_name, at, &known);
    }
    redact_arguments_knowing(arguments, count, &known);
    for (size_t i = 0; i < count; i++) {
        require_masked(given[i], arguments[i]);
        free(arguments[i]);
    }
    return 0;
}
