#pragma once

#include "config/config.h"

/* Prints the settings for a person, one a line, without their secrets. */
void config_describe(FILE *out, const struct config *config);

/* `192.0.2.1`, or with a port `192.0.2.1:80` and `[::1]:80`. The caller frees it. */
char *endpoint_describe(const struct endpoint *endpoint);
