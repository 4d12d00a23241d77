#pragma once

/* The bytes of an answer, until they are read as JSON. */

#include "base/buffer.h"
#include "base/json.h"

/* etcd keeps objects of up to 1.5 MiB, which escapes can make six times as long in JSON. */
#define KUBE_MAX_ANSWER_MIB 16

/* Returns false, and adds nothing, if the inbox would then hold more than the limit. */
bool kube_inbox_add(struct line_buffer *inbox, const char *bytes, size_t size);

/* Returns a new object from a whole answer or one line of it, or NULL if that is no object. */
json_object *kube_inbox_parse(const char *text, size_t size);
