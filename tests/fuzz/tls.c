/* Compares bpf/net/tls_parser.h with a plain parser that has the whole input before it, and with itself in segments. */

#include "fuzz.h"
#include "packets/builders.h"

/* Once `broken`, every part that is taken is empty. */
struct span {
    const uint8_t *bytes;
    size_t size;
    bool *broken;
};

static struct span take(struct span *span, size_t size) {
    *span->broken |= size > span->size;
    struct span part = {span->bytes, *span->broken ? 0 : size, span->broken};

    span->bytes += part.size;
    span->size -= part.size;
    return part;
}

static size_t take_number(struct span *span, int width) {
    struct span digits = take(span, width);
    size_t number = 0;

    for (size_t i = 0; i < digits.size; i++)
        number = number << 8 | digits.bytes[i];
    return number;
}

static struct span take_vector(struct span *span, int width) {
    return take(span, take_number(span, width));
}

/* Joins records until they hold a handshake message, which must end where a record does. */
static bool join_records(struct span input, struct wire *hello) {
    for (hello->size = 0;;) {
        bool is_handshake = take_number(&input, 1) == 22 && take_number(&input, 2) >> 8 == 3;
        struct span record = take_vector(&input, 2);

        if (!is_handshake || record.size == 0 || record.size > 16384)
            return false;
        put_bytes(hello, record.bytes, record.size);
        if (hello->size < 4)
            continue;
        size_t size = 4 + take_number(&(struct span){hello->bytes + 1, 3, input.broken}, 3);
        if (hello->size >= size)
            return hello->size == size;
    }
}

/* Returns the one name of a sound hello, and otherwise an empty one. */
static struct span find_name(struct span message) {
    struct span name = {0};
    int count = 0;

    *message.broken |= take_number(&message, 1) != 1;
    struct span hello = take_vector(&message, 3);
    take(&hello, 2 + 32);
    take_vector(&hello, 1);
    take_vector(&hello, 2);
    take_vector(&hello, 1);
    for (struct span extensions = take_vector(&hello, 2); extensions.size && !*message.broken;) {
        size_t type = take_number(&extensions, 2);
        struct span extension = take_vector(&extensions, 2);

        if (type != 0)
            continue;
        struct span names = take_vector(&extension, 2);
        size_t name_type = take_number(&names, 1);
        name = take_vector(&names, 2);
        *message.broken |= name_type != 0 || names.size || extension.size;
        count++;
    }
    return count == 1 && !hello.size && !*message.broken ? name : (struct span){0};
}

/* Null unless the input begins with a sound hello. */
static char *expected_events(const uint8_t *bytes, size_t size) {
    static struct wire hello;
    bool broken = false;

    if (!join_records((struct span){bytes, size, &broken}, &hello))
        return NULL;
    struct span name = find_name((struct span){hello.bytes, hello.size, &broken});
    if (!name.size)
        return NULL;
    cleanup(freep) char *text = must(calloc(name.size + 1, 1));
    for (size_t i = 0; i < name.size; i++)
        text[i] = name.bytes[i] == '.' && i && text[i - 1] != '.' ? '.' : label_character(name.bytes[i]);
    size_t length = name.size - (text[name.size - 1] == '.');
    return length <= 253 ? format("name %.*s, end", (int)length, text) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size > UINT16_MAX)
        return 0;
    cleanup(freep) char *whole = tls_events(bytes, size, UNSPLIT);
    cleanup(freep) char *parts = tls_events(bytes, size, split_for(bytes, size));
    cleanup(freep) char *expected = expected_events(bytes, size);

    require_events(parts, whole);
    if (expected || events_end_in(whole, "end"))
        require_events(whole, expected ? expected : "no sound hello");
    return 0;
}
