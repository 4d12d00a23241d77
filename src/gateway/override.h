#pragma once

/* Finds the field `_method`, by which some servers let a POST stand for any method. */

#include <stdbool.h>
#include <stddef.h>

/* A query or a form. */
bool form_overrides_method(const char *text, size_t size);

/* The text is followed by a NUL. */
bool multipart_overrides_method(const char *text, size_t size);

/* For text that scan_check found valid. Only a key of the outermost object counts. */
bool json_overrides_method(const char *text);
