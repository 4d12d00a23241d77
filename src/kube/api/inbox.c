#include "kube/api/inbox.h"

#include <string.h>

#include "base/memory.h"

/* The API server takes objects that are nested 10,000 deep. */
#define MAX_DEPTH 10016

DEFINE_CLEANUP(json_tokener *, json_tokener_free)

/* Not json_parse_object(): one object that it refuses, for its depth or for a huge number, would spoil the list for
 * every namespace. */
static json_object *parse(const char *text, size_t size) {
    cleanup(json_tokener_freep) json_tokener *tokener = must(json_tokener_new_ex(MAX_DEPTH));
    scoped_json *object = size ? json_tokener_parse_ex(tokener, text, size) : NULL;

    return json_object_is_type(object, json_type_object) ? take_ptr(object) : NULL;
}

bool kube_inbox_add(struct kube_inbox *inbox, const char *bytes, size_t size) {
    if (inbox->taken) {
        inbox->size -= inbox->taken;
        inbox->searched -= inbox->taken;
        memmove(inbox->bytes, inbox->bytes + take_value(inbox->taken, 0), inbox->size);
    }
    if (inbox->size + size > KUBE_MAX_ANSWER_MIB << 20)
        return false;
    if (inbox->size + size >= inbox->capacity) {
        inbox->capacity = 2 * (inbox->size + size) + 1;
        inbox->bytes = must(realloc(inbox->bytes, inbox->capacity));
    }
    memcpy(inbox->bytes + inbox->size, bytes, size);
    inbox->size += size;
    return true;
}

void kube_inbox_clear(struct kube_inbox *inbox) {
    free(inbox->bytes);
    *inbox = (struct kube_inbox){0};
}

json_object *kube_inbox_parse(const struct kube_inbox *inbox) {
    return parse(inbox->bytes, inbox->size);
}

bool kube_inbox_take_line(struct kube_inbox *inbox, json_object **ret) {
    size_t start = inbox->taken, unsearched = inbox->size - inbox->searched;
    const char *end = unsearched ? memchr(inbox->bytes + inbox->searched, '\n', unsearched) : NULL;

    if (!end) {
        inbox->searched = inbox->size;
        return false;
    }
    inbox->taken = inbox->searched = end + 1 - inbox->bytes;
    *ret = parse(inbox->bytes + start, inbox->taken - start);
    return true;
}
