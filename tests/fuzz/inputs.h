#pragma once

#include <assert.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* A message about bad input must say something, and be safe on a terminal. */
static inline void require_clear_message(const char *message) {
    cleanup(freep) char *printable = text_printable(message);

    assert(*message && text_equal(message, printable));
}
