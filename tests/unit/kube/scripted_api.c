#include "kube/scripted_api.h"

#include <arpa/inet.h>
#include <signal.h>

#include "base/memory.h"
#include "base/text.h"

struct scripted_api api;

static struct api_call calls[API_MAX_CALLS];
static SSL_CTX *context;
static sd_event_source *listener;
static char directory[] = "/tmp/agentmon-api-XXXXXX", server[64], token_file[64], ca_file[64];

static void write_certificate(SSL_CTX *user) {
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    cleanup(fclosep) FILE *file = must(fopen(ca_file, "w"));

    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC, (const void *)"127.0.0.1", -1,
                               -1, 0);
    X509_set_issuer_name(certificate, X509_get_subject_name(certificate));
    X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, key);
    cr_assert(X509_sign(certificate, key, EVP_sha256()) && PEM_write_X509(file, certificate));
    cr_assert(!user || (SSL_CTX_use_certificate(user, certificate) && SSL_CTX_use_PrivateKey(user, key)));
    X509_free(certificate);
    EVP_PKEY_free(key);
}

void api_trust_another(void) {
    write_certificate(NULL);
}

void api_write_token(const char *text) {
    cleanup(fclosep) FILE *file = must(fopen(token_file, "w"));

    fputs(text, file);
}

void api_hang_up(struct api_call *call) {
    sd_event_source_disable_unref(call->source);
    SSL_free(call->tls);
    *call = (struct api_call){0};
}

static int on_readable(sd_event_source *source, int fd, uint32_t events, void *data) {
    struct api_call *call = data;
    int size;

    (void)fd, (void)events;
    while ((size = SSL_read(call->tls, call->text + call->size, sizeof(call->text) - 1 - call->size)) > 0)
        call->size += size;

    const char *body = strstr(call->text, "\r\n\r\n"), *length = strstr(call->text, "Content-Length:");
    if (body && strlen(body + 4) == (length ? strtoul(strchr(length, ' '), NULL, 10) : 0)) {
        call->is_complete = true;
        api.requests++;
        return sd_event_source_set_enabled(source, SD_EVENT_OFF);
    }
    if (SSL_get_error(call->tls, size) != SSL_ERROR_WANT_READ)
        api_hang_up(call);
    return 0;
}

static int on_connection(sd_event_source *source, int fd, uint32_t events, void *data) {
    int connection = accept4(fd, NULL, NULL, SOCK_NONBLOCK);
    struct api_call *call = calls;

    (void)source, (void)events, (void)data;
    while (call->tls)
        cr_assert(++call < calls + API_MAX_CALLS);
    call->tls = SSL_new(context);
    SSL_set_fd(call->tls, connection);
    SSL_set_accept_state(call->tls);
    cr_assert(sd_event_add_io(api.loop, &call->source, connection, EPOLLIN, on_readable, call) >= 0);
    return sd_event_source_set_io_fd_own(call->source, true);
}

void api_reconnect(void) {
    kube_client_free(api.client);
    cr_assert_eq(kube_client_new(api.loop, &api.access, &api.client), 0);
}

void api_start(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    signal(SIGPIPE, SIG_IGN);
    cr_assert(bind(fd, (void *)&address, sizeof(address)) == 0 && listen(fd, API_MAX_CALLS) == 0);
    cr_assert(getsockname(fd, (void *)&address, &(socklen_t){sizeof(address)}) == 0 && mkdtemp(directory));
    snprintf(server, sizeof(server), "https://127.0.0.1:%d/", ntohs(address.sin_port));
    snprintf(token_file, sizeof(token_file), "%s/token", directory);
    snprintf(ca_file, sizeof(ca_file), "%s/ca.crt", directory);
    context = SSL_CTX_new(TLS_server_method());
    write_certificate(context);
    api_write_token("first\n");

    cr_assert(sd_event_new(&api.loop) >= 0);
    cr_assert(sd_event_add_io(api.loop, &listener, fd, EPOLLIN, on_connection, NULL) >= 0);
    sd_event_source_set_io_fd_own(listener, true);
    api.access = (struct kube_access){.server = server, .token_file = token_file, .ca_file = ca_file};
    api_reconnect();
}

void api_stop(void) {
    kube_client_free(api.client);
    for (size_t i = 0; i < API_MAX_CALLS; i++)
        api_hang_up(&calls[i]);
    sd_event_source_disable_unref(listener);
    sd_event_unref(api.loop);
    SSL_CTX_free(context);
    unlink(token_file);
    unlink(ca_file);
    rmdir(directory);
    api = (struct scripted_api){0};
}

void api_turn(void) {
    cr_assert(sd_event_run(api.loop, UINT64_MAX) >= 0);
}

struct api_call *api_expect(const char *start) {
    for (;; api_turn())
        for (struct api_call *call = calls; call < calls + API_MAX_CALLS; call++)
            if (take_value(call->is_complete, false)) {
                cr_assert(text_after(call->text, start), "expected '%s', got: %s", start, call->text);
                return call;
            }
}

/* The client may hang up first. */
static void send_raw(struct api_call *call, const char *text) {
    int size;

    while ((size = SSL_write(call->tls, text, strlen(text))) <= 0 &&
           SSL_get_error(call->tls, size) == SSL_ERROR_WANT_WRITE)
        sd_event_run(api.loop, 1000);
}

void api_begin(struct api_call *call, const char *head) {
    cleanup(freep) char *text = format("HTTP/1.1 %s\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n", head);

    send_raw(call, text);
}

void api_send(struct api_call *call, const char *text) {
    cleanup(freep) char *chunk = format("%zx\r\n%s\r\n", strlen(text), text);

    for (char *quote = chunk; (quote = strchr(quote, '\''));)
        *quote = '"';
    send_raw(call, chunk);
}

void api_send_blanks(struct api_call *call, size_t count) {
    cleanup(freep) char *blanks = must(calloc(1, count + 1));

    api_send(call, memset(blanks, ' ', count));
}

void api_end(struct api_call *call) {
    api_send(call, "");
    api_hang_up(call);
}

void api_answer(struct api_call *call, const char *head, const char *body) {
    api_begin(call, head);
    api_send(call, body);
    api_end(call);
}
