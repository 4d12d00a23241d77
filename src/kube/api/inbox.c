#include "kube/api/inbox.h"

#include "base/memory.h"

/* The API server takes objects that are nested 10,000 deep. */
#define MAX_DEPTH 10016

/* Not json_parse_object(): one object that it refuses, for its depth or for a huge number, would spoil the list for
 * every namespace. */
json_object *kube_inbox_parse(const char *text, size_t size) {
    cleanup(json_tokener_freep) json_tokener *tokener = must(json_tokener_new_ex(MAX_DEPTH));
    scoped_json *object = size ? json_tokener_parse_ex(tokener, text, size) : NULL;

    return json_object_is_type(object, json_type_object) ? take_ptr(object) : NULL;
}

bool kube_inbox_add(struct line_buffer *inbox, const char *bytes, size_t size) {
    struct buffer *pending = line_buffer_refill(inbox);

    if (pending->size + size > KUBE_MAX_ANSWER_MIB << 20)
        return false;
    buffer_add(pending, bytes, size);
    return true;
}
