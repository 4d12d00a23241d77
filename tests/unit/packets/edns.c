#include <arpa/nameser.h>

#include "packets/support.h"

static struct wire options, record;

static bool passes(void) {
    record.size = 0;
    put_record(&record, "", ns_t_opt, 1232, options.size);
    memset(record.bytes + 5, 0, 4); /* in place of a TTL */
    put_bytes(&record, options.bytes, options.size);
    return edns_passes(record.bytes, record.size);
}

static bool option_passes(int code, const char *data, size_t size) {
    options.size = 0;
    put_number(&options, 2, code);
    put_number(&options, 2, size);
    put_bytes(&options, data, size);
    return passes();
}

Test(edns_parser, a_record_without_options_passes_and_so_does_none) {
    cr_expect(passes());
    cr_expect(edns_passes(record.bytes, 0));
    while (--record.size)
        cr_expect_not(edns_passes(record.bytes, record.size), "%zu bytes", record.size);
}

Test(edns_parser, only_the_answers_size_and_two_flags_are_the_clients_choice) {
    cr_assert(passes());
    for (size_t at = 0; at < record.size; at++) {
        for (int bit = 0; bit < 8; bit++) {
            record.bytes[at] ^= 1 << bit;
            cr_expect_eq(edns_passes(record.bytes, record.size), at == 3 || at == 4 || (at == 7 && bit >= 6),
                         "byte %zu, bit %d", at, bit);
            record.bytes[at] ^= 1 << bit;
        }
    }
}

Test(edns_parser, the_records_name_carries_nothing) {
    put_record(&record, "secret", ns_t_opt, 1232, 0);
    memset(record.bytes + record.size - 6, 0, 4);
    cr_expect_not(edns_passes(record.bytes, record.size));
}

Test(edns_parser, no_option_but_a_cookie_carries_data) {
    for (int code = 0; code <= UINT16_MAX; code++) {
        cr_assert_eq(option_passes(code, "", 0), code == 3 || code == 9 || code == 11 || code == 12, "%d", code);
        if (option_passes(code, "a secret", 8) != (code == 10))
            cr_assert_fail("%d", code);
    }
}

Test(edns_parser, a_cookie_is_the_clients_alone_or_has_the_servers_too) {
    cleanup(freep) char *data = name_of_length(64);

    for (size_t size = 0; size <= 64; size++)
        cr_expect_eq(option_passes(10, data, size), size == 8 || (size >= 16 && size <= 40), "%zu", size);
}

Test(edns_parser, padding_is_zeros) {
    cr_expect(option_passes(12, "\0\0\0", 3));
    cr_expect_not(option_passes(12, "\0\0\1", 3));
    cr_expect_not(option_passes(12, "\1\0\0", 3));
}

Test(edns_parser, a_client_subnet_may_only_ask_that_none_be_sent) {
    cr_expect(option_passes(8, "\0\1\0\0", 4));
    cr_expect(option_passes(8, "\0\2\0\0", 4));
    cr_expect_not(option_passes(8, "\0\3\0\0", 4));
    cr_expect_not(option_passes(8, "\0\1\0\1", 4));
    cr_expect_not(option_passes(8, "\0\1\30\0\1\2\3", 7));
}

Test(edns_parser, each_option_comes_once_and_whole) {
    put_extension(&options, 10, 8);
    put_extension(&options, 3, 0);
    put_extension(&options, 12, 5);
    cr_expect(passes());
    put_extension(&options, 10, 8);
    cr_expect_not(passes());
    for (options.size = 1; options.size < 12; options.size++)
        cr_expect_not(passes(), "%zu bytes", options.size);
}
