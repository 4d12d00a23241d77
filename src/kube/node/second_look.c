#include "kube/node/second_look.h"

#include "base/memory.h"

static bool shows_no_label(const struct kube_reply *reply) {
    return !reply->problem && kube_metadata(reply->body, "uid") && !kube_label(reply->body, KUBE_LABEL_TIER);
}

static void finish(struct second_look *look, bool is_unlabelled) {
    cleanup(freep) char *uid = take_ptr(look->uid);

    look->request = NULL;
    second_look_release(look);
    look->done(look->context, uid, is_unlabelled);
}

static void on_namespace(void *look, const struct kube_reply *reply) {
    finish(look, shows_no_label(reply));
}

static void on_pod(void *context, const struct kube_reply *reply) {
    struct second_look *look = context;
    cleanup(freep) char *path = kube_path(KUBE_NAMESPACES, NULL, look->namespace);

    if (shows_no_label(reply) && text_equal(kube_metadata(reply->body, "uid"), look->uid))
        look->request = kube_get(look->client, path, on_namespace, look);
    else
        finish(look, false);
}

void second_look_start(struct second_look *look, const struct pod *pod) {
    cleanup(freep) char *path = kube_path(KUBE_PODS, pod->namespace, pod->name);

    look->uid = text_copy(pod->uid);
    look->namespace = text_copy(pod->namespace);
    look->request = kube_get(look->client, path, on_pod, look);
}

void second_look_release(struct second_look *look) {
    look->request = kube_cancel(look->request);
    free(take_ptr(look->uid));
    free(take_ptr(look->namespace));
}
