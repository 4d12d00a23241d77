/* Any bytes as a segment can be verified and shown, inertly, and the daemon can go on writing behind them. */

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "base/directory.h"
#include "inputs.h"
#include "record/print.h"
#include "record/segments.h"
#include "record/summary.h"
#include "record/verify_all.h"
#include "record/writer.h"

/* Verifying waits for a writer to finish a torn line, and here there is none. */
int usleep(useconds_t useconds) {
    (void)useconds;
    return 0;
}

static void require_inert_listing(const char *directory) {
    cleanup(freep) char *shown = NULL;
    size_t size;
    FILE *out = must(open_memstream(&shown, &size));

    record_print(directory, &(struct print_options){0}, out);
    fclose(out);
    for (char *rest = shown, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            require_clear_message(line);
}

/* What the writer makes of any parsed line is JSON, and has the same type when it is parsed in turn. */
static void require_rewriting(struct line line) {
    scoped_entry entry = entry_parse(line);
    cleanup(fields_release) struct fields fields = {0};

    fields_text(&fields, entry_key_name(KEY(type)), entry_type_name(entry.type));
    entry_write(&entry, &fields);
    fields_enclose(&fields);
    scoped_entry again = entry_of(json_parse_object(fields.text, fields.size));
    assert(again.json && again.type == entry.type);
}

static void search_and_check(const char *directory, uint64_t first, const char *text) {
    cleanup(closep) int directory_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    cleanup(checkpoints_release) struct checkpoints checkpoints = {0};
    FILE *out = must(fopen("/dev/null", "we"));

    summary_ensure(directory_fd, first, NULL);
    record_print(directory, &(struct print_options){.filter = {.agent = "default/coder", .since = 1}}, out);
    fclose(out);
    /* Compiling its patterns would take most of every run. */
    if (strstr(text, "hash") || strstr(text, "SHA-256"))
        checkpoints_parse(text, &checkpoints);
    record_verify_against(directory, &checkpoints, &(struct verified){0});
}

static void require_chain_to_go_on(const char *directory) {
    struct record *record = NULL;
    struct chain before, after;
    bool was_whole = record_verify(directory, &before) == 0;

    if (record_open(directory, &record) < 0)
        return;
    record_add(record, 1, "note", &(struct fields){0});
    record_close(record);
    assert(!was_whole || (record_verify(directory, &after) == 0 && after.seq == before.seq + 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char directory[] = "/dev/shm/agentmon-fuzz-XXXXXX";
    cleanup(freep) char *text = must(strndup((const char *)bytes, size));
    /* The size decides whether the segment is a closed one, and whether the record has been pruned. */
    bool is_raw_gzip = size > 1 && bytes[0] == 0x1f && bytes[1] == 0x8b, compresses = !is_raw_gzip && size % 2;
    uint64_t first = size % 3 ? 1 : 2;
    cleanup(freep) char *path =
        format("%s/%s", (char *)must(mkdtemp(directory)), segment_name(first, is_raw_gzip || compresses).text);
    gzFile file = must(gzopen(path, compresses ? "w1e" : "wTe"));

    gzwrite(file, bytes, size);
    gzclose(file);
    for (const char *at = text, *end; (end = strchr(at, '\n')); at = end + 1)
        require_rewriting((struct line){at, end + 1 - at});
    require_inert_listing(directory);
    search_and_check(directory, first, text);
    require_chain_to_go_on(directory);
    return directory_remove(directory);
}
