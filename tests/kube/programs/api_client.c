/* agentmon's API client by itself, for trying it on a real API server.
 *
 *   api_client SERVER TOKEN_FILE CA_FILE get|create|update|patch|delete PATH [JSON]   prints the status and the body
 *   api_client SERVER TOKEN_FILE CA_FILE watch NAMESPACE LABELS                       prints what befalls Services */

#include "base/text.h"
#include "kube/api/watch.h"

static void on_reply(void *loop, const struct kube_reply *reply) {
    printf("%d %s\n", reply->status, reply->problem ?: json_line(reply->body));
    sd_event_exit(loop, 0);
}

static void on_changed(void *context, json_object *object) {
    (void)context;
    printf("changed %s\n", kube_metadata(object, "name"));
}

static void on_deleted(void *context, json_object *object) {
    (void)context;
    printf("deleted %s\n", kube_metadata(object, "name"));
}

static void on_listed(void *context) {
    (void)context;
    puts("listed");
}

static struct kube_request *kube_update(struct kube_client *client, const char *path, json_object *object,
                                        kube_reply_fn *done, void *context) {
    return kube_write(client, "PUT", path, object, done, context);
}

static bool ask(struct kube_client *client, sd_event *loop, const char *verb, const char *path, const char *text) {
    static const struct {
        const char *verb;
        __typeof__(kube_create) *send;
    } writes[] = {{"create", kube_create}, {"update", kube_update}, {"patch", kube_patch}, {"delete", kube_delete}};
    scoped_json *body = text ? json_parse_object(text, strlen(text)) : NULL;

    for (size_t i = 0; i < COUNT_OF(writes); i++)
        if (text_equal(verb, writes[i].verb))
            return writes[i].send(client, path, body, on_reply, loop);
    return text_equal(verb, "get") && kube_get(client, path, on_reply, loop);
}

int main(int count, char **words) {
    cleanup(sd_event_unrefp) sd_event *loop = NULL;
    cleanup(kube_client_freep) struct kube_client *client = NULL;

    if (count < 6 || sd_event_new(&loop) < 0)
        return 2;
    struct kube_access access = {.server = words[1], .token_file = words[2], .ca_file = words[3]};
    if (kube_client_new(loop, &access, &client) < 0)
        return 2;
    setlinebuf(stdout);
    if (text_equal(words[4], "watch"))
        kube_watch_new(client, &(struct kube_selection){KUBE_SERVICES, words[5], words[6], NULL},
                       (struct kube_observer){on_changed, on_deleted, on_listed, NULL});
    else if (!ask(client, loop, words[4], words[5], words[6]))
        return 2;
    return sd_event_loop(loop) != 0;
}
