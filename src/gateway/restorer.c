#include "gateway/restorer.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "gateway/deltas.h"
#include "gateway/scan.h"

/* Told by the first byte, since servers are careless with Content-Type. */
enum framing {
    FRAMING_UNKNOWN,
    FRAMING_LINES,
    FRAMING_JSON,
};

struct restorer {
    struct splicer splicer;
    enum framing framing;
    struct buffer unit; /* the line or the JSON value that is not yet whole */
    size_t depth;
    bool in_string, in_escape;
    size_t *held_bytes, held;
};

struct restorer *restorer_new(const struct vault *vault, size_t *held_bytes) {
    struct restorer *restorer = allocate(struct restorer);

    restorer->splicer.vault = vault;
    restorer->held_bytes = held_bytes;
    return restorer;
}

void restorer_free(struct restorer *restorer) {
    if (!restorer)
        return;
    *restorer->held_bytes -= restorer->held;
    splicer_release(&restorer->splicer);
    buffer_release(&restorer->unit);
    free(restorer);
}

static void count_held(struct restorer *restorer) {
    *restorer->held_bytes -= restorer->held;
    restorer->held = restorer->unit.size + restorer->splicer.out.size;
    *restorer->held_bytes += restorer->held;
}

static void take_unit(struct restorer *restorer) {
    cleanup(buffer_release) struct buffer unit = take_value(restorer->unit, (struct buffer){0});
    struct splicer *splicer = &restorer->splicer;

    if (unit.size == 0)
        return;

    const char *end = unit.bytes + unit.size, *data = text_after(unit.bytes, "data:") ?: unit.bytes;
    splicer_copy(splicer, unit.bytes, data);
    if (text_after(data + (*data == ' '), "[DONE]"))
        splicer_end_all(splicer);
    if (scan_check(data, end - data) < JSON_REPEATED_KEY)
        splicer_add_text(splicer, data, end);
    else
        deltas_add(splicer, data, end - data);
}

/* Outside an object, each byte is a unit: the brackets and commas of an array, and white space. */
static bool ends_json_unit(struct restorer *restorer, char byte) {
    if (restorer->in_string) {
        restorer->in_string = restorer->in_escape || byte != '"';
        restorer->in_escape = !restorer->in_escape && byte == '\\';
    } else {
        restorer->in_string = byte == '"';
        restorer->depth += (byte == '{') - (byte == '}' && restorer->depth);
    }
    return !restorer->in_string && restorer->depth == 0;
}

static bool ends_unit(struct restorer *restorer, char byte) {
    if (restorer->framing == FRAMING_UNKNOWN && !strchr(" \t\r\n", byte))
        restorer->framing = byte == '{' || byte == '[' ? FRAMING_JSON : FRAMING_LINES;
    return restorer->framing == FRAMING_JSON ? ends_json_unit(restorer, byte) : byte == '\n' || byte == '\r';
}

const char *restorer_add(struct restorer *restorer, const char *bytes, size_t size) {
    struct splicer *splicer = &restorer->splicer;
    size_t start = 0;

    for (size_t at = 0; at < size && !splicer->fault; at++) {
        if (ends_unit(restorer, bytes[at])) {
            buffer_add(&restorer->unit, bytes + start, at + 1 - start);
            start = at + 1;
            take_unit(restorer);
        }
    }
    if (!splicer->fault && start < size)
        buffer_add(&restorer->unit, bytes + start, size - start);
    count_held(restorer);
    if (*restorer->held_bytes > MAX_HELD_BYTES)
        splicer->fault = TOO_MUCH_HELD;
    return splicer->fault;
}

const char *restorer_end(struct restorer *restorer) {
    take_unit(restorer);
    splicer_end_all(&restorer->splicer);
    return restorer->splicer.fault;
}

size_t restorer_read(struct restorer *restorer, char *out, size_t room) {
    size_t size = splicer_read(&restorer->splicer, out, room);

    count_held(restorer);
    return size;
}
