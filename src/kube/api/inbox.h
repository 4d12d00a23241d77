#pragma once

/* The bytes of an answer, until they are read as JSON. */

#include "base/json.h"

/* etcd keeps objects of up to 1.5 MiB, which escapes can make six times as long in JSON. */
#define KUBE_MAX_ANSWER_MIB 16

struct kube_inbox {
    char *bytes;
    size_t capacity, size;
    size_t taken, searched; /* up to where lines have been handed out, and looked for */
};

/* False if it would then hold more than the limit. */
bool kube_inbox_add(struct kube_inbox *inbox, const char *bytes, size_t size);
void kube_inbox_clear(struct kube_inbox *inbox);

/* NULL unless it holds an object. */
json_object *kube_inbox_parse(const struct kube_inbox *inbox);

/* False if no whole line is left. The object is NULL if the line is none. */
bool kube_inbox_take_line(struct kube_inbox *inbox, json_object **ret);
