#pragma once

/* A policy file that is being added to. It is held as JSON whose plain values are all text, and written as YAML. */

#include "base/json.h"
#include "schema/document.h"

/* Keeps every key of a valid policy, but not its comments or its approval. */
int draft_parse(const char *text, size_t size, json_object **ret, struct problem *problem);

/* The map or list under `key`, which is made if need be. One bare value becomes a list of one. */
json_object *draft_map(json_object *map, const char *key);
json_object *draft_list(json_object *map, const char *key);

/* Lists are packed into few lines, and empty ones are left out. The caller frees the result. */
char *draft_write(json_object *draft);
