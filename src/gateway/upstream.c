#include "gateway/upstream.h"

#include <netdb.h>
#include <sys/param.h>

#include "agentmon/address.h"
#include "base/authorities.h"
#include "base/url.h"
#include "gateway/location.h"
#include "gateway/protocol.h"
#include "gateway/trust.h"
#include "host/network.h"

#define CONNECT_SECONDS 30L
#define SMALLEST_UPLOAD_BUFFER (16L << 10)

/* As in the kernel, whoever controls a name must not be able to point it at this host. libcurl asks nobody about
 * `localhost`. */
const char *upstream_refusal(const char *host, const struct endpoint *address, bool is_simulated) {
    struct endpoint literal;
    bool is_meant = *host == '[' || address_parse(host, &literal) ||
                    (text_equal(host, "localhost") && address_is_loopback(address));

    if (address_needs_literal_rule(address) && !is_meant)
        return ERROR_FORBIDDEN_ADDRESS;
    return is_simulated && address_is_public(address) ? ERROR_SIMULATED : NULL;
}

static bool may_reach(struct upstream *upstream, const char *text) {
    struct endpoint address;
    const char *refusal = address_parse(text, &address)
                              ? upstream_refusal(upstream->host, &address, upstream->is_simulated)
                              : ERROR_FORBIDDEN_ADDRESS;

    /* If another address of the name was tried, a failure is the upstream's. */
    upstream->has_tried |= !refusal;
    upstream->refusal = upstream->has_tried ? NULL : refusal;
    return !refusal;
}

static curl_socket_t open_socket(void *upstream, curlsocktype, struct curl_sockaddr *address) {
    char text[NI_MAXHOST] = "";

    getnameinfo(&address->addr, address->addrlen, text, sizeof(text), NULL, 0, NI_NUMERICHOST);
    return may_reach(upstream, text) ? socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol)
                                     : CURL_SOCKET_BAD;
}

/* A reused connection may have been opened under another policy. */
static int check_connection(void *upstream, char *remote, char *, int, int) {
    return may_reach(upstream, remote) ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static CURLcode set_trust(CURL *transfer, void *tls, void *context) {
    const struct upstream *upstream = context;
    const char *file = upstream->ca_file ?: authorities_of_host();

    if (!file)
        curl_easy_getinfo(transfer, CURLINFO_CAINFO, &file);
    return trust_apply(tls, file) ? CURLE_OK : CURLE_SSL_CACERT_BADFILE;
}

static size_t read_body(char *out, size_t one, size_t room, void *context) {
    struct upstream *upstream = context;
    const struct request *request = upstream->request;
    size_t size = MIN(one * room, request->size - upstream->sent);

    if (size && !request->body.bytes)
        return CURL_READFUNC_ABORT;
    if (size)
        memcpy(out, request->body.bytes + upstream->sent, size);
    upstream->sent += size;
    return size;
}

static int rewind_body(void *context, curl_off_t offset, int origin) {
    struct upstream *upstream = context;

    upstream->sent = 0;
    return offset == 0 && origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

static size_t take_line(char *line, size_t one, size_t size, void *context) {
    struct upstream *upstream = context;
    bool had_head = upstream->reply->has_head;

    reply_add_line(upstream->reply, line, one * size);
    if (upstream->reply->has_head && !had_head) {
        location_rewrite(upstream->reply,
                         &(struct route_address){upstream->request->target.route, upstream->root, upstream->url});
        upstream->progress(upstream->context);
    }
    return upstream->reply->fault ? CURL_WRITEFUNC_ERROR : size;
}

static size_t take_body(char *bytes, size_t one, size_t size, void *context) {
    struct upstream *upstream = context;

    upstream->is_paused = reply_is_full(upstream->reply);
    if (upstream->is_paused)
        return CURL_WRITEFUNC_PAUSE;
    reply_add_body(upstream->reply, bytes, one * size);
    upstream->progress(upstream->context);
    return size;
}

static void end(struct upstream *upstream, const char *fault) {
    upstream_stop(upstream);
    upstream->reply->has_ended = true;
    upstream->reply->fault = upstream->reply->fault ?: fault;
    upstream->progress(upstream->context);
}

void upstream_ended(void *context, CURLcode result) {
    struct upstream *upstream = context;

    end(upstream, result != CURLE_OK          ? curl_easy_strerror(result)
                  : upstream->reply->has_head ? NULL
                                              : "it did not answer");
}

static void add_line(struct upstream *upstream, const char *line) {
    upstream->header_lines = must(curl_slist_append(upstream->header_lines, line));
}

static bool add_credential(struct upstream *upstream, json_object *credential) {
    const char *header = json_text(credential, "header") ?: "", *value = json_text(credential, "value") ?: "";
    cleanup(freep) char *line = format("%s: %s%s", header, json_text(credential, "prefix") ?: "", value);

    headers_remove(&upstream->request->headers, header);
    scrubber_init(&upstream->reply->scrubber, value);
    add_line(upstream, line);
    return is_token(header) && is_header_value(line);
}

/* To libcurl, `Name:` means that it must not add its own, and `Name;` is an empty header. */
static void add_headers(struct upstream *upstream) {
    cleanup(buffer_release) struct buffer head = {0};
    char *rest;

    request_write_head(upstream->request, &head);
    for (char *line = strtok_r(head.bytes, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        char *colon = strchrnul(line, ':');

        if (text_equal(colon, ": "))
            memcpy(colon, ";", sizeof(";"));
        add_line(upstream, line);
    }
    add_line(upstream, "Accept:");
    add_line(upstream, "Expect:");
}

/* HTTP/2 would have libcurl buffer megabytes for each slow reader. */
static bool configure(struct upstream *upstream, bool at_most_once) {
    const struct request *request = upstream->request;
    CURL *transfer = upstream->transfer;

#define SET(option, value) (curl_easy_setopt(transfer, CURLOPT_##option, value) == CURLE_OK)
    return SET(URL, upstream->url) && SET(PATH_AS_IS, 1L) && SET(PROTOCOLS_STR, "http,https") && SET(PROXY, "") &&
           SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) && SET(SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) &&
           SET(CAPATH, NULL) && SET(CAINFO, NULL) && SET(CA_CACHE_TIMEOUT, 0L) && SET(SSL_CTX_FUNCTION, set_trust) &&
           SET(SSL_CTX_DATA, upstream) && SET(NOSIGNAL, 1L) && SET(QUICK_EXIT, 1L) &&
           SET(CONNECTTIMEOUT, CONNECT_SECONDS) && SET(TCP_KEEPALIVE, 1L) && SET(FRESH_CONNECT, (long)at_most_once) &&
           SET(CUSTOMREQUEST, request->method) && SET(HTTPHEADER, upstream->header_lines) &&
           SET(HTTP_CONTENT_DECODING, 0L) && SET(UPLOAD_BUFFERSIZE, SMALLEST_UPLOAD_BUFFER) &&
           (request_has_body(request) ? SET(UPLOAD, 1L) && SET(INFILESIZE_LARGE, (curl_off_t)request->size)
                                      : SET(NOBODY, (long)text_equal(request->method, "HEAD"))) &&
           SET(OPENSOCKETFUNCTION, open_socket) && SET(OPENSOCKETDATA, upstream) &&
           SET(PREREQFUNCTION, check_connection) && SET(PREREQDATA, upstream) && SET(READFUNCTION, read_body) &&
           SET(READDATA, upstream) && SET(SEEKFUNCTION, rewind_body) && SET(SEEKDATA, upstream) &&
           SET(HEADERFUNCTION, take_line) && SET(HEADERDATA, upstream) && SET(WRITEFUNCTION, take_body) &&
           SET(WRITEDATA, upstream) && SET(PRIVATE, upstream);
#undef SET
}

void upstream_start(struct upstream *upstream, json_object *order, bool at_most_once) {
    json_object *credential = json_part(order, "credential");
    cleanup(buffer_release) struct buffer url = {0};

    buffer_add_text(&url, json_text(order, "upstream") ?: "");
    upstream->root = text_copy(url.bytes);
    upstream->host = url_part(url.bytes, CURLUPART_HOST);
    upstream->ca_file = text_copy(json_text(order, "caFile"));
    upstream->is_simulated = json_flag(order, "simulated");
    upstream->transfer = must(curl_easy_init());
    uri_encode(&upstream->request->target, &url);
    upstream->url = take_ptr(url.bytes);
    if (credential && !add_credential(upstream, credential)) {
        end(upstream, "its credential cannot be put in a header");
        return;
    }
    add_headers(upstream);
    if (upstream->host && configure(upstream, at_most_once))
        transport_add(upstream->transport, upstream->transfer);
    else
        end(upstream, "its URL cannot be used");
}

void upstream_resume(struct upstream *upstream) {
    if (!upstream->transfer || !upstream->is_paused || reply_is_full(upstream->reply))
        return;
    upstream->is_paused = false;

    CURLcode result = curl_easy_pause(upstream->transfer, CURLPAUSE_CONT);
    if (result != CURLE_OK)
        upstream_ended(upstream, result);
}

void upstream_stop(struct upstream *upstream) {
    if (!upstream->transfer)
        return;
    transport_remove(upstream->transport, upstream->transfer);
    curl_easy_cleanup(take_ptr(upstream->transfer));
    curl_slist_free_all(take_ptr(upstream->header_lines));
    free(take_ptr(upstream->ca_file));
    free(take_ptr(upstream->root));
    free(take_ptr(upstream->url));
    free(take_ptr(upstream->host));
}
