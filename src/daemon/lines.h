#pragma once

#include "daemon/daemon.h"
#include "record/writer.h"

/* Buffers a line for the record, and gives it to whoever watches. */
void line_add(struct daemon *daemon, struct record *record, uint64_t time, const char *type, const struct fields *line,
              struct topic topic);
