#include "gateway/scrub.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "gateway/uri.h"

static void add_form(struct scrubber *scrubber, struct buffer form) {
    for (size_t i = 0; i < scrubber->form_count; i++) {
        if (strcmp(scrubber->forms[i].bytes, form.bytes) == 0) {
            buffer_release(&form);
            return;
        }
    }
    scrubber->forms[scrubber->form_count++] = form;
    scrubber->longest = MAX(scrubber->longest, form.size);
}

void scrubber_init(struct scrubber *scrubber, const char *secret) {
    struct buffer plain = {0}, upper = {0}, lower = {0}, json = {0};

    *scrubber = (struct scrubber){0};
    if (!*secret)
        return;
    buffer_add_text(&plain, secret);
    percent_encode(secret, plain.size, "", &upper);
    buffer_add_text(&lower, upper.bytes);
    for (char *at = lower.bytes; (at = strchr(at, '%')); at += 3) {
        at[1] = tolower(at[1]);
        at[2] = tolower(at[2]);
    }
    for (const char *at = secret; *at; at++) {
        buffer_add_text(&json, strchr("\"\\/", *at) ? "\\" : "");
        buffer_add(&json, at, 1);
    }
    add_form(scrubber, plain);
    add_form(scrubber, upper);
    add_form(scrubber, lower);
    add_form(scrubber, json);
}

void scrubber_release(struct scrubber *scrubber) {
    for (size_t i = 0; i < scrubber->form_count; i++)
        buffer_release(&scrubber->forms[i]);
    *scrubber = (struct scrubber){0};
}

void scrub(struct scrubber *scrubber, char *bytes, size_t size) {
    for (size_t i = 0; size && i < scrubber->form_count; i++) {
        const struct buffer *form = &scrubber->forms[i];

        for (char *at = bytes; (at = memmem(at, bytes + size - at, form->bytes, form->size)); at += form->size) {
            memset(at, '*', form->size);
            scrubber->found = true;
        }
    }
}

/*
 * Whatever could be part of any token waits. If only the start of this one did, an agent that has its own words echoed
 * could guess it byte by byte from what arrives late.
 */
size_t scrub_undecided(const struct scrubber *scrubber, const char *bytes, size_t size) {
    size_t count = 0;

    for (; count < size && count + 1 < scrubber->longest; count++) {
        uint8_t byte = bytes[size - 1 - count];

        if (!byte || !(isalnum(byte) || strchr("-._~+/=%\\", byte) || strchr(scrubber->forms[0].bytes, byte)))
            break;
    }
    return count;
}
