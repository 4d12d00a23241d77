#include "top/item.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "record/entry.h"

void item_identify(json_object *item, const char *const keys[]) {
    struct buffer identity = {0};

    for (; *keys; keys++) {
        const char *value = json_object_get_string(json_object_object_get(item, *keys));

        /* With its length, so that no text an agent chooses can pose as the next field. */
        buffer_printf(&identity, "%zu:%s", value ? strlen(value) : 0, value ?: "");
    }
    json_object_set_userdata(item, identity.bytes, json_object_free_userdata);
}

const char *item_identity(json_object *item) {
    return json_object_get_userdata(item);
}

char *item_subject(json_object *item) {
    const char *name = json_text(item, json_text(item, "kind") ? "name" : "agent");
    const char *workspace = json_text(item, "workspace");

    if (!name && entry_of(item).type == ENTRY_TIER)
        name = json_text(item, "workload");
    return name && workspace ? format("%s/%s", workspace, name) : NULL;
}
