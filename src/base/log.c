#include "base/log.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

static const char *line_end = "\n";

void log_return_carriage(bool is_needed) {
    line_end = is_needed ? "\r\n" : "\n";
}

void log_line(const char *pattern, ...) {
    int saved_errno = errno;
    va_list arguments;

    va_start(arguments, pattern);
    cleanup(freep) char *line = vformat(pattern, arguments);
    va_end(arguments);

    cleanup(freep) char *inert = text_printable(line);
    fprintf(stderr, "%s: %s%s", program_invocation_short_name, inert, line_end);
    errno = saved_errno;
}
