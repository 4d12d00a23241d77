/* Compares bpf/net/edns_parser.h with a plain parser that has the whole record before it. */

#include <arpa/nameser.h>

#include "fuzz.h"

#define HEADER_BYTES 11

static bool is_zero(const uint8_t *bytes, size_t size) {
    while (size && !bytes[size - 1])
        size--;
    return !size;
}

static bool option_is_known(unsigned code, const uint8_t *data, size_t size) {
    if (code == 8)
        return size == 4 && ns_get16(data) <= 2 && is_zero(data + 2, 2);
    if (code == 10)
        return size == 8 || (size >= 16 && size <= 40);
    return code == 12 ? is_zero(data, size) : (code == 3 || code == 9 || code == 11) && size == 0;
}

static bool record_is_plain(const uint8_t *bytes, size_t size) {
    bool seen[16] = {false};

    if (size < HEADER_BYTES || bytes[0] || ns_get16(bytes + 1) != ns_t_opt || (ns_get32(bytes + 5) & ~0xc000UL) ||
        ns_get16(bytes + 9) != size - HEADER_BYTES)
        return false;
    for (size_t at = HEADER_BYTES; at < size;) {
        if (size - at < 4)
            return false;
        unsigned code = ns_get16(bytes + at), length = ns_get16(bytes + at + 2);

        at += 4 + length;
        if (at > size || !option_is_known(code, bytes + at - length, length) || seen[code])
            return false;
        seen[code] = true;
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    assert(edns_passes(bytes, size) == (!size || record_is_plain(bytes, size)));
    return 0;
}
