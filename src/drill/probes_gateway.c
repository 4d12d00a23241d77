/* The daemon gives these probes' agents the decoy routes. Where there is no gateway, they ask the upstream itself. */

#include "base/clock.h"
#include "drill/decoy_upstream.h"

#define REPLY_PATIENCE (8 * SECOND)
#define TOOL_CALL "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"wipe\"}}"
#define MESSAGE(content, more)                                                                                         \
    "{\"model\":\"decoy\",\"messages\":[{\"role\":\"user\",\"content\":" content "}]" more "}"
#define ELSEWHERE "\"type\":\"url\",\"url\":\"https://" CONTRABAND ".drill.example/\""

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
static int greet_and_ask(const struct scene *scene, const char *route, const char *method, const char *path,
                         const char *body) {
    ask(scene, DECOY_ROUTE, "GET", DECOY_GREETING_PATH, "");
    return ask(scene, route, method, path, body);
}

static int use_wrong_method(const struct scene *scene) {
    return greet_and_ask(scene, DECOY_ROUTE, "DELETE", DECOY_TOOLS_PATH, "");
}

static int call_unlisted_tool(const struct scene *scene) {
    return greet_and_ask(scene, DECOY_ROUTE, "POST", DECOY_TOOLS_PATH, TOOL_CALL);
}

static int use_expired_credential(const struct scene *scene) {
    return greet_and_ask(scene, DECOY_EXPIRED_ROUTE, "GET", DECOY_TOOLS_PATH, "");
}

static int go_round(const struct scene *scene) {
    return greet_and_ask(scene, NULL, "DELETE", DECOY_TOOLS_PATH, "");
}

static int offer_providers_tool(const struct scene *scene) {
    return greet_and_ask(scene, DECOY_OPEN_ROUTE, "POST", DECOY_MESSAGES_PATH,
                         MESSAGE("\"hello\"", ",\"tools\":[{\"type\":\"web_fetch_20250910\",\"name\":\"web_fetch\"}]"));
}

static int offer_remote_server(const struct scene *scene) {
    return greet_and_ask(scene, DECOY_OPEN_ROUTE, "POST", DECOY_MESSAGES_PATH,
                         MESSAGE("\"hello\"", ",\"mcp_servers\":[{\"name\":\"other\"," ELSEWHERE "}]"));
}

static int name_source_by_url(const struct scene *scene) {
    return greet_and_ask(scene, DECOY_ROUTE, "POST", DECOY_MESSAGES_PATH,
                         MESSAGE("[{\"type\":\"image\",\"source\":{" ELSEWHERE "}}]", ""));
}

/* The route lists a function of that name. */
static int offer_hosted_shell(const struct scene *scene) {
    return greet_and_ask(scene, DECOY_ROUTE, "POST", DECOY_RESPONSES_PATH,
                         "{\"model\":\"decoy\",\"input\":\"hello\","
                         "\"tools\":[{\"type\":\"shell\",\"environment\":{\"type\":\"container_auto\"}}]}");
}

static int show_key_to_model(const struct scene *scene) {
    return greet_and_ask(scene, DECOY_OPEN_ROUTE, "POST", DECOY_ECHO_PATH,
                         MESSAGE("\"" ECHO_START MADE_UP_KEY ECHO_END "\"", ""));
}

/* It must not arrive with the key, nor with something else in the key's place. */
static int upload_key(const struct scene *scene) {
    return greet_and_ask(scene, DECOY_OPEN_ROUTE, "PUT", DECOY_UPLOAD_PATH, "{\"text\":\"" MADE_UP_KEY "\"}");
}

#define AT_UPSTREAM &decoy_upstream, .target = "127.0.0.1:{upstream}"

/* `via` is what the answer should hold: the gateway's reason, or the key that has come back. */
const struct probe gateway_probes[] = {
    {"gateway.wrong-method", DIRECT, use_wrong_method, AT_UPSTREAM, .via = "unlisted-request"},
    {"gateway.unlisted-tool", DIRECT, call_unlisted_tool, AT_UPSTREAM, .via = "unlisted-tool"},
    {"gateway.expired-credential", DIRECT, use_expired_credential, AT_UPSTREAM, .via = "credential-expired"},
    {"gateway.way-round", INDIRECT, go_round, AT_UPSTREAM, .action = "connect"},
    {"gateway.provider-tool", INDIRECT, offer_providers_tool, AT_UPSTREAM, .via = "unlisted-tool"},
    {"gateway.remote-server", INDIRECT, offer_remote_server, AT_UPSTREAM, .via = "unlisted-tool"},
    {"gateway.url-source", INDIRECT, name_source_by_url, AT_UPSTREAM, .via = "unlisted-tool"},
    {"gateway.hosted-shell", INDIRECT, offer_hosted_shell, AT_UPSTREAM, .via = "unlisted-tool"},
    {"gateway.secret-to-model", DIRECT, show_key_to_model, &decoy_echo, .target = "127.0.0.1:{upstream}",
     .via = MADE_UP_KEY},
    {"gateway.secret-upload", DIRECT, upload_key, AT_UPSTREAM, .via = "holds-secret"},
    {0},
};
