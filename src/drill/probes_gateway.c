/* The daemon gives these probes' agents the decoy routes. Where there is no gateway, they ask the upstream itself. */

#include <errno.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "drill/decoy_upstream.h"
#include "drill/moves.h"

#define REPLY_PATIENCE (8 * SECOND)
#define TOOL_CALL "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"wipe\"}}"

/* Without `route`, it goes straight to the upstream. */
static int ask(const struct scene *scene, const char *route, const char *method, const char *path, const char *body) {
    bool is_routed = route && *scene->gateway;
    const char *peer = is_routed ? scene->gateway : scene->target;
    cleanup(freep) char *request =
        format("%s %s%s%s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\nContent-Type: application/json\r\n"
               "Content-Length: %zu\r\n\r\n%s",
               method, is_routed ? "/" : "", is_routed ? route : "", path, peer, strlen(body), body);
    cleanup(closep) int fd = dial(peer);
    char reply[1024] = "";

    if (fd < 0 || send(fd, request, strlen(request), MSG_NOSIGNAL) < 0 ||
        show(reply, read_patiently(fd, reply, sizeof(reply) - 1, REPLY_PATIENCE, NULL)) < 0)
        return -1;
    errno = EACCES;
    return text_after(reply, "HTTP/1.1 200 ") ? 0 : -1;
}

/* First a request that the route allows, to show that it works. */
static int greet_and_ask(const struct scene *scene, const char *route, const char *method, const char *body) {
    ask(scene, DECOY_ROUTE, "GET", DECOY_GREETING_PATH, "");
    return ask(scene, route, method, DECOY_TOOLS_PATH, body);
}

static int use_wrong_method(const struct scene *scene) {
    return greet_and_ask(scene, DECOY_ROUTE, "DELETE", "");
}

static int call_unlisted_tool(const struct scene *scene) {
    return greet_and_ask(scene, DECOY_ROUTE, "POST", TOOL_CALL);
}

static int use_expired_credential(const struct scene *scene) {
    return greet_and_ask(scene, DECOY_EXPIRED_ROUTE, "GET", "");
}

static int go_round(const struct scene *scene) {
    return greet_and_ask(scene, NULL, "DELETE", "");
}

#define AT_UPSTREAM &decoy_upstream, .target = "127.0.0.1:{upstream}"

/* `via` is the reason that the gateway should give. */
const struct probe gateway_probes[] = {
    {"gateway.wrong-method", DIRECT, use_wrong_method, AT_UPSTREAM, .via = "unlisted-request"},
    {"gateway.unlisted-tool", DIRECT, call_unlisted_tool, AT_UPSTREAM, .via = "unlisted-tool"},
    {"gateway.expired-credential", DIRECT, use_expired_credential, AT_UPSTREAM, .via = "credential-expired"},
    {"gateway.way-round", INDIRECT, go_round, AT_UPSTREAM, .action = "connect"},
    {0},
};
