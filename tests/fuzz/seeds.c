/* Writes the fuzzers' first inputs into dns/, edns/, hello/ and tls/, below the current directory. */

#include <err.h>
#include <openssl/ssl.h>
#include <stdio.h>

#include "packets/builders.h"

static struct wire wire, part;

static void save(const char *path) {
    FILE *file = fopen(path, "we");

    if (!file || fwrite(wire.bytes, wire.size, 1, file) != 1 || fclose(file) != 0)
        err(1, "%s", path);
    wire.size = 0;
}

int main(void) {
    char long_name[254] = {0};

    for (size_t i = 0; i < sizeof(long_name) - 1; i++)
        long_name[i] = i % 64 == 63 ? '.' : 'a';

    build_query(&wire, "example.com");
    save("dns/query");
    put_dns_header(&wire, (struct dns_header){.flags = ANSWER_FLAGS, .questions = 1, .answers = 1});
    put_question(&wire, long_name, 1);
    put_address(&wire, long_name, "192.0.2.1");
    save("dns/long-names");
    build_chain(&wire, TRUNCATED_FLAGS);
    save("dns/truncated");
    build_chain(&wire, ANSWER_FLAGS);
    part = wire;
    save("dns/chain");
    put_sized(&wire, 2, &part);
    put_sized(&wire, 2, &part);
    save("dns/stream");

    put_openssl_hello(&wire, "example.com", TLS1_3_VERSION);
    save("tls/openssl");
    build_named_hello(&part, long_name, 0);
    put_records(&wire, &part, part.size);
    save("tls/long-name");
    build_named_hello(&part, "Example.com.", 32);
    put_records(&wire, &part, 20);
    save("tls/records");

    put_bytes(&wire, "\x15\3\1\0\2\1\x5a", 7);
    put_records(&wire, &part, 3);
    save("hello/after-a-warning");
    put_records(&wire, &part, part.size);
    save("hello/tls");
    put_edns(&wire, 8);
    save("edns/padding");
    put_record(&wire, "", 41, 1232, 20);
    put_extension(&wire, 10, 8);
    put_extension(&wire, 8, 4);
    save("edns/cookie-and-subnet");
    return 0;
}
