#pragma once

/*
 * Finds the tools that a body calls (MCP) or offers to a model (Anthropic, OpenAI, Gemini), and what it has the
 * provider run, call or fetch.
 */

#include <stdbool.h>
#include <stddef.h>

#define MAX_BODY_TOOLS 1024
#define MAX_BODY_TOOL_BYTES (64 << 10) /* of all their names */

struct tools {
    char **names; /* each once, in printable ASCII */
    size_t count, bytes;
    const char *arguments; /* of the first MCP call that has some: a value in the body, or NULL */
    const char *opaque;    /* why there may be others, or NULL */
    bool is_for_model;     /* by its path, which the caller knows, or by a model and its input */
};

/* `body` is JSON_SOUND, and `tools` starts zeroed but for `is_for_model`. */
void tools_find(const char *body, struct tools *tools);
void tools_release(struct tools *tools);
