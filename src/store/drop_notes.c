#include "store/drop_notes.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "tiers/tier.h"

#define MAX_NOTE_BYTES 256

static char *path_of(uint64_t serial) {
    return format(DROP_NOTES "/%" PRIx64, serial);
}

int drop_note_save(uint64_t serial, union tier_word tier) {
    cleanup(freep) char *path = path_of(serial);
    cleanup(freep) char *text = format("{\"tier\":\"%s\",\"epoch\":%u}\n", tier_name(tier.tier), (unsigned)tier.epoch);

    if (mkdir(DROP_NOTES, 0700) < 0 && errno != EEXIST)
        return -errno;
    return file_replace(path, text, strlen(text)) ?: file_sync_entry(DROP_NOTES);
}

bool drop_note_load(uint64_t serial, union tier_word *ret) {
    cleanup(freep) char *path = path_of(serial), *text = NULL;
    size_t size;
    scoped_json *note =
        file_read(path, MAX_NOTE_BYTES, &text, &size) < 0 || !size ? NULL : json_parse_object(text, size - 1);

    *ret = (union tier_word){.tier = tier_from_name(json_text(note, "tier")), .epoch = json_number(note, "epoch")};
    return ret->tier != TIER_NONE;
}
