#include "gateway/upstream.h"

#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/mman.h>

#include "gateway/stage.h"
#include "host/network.h"

Test(upstream, a_name_opens_no_special_address_and_a_simulation_no_public_one) {
    static const char *const cases[][4] = {
        /* host, address, if real, if simulated */
        {"api.test", "203.0.113.7", "ok", "simulated"},
        {"203.0.113.7", "203.0.113.7", "ok", "simulated"},
        {"api.test", "2001:db8::1", "ok", "simulated"},
        {"api.test", "10.0.0.1", "ok", "ok"},
        {"api.test", "169.254.169.254", "forbidden-address", "forbidden-address"},
        {"api.test", "::ffff:127.0.0.1", "forbidden-address", "forbidden-address"},
        {"api.test", "0.0.0.0", "forbidden-address", "forbidden-address"},
        {"localhost", "169.254.169.254", "forbidden-address", "forbidden-address"},
        {"localhost", "::1", "ok", "ok"},
        {"[::1]", "::1", "ok", "ok"},
        {"127.0.0.1", "127.0.0.1", "ok", "ok"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct endpoint address;

        cr_assert(address_parse(cases[i][1], &address));
        cr_expect_str_eq(upstream_refusal(cases[i][0], &address, false) ?: "ok", cases[i][2], "case %zu", i);
        cr_expect_str_eq(upstream_refusal(cases[i][0], &address, true) ?: "ok", cases[i][3], "case %zu", i);
    }
}

/* A server for `localhost` that signs for itself. Its certificate is written to `fd`. */
static SSL_CTX *new_server(int fd) {
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    X509_NAME *name = X509_get_subject_name(certificate);
    SSL_CTX *server = SSL_CTX_new(TLS_server_method());
    BIO *file = BIO_new_fd(fd, BIO_NOCLOSE);

    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)"localhost", -1, -1, 0);
    X509_set_issuer_name(certificate, name);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, key);
    cr_assert(X509_sign(certificate, key, EVP_sha256()) && PEM_write_bio_X509(file, certificate) &&
              SSL_CTX_use_certificate(server, certificate) && SSL_CTX_use_PrivateKey(server, key));
    BIO_free(file);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return server;
}

static bool request_arrives(SSL_CTX *server, const char *host, int trusted) {
    cleanup(freep) char *trust = trusted < 0 ? text_copy("") : format(",\"caFile\":\"/proc/self/fd/%d\"", trusted);
    cleanup(freep) char *fields = format("\"upstream\":\"https://%s:%d\"%s", host, stage.upstream_port, trust);
    int client = join(1);

    answer(post(client, "/model/x", "", ""), "allow", fields);

    cleanup(closep) int fd = pick_up();
    SSL *session = SSL_new(server);
    char bytes[256];
    SSL_set_fd(session, fd);

    bool arrives = SSL_accept(session) > 0 && SSL_read(session, bytes, sizeof(bytes)) > 0;
    static const char reply[] = "HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n";
    if (arrives)
        SSL_write(session, reply, strlen(reply));
    SSL_free(session);
    assert_has(read_message(client), arrives ? "HTTP/1.1 204" : "peer certificate");
    hear("result");
    return arrives;
}

Test(upstream, tls_is_verified, .init = gateway_stage_open, .fini = gateway_stage_close, .timeout = 120) {
    int own = memfd_create("own", 0), strangers = memfd_create("strangers", 0);
    SSL_CTX *server = new_server(own), *stranger = new_server(strangers);

    cr_expect(!request_arrives(server, "localhost", -1));
    cr_expect(request_arrives(server, "localhost", own));
    cr_expect(!request_arrives(server, "127.0.0.1", own));
    cr_expect(!request_arrives(stranger, "localhost", own));
    cr_expect(request_arrives(stranger, "localhost", strangers));
    cr_expect(!request_arrives(server, "localhost", strangers));
    SSL_CTX_free(server);
    SSL_CTX_free(stranger);
}
