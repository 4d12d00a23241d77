#pragma once

/* What a person says a run is: its model, task, framing or trace. Tags are a JSON object of strings. */

#include "base/json.h"

#define MAX_TAGS 32
#define MAX_TAG_KEY_BYTES 63 /* as for the name of an annotation */
#define MAX_TAGS_BYTES 4096  /* all keys and values; each line about the agent repeats them */
#define TRACE_TAG "trace"

/* Each function that returns a `char *` returns what is wrong, for the caller to free, or NULL. */
char *tag_key_problem(const char *key);
char *tags_add(json_object *tags, const char *key, const char *value);

/* Adds the trace id of a W3C traceparent, unless the tags have one. */
char *tags_add_traceparent(json_object *tags, const char *traceparent);

/* Checks tags from elsewhere, and spells them as the record does. `*ret` is NULL if there are none. */
char *tags_spell(json_object *tags, char **ret);

/* Whether `tags` has all of `wanted`, in which null stands for any value. Either may be NULL. */
bool tags_include(json_object *tags, json_object *wanted);
