#pragma once

/* Describes a request to the daemon: the fields of a `request` message. `shown` masks what goes on into the record. */

#include "gateway/request.h"
#include "gateway/scan.h"

/* Sets nothing for an empty list. */
void question_set_list(json_object *question, const char *key, char *const *texts, size_t count);

/* For a request that has a body. */
void question_add_tools(const struct request *request, enum json_form form, bool has_model_path,
                        struct redaction *shown, json_object *question);

/* All the rest, with its fault. */
void question_add_request(const struct request *request, struct redaction *shown, json_object *question);
