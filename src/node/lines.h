#pragma once

#include "control/server.h"
#include "node/node.h"
#include "record/writer.h"

/* Buffers a line for the record, and gives it to whoever watches. */
void line_add(struct node *node, struct record *record, uint64_t time, const char *type, const struct fields *line,
              struct topic topic);

#define MAX_RESERVE_BYTES (64 << 20)

/* For each line. While the record runs on its reserve, an agent that takes more than its share is stopped. */
void reserve_charge(struct node *node, const struct record *record, uint64_t serial, size_t field_bytes);
