#pragma once

/* Redacts each part of a request in place, reading and keeping the encoding that the part has. */

#include "gateway/buffer.h"
#include "redact/pattern.h"

/* Each tells whether it changed anything. */
bool mask_plain(struct redaction *redaction, struct buffer *text);

/* A query or a form. */
bool mask_form(struct redaction *redaction, struct buffer *text);

/* The text is valid JSON, and stays so. Only strings and numbers that hold a secret are written anew. */
bool mask_json(struct redaction *redaction, struct buffer *text);
