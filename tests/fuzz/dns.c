/* Compares bpf/net/dns_parser.h with glibc's resolver library, and with itself in a stream. */

#include <arpa/inet.h>
#include <resolv.h>

#include "fuzz.h"
#include "packets/builders.h"

static bool is_truncated_answer(const uint8_t *bytes, size_t size) {
    return size >= NS_HFIXEDSZ && (bytes[2] & 0x82) == 0x82;
}

/* Where a name has its pointer or its final zero. */
static size_t tail_of(const uint8_t *name) {
    size_t at = 0;

    while (name[at] && name[at] < NS_CMPRSFLGS)
        at += 1 + name[at];
    return at;
}

/* Stricter than glibc, which follows a pointer anywhere. */
static bool name_is_sound(const uint8_t *message, const uint8_t *name) {
    const uint8_t *label = name + tail_of(name);

    if (label - name >= NS_MAXCDNAME)
        return false;
    return !*label || ((ns_get16(label) & 0x3fff) >= NS_HFIXEDSZ && (ns_get16(label) & 0x3fff) < name - message);
}

static bool list_question(FILE *list, ns_msg *message) {
    uint8_t name[NS_MAXCDNAME];
    ns_rr question;

    if (ns_parserr(message, ns_s_qd, 0, &question) < 0 || question.rr_class != ns_c_in ||
        !name_is_sound(message->_msg, message->_msg + NS_HFIXEDSZ) ||
        ns_name_pton(question.name, name, sizeof(name)) < 0)
        return false;
    fprintf(list, "question %u %u ", ns_msg_id(*message), question.type);
    for (const uint8_t *label = name; *label; label += 1 + *label) {
        if (label != name)
            fputc('.', list);
        for (int i = 1; i <= *label; i++)
            fputc(label_character(label[i]), list);
    }
    fputs(", ", list);
    return true;
}

/* Returns false if the record is an address of the wrong size. */
static bool list_address(FILE *list, const ns_rr *record) {
    char text[INET6_ADDRSTRLEN];
    struct in6_addr address = {.s6_addr = {[10] = 0xff, 0xff}};
    size_t size = record->type == ns_t_a ? NS_INADDRSZ : NS_IN6ADDRSZ;

    if (record->rr_class != ns_c_in || (record->type != ns_t_a && record->type != ns_t_aaaa))
        return true;
    if (record->rdlength != size)
        return false;
    memcpy(address.s6_addr + NS_IN6ADDRSZ - size, record->rdata, size);
    if (IN6_IS_ADDR_V4MAPPED(&address))
        inet_ntop(AF_INET, address.s6_addr + NS_IN6ADDRSZ - NS_INADDRSZ, text, sizeof(text));
    else
        inet_ntop(AF_INET6, &address, text, sizeof(text));
    fprintf(list, "%s %u, ", text, record->ttl);
    return true;
}

/* The parser does not look at where a sound pointer leads, so each is bent to a root name for glibc to follow. */
static bool list_records(FILE *list, uint8_t *bytes, ns_msg *message) {
    uint8_t *owner = bytes + NS_HFIXEDSZ;

    owner += ns_skiprr(owner, message->_eom, ns_s_qd, ns_msg_count(*message, ns_s_qd));
    for (int i = 0; owner < message->_eom; i++) {
        uint8_t *label = owner + tail_of(owner);
        ns_rr record;

        if (!name_is_sound(bytes, owner))
            return false;
        if (i < ns_msg_count(*message, ns_s_an)) {
            if (*label)
                ns_put16(0xc000 | (NS_HFIXEDSZ + tail_of(bytes + NS_HFIXEDSZ)), label);
            if (ns_parserr(message, ns_s_an, i, &record) < 0 || !list_address(list, &record))
                return false;
        }
        owner += ns_skiprr(owner, message->_eom, ns_s_an, 1);
    }
    return true;
}

/* Drops the first record that is not whole and those after it, since glibc reads only whole messages. */
static size_t trim(uint8_t *bytes, size_t size) {
    int step = ns_skiprr(bytes + NS_HFIXEDSZ, bytes + size, ns_s_qd, ns_get16(bytes + 4));
    size_t at = NS_HFIXEDSZ + step;
    bool cut = false;

    if (step < 0)
        return size;
    for (uint8_t *count = bytes + 6; count < bytes + NS_HFIXEDSZ; count += NS_INT16SZ) {
        unsigned whole = 0;

        while (!cut && whole < ns_get16(count)) {
            step = ns_skiprr(bytes + at, bytes + size, ns_s_an, 1);
            cut = step < 0;
            at += cut ? 0 : step;
            whole += !cut;
        }
        ns_put16(whole, count);
    }
    return cut ? at : size;
}

static bool list_message(FILE *list, uint8_t *bytes, size_t size) {
    ns_msg message;

    if (ns_initparse(bytes, size, &message) < 0)
        return false;
    int questions = ns_msg_count(message, ns_s_qd);
    if (questions > 1 || (questions ? !list_question(list, &message) : ns_msg_count(message, ns_s_an)))
        return false;
    return list_records(list, bytes, &message);
}

static void compare_with_glibc(const uint8_t *bytes, size_t size, const char *events) {
    cleanup(freep) uint8_t *copy = memcpy(must(malloc(size)), bytes, size);
    cleanup(freep) char *expected = NULL;
    size_t expected_size, whole_size = is_truncated_answer(bytes, size) ? trim(copy, size) : size;
    bool was_cut = whole_size != size || memcmp(copy, bytes, size) != 0;
    FILE *list = must(open_memstream(&expected, &expected_size));
    bool sound = list_message(list, copy, whole_size);

    fputs(sound ? "end" : "malformed", list);
    fclose(list);
    /* The part that was dropped may itself be malformed. */
    if (!events_end_in(events, "malformed") || (sound && !was_cut))
        require_events(events, expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct wire stream;

    if (size == 0 || size > NS_MAXMSG / 2)
        return 0;
    struct split split = split_for(bytes, size);
    cleanup(freep) char *events = dns_datagram_events(bytes, size);
    compare_with_glibc(bytes, size, events);

    stream.size = 0;
    for (int i = 0; i < 2; i++) {
        put_number(&stream, 2, size);
        put_bytes(&stream, bytes, size);
    }
    cleanup(freep) char *twice = format("%s, %s", events, events);
    cleanup(freep) char *streamed = dns_stream_events(stream.bytes, stream.size, split);
    require_events(streamed, events_end_in(events, "end") ? twice : events);

    cleanup(freep) char *whole = dns_stream_events(bytes, size, UNSPLIT),
                        *parts = dns_stream_events(bytes, size, split);
    require_events(parts, whole);
    return 0;
}
