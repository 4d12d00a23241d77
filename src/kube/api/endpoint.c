#include "kube/api/endpoint.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"

#define MAX_TOKEN_SIZE 65536
#define CONNECT_SECONDS 10L
#define KEEPALIVE_SECONDS 10L
#define DEAD_PEER_MILLISECONDS 30000
#define CA_CACHE_SECONDS 60L

/* -EINVAL unless it is one word, since it goes into a header. */
static int read_token(const char *path, char **ret) {
    cleanup(freep) char *text = NULL;
    size_t size, start = 0;
    int r = file_read(path, MAX_TOKEN_SIZE, &text, &size);

    if (r < 0)
        return r;
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    while (start < size && isspace((unsigned char)text[start]))
        start++;
    for (size_t i = start; i < size; i++)
        if (!isgraph((unsigned char)text[i]))
            return -EINVAL;
    if (start == size)
        return -EINVAL;
    *ret = must(strndup(text + start, size - start));
    return 0;
}

int kube_endpoint_init(const struct kube_access *access, struct kube_endpoint *ret) {
    size_t length = strlen(access->server);
    char *token;

    if (strncasecmp(access->server, "https://", strlen("https://")) != 0)
        return log_error(-EINVAL, "the Kubernetes API server '%s' must begin with https://", access->server);
    if (faccessat(AT_FDCWD, access->ca_file, R_OK, AT_EACCESS) < 0) {
        int error = errno;

        return log_error(-error, "cannot read the cluster's CA %s: %s", access->ca_file, strerror(error));
    }
    int r = read_token(access->token_file, &token);
    if (r < 0)
        return log_error(r, "cannot read the Kubernetes token %s: %s", access->token_file,
                         r == -EINVAL ? "it must hold one word of ASCII" : strerror(-r));
    *ret = (struct kube_endpoint){
        .server = must(strndup(access->server, length - (access->server[length - 1] == '/'))),
        .token_file = text_copy(access->token_file),
        .ca_file = text_copy(access->ca_file),
        .token = token,
    };
    return 0;
}

void kube_endpoint_release(struct kube_endpoint *endpoint) {
    free(endpoint->server);
    free(endpoint->token_file);
    free(endpoint->ca_file);
    free(endpoint->token);
}

const char *kube_endpoint_token(struct kube_endpoint *endpoint) {
    char *token;

    if (read_token(endpoint->token_file, &token) == 0) {
        free(take_value(endpoint->token, token));
    }
    return endpoint->token;
}

/* A peer that vanishes without a reset is otherwise waited for much longer, even with keepalive probes. */
static int prepare_socket(void *, curl_socket_t fd, curlsocktype) {
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){DEAD_PEER_MILLISECONDS}, sizeof(int));
    return CURL_SOCKOPT_OK;
}

CURL *kube_endpoint_transfer(const struct kube_endpoint *endpoint, const char *path) {
    cleanup(freep) char *url = format("%s%s", endpoint->server, path);
    CURL *transfer = must(curl_easy_init());

    curl_easy_setopt(transfer, CURLOPT_URL, url);
    curl_easy_setopt(transfer, CURLOPT_PATH_AS_IS, 1L);
    /* A proxy in the environment is there for webhooks. */
    curl_easy_setopt(transfer, CURLOPT_PROXY, "");
    curl_easy_setopt(transfer, CURLOPT_CAINFO, endpoint->ca_file);
    curl_easy_setopt(transfer, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(transfer, CURLOPT_CA_CACHE_TIMEOUT, CA_CACHE_SECONDS);
    curl_easy_setopt(transfer, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(transfer, CURLOPT_USERAGENT, "agentmon/" AGENTMON_VERSION);
    /* Each watch has a connection to itself, so one that hangs takes no other with it. */
    curl_easy_setopt(transfer, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(transfer, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(transfer, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(transfer, CURLOPT_TCP_KEEPIDLE, KEEPALIVE_SECONDS);
    curl_easy_setopt(transfer, CURLOPT_TCP_KEEPINTVL, KEEPALIVE_SECONDS);
    curl_easy_setopt(transfer, CURLOPT_SOCKOPTFUNCTION, prepare_socket);
    return transfer;
}
