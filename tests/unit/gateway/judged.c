#include "gateway/judged.h"

#define PLAIN_ROUTE                                                                                                    \
    { .name = "m", .upstream = "https://api.test", .secrets = SECRETS_SWAP, .max_body = 4 << 20 }

struct judged_sender sender = {.route = PLAIN_ROUTE};

void use_pattern(const char *source) {
    static struct redact_pattern *own;
    cleanup(freep) char *error = NULL;

    if (own)
        redact_pattern_free(own);
    own = source ? redact_pattern_new("own", source, &error) : NULL;
    sender.route.patterns = &own;
    sender.route.pattern_count = source != NULL;
}

void judged_reset(void) {
    use_pattern(NULL);
    known_secrets_release(&sender.known);
    sender.route = (struct route_terms)PLAIN_ROUTE;
}

char *requote(const char *text) {
    char *copy = text_copy(text);

    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

struct judged judge(const char *target, const char *type, const char *body) {
    struct judged judged = {.request = allocate(struct request), .question = json_object_new_object()};
    cleanup(freep) char *text = requote(body);

    headers_add(&judged.request->headers, "Content-Type", type);
    request_begin(judged.request, "POST", target);
    buffer_add_text(&judged.request->body, text);
    request_finish(judged.request, &sender.route, &sender.known, judged.question);
    return judged;
}

struct judged ask_model(const char *messages) {
    cleanup(freep) char *body = format("{'model':'m','messages':%s}", messages);

    return judge(MESSAGES, JSON, body);
}

void judged_release(struct judged *judged) {
    request_release(judged->request);
    free(judged->request);
    json_object_put(judged->question);
}

char *placeholder_of(const char *secret) {
    cleanup(freep) char *quoted = format("'%s'", secret);
    cleanup(judged_release) struct judged judged = ask_model(quoted);

    return must(strndup(must(strstr(judged.request->body.bytes, PLACEHOLDER_START)), PLACEHOLDER_BYTES));
}

const char *list(const struct judged *judged, const char *key) {
    json_object *found = json_field(judged->question, key, json_type_array);

    return found ? json_line(found) : "[]";
}
