/* Any bytes as a segment can be verified and shown, inertly, and the daemon can go on writing behind them. */

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inputs.h"
#include "record/print.h"
#include "record/segments.h"
#include "record/verify.h"
#include "record/writer.h"

/* Verifying waits for a writer to finish a torn line, and here there is none. */
int usleep(useconds_t microseconds) {
    (void)microseconds;
    return 0;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *position) {
    (void)info, (void)type, (void)position;
    return remove(path);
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
    bool gzipped = size > 1 && bytes[0] == 0x1f && bytes[1] == 0x8b;
    cleanup(freep) char *path = format("%s/%s", (char *)must(mkdtemp(directory)), segment_name(1, gzipped).text);
    FILE *file = must(fopen(path, "we"));

    fwrite(bytes, 1, size, file);
    fclose(file);
    require_inert_listing(directory);
    require_chain_to_go_on(directory);
    return nftw(directory, remove_entry, 2, FTW_DEPTH);
}
