/* The input is a line of an agent's notes. It stays text in the record, and on a report's page. */

#include "inputs.h"
#include "record/claim.h"
#include "report/html.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    cleanup(freep) char *line = must(strndup((const char *)bytes, size)), *page = NULL;
    cleanup(fields_release) struct fields fields = {0};
    struct entry note = {.type = ENTRY_NOTE};

    note.kind = claim_split(line, &note.text);
    assert(claim_kind(note.kind));
    free(claim_problem(note.kind, note.text));
    entry_write(&note, &fields);
    fields_enclose(&fields);

    scoped_entry parsed = entry_of(json_parse_object(fields.text, fields.size));
    assert(parsed.text && text_is(parsed.kind, note.kind) && !parsed.agent && !parsed.by);

    cleanup(freep) char *shown = text_shown(parsed.text, MAX_SHOWN_BYTES);
    FILE *out = must(open_memstream(&page, &size));
    html(out, "%s", shown);
    fclose(out);
    assert(!strpbrk(page, "<>\"'\033"));
    return 0;
}
