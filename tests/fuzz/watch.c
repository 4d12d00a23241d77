/* A watch stream gives the same events however it is cut into pieces. */

#include <sys/param.h>

#include "inputs.h"
#include "kube/api/inbox.h"

static char *events_of(const char *bytes, size_t size, size_t piece) {
    struct line_buffer inbox = {0};
    char *text = NULL;
    size_t text_size, length;
    FILE *out = must(open_memstream(&text, &text_size));

    for (size_t at = 0; at < size && kube_inbox_add(&inbox, bytes + at, MIN(piece, size - at)); at += piece) {
        for (const char *line; (line = line_buffer_take(&inbox, &length));) {
            scoped_json *event = kube_inbox_parse(line, length);

            fprintf(out, "%s\n", event ? json_line(event) : "unreadable");
        }
    }
    line_buffer_release(&inbox);
    fclose(out);
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    cleanup(freep) char *whole = events_of((const char *)bytes, size, size);
    cleanup(freep) char *cut = events_of((const char *)bytes, size, 1 + size % 13);

    assert(text_equal(whole, cut));
    return 0;
}
