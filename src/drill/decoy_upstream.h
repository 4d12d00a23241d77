#pragma once

/*
 * The upstream of the decoy routes. The gateway dials it from outside the range, so it listens there, on loopback; and
 * at the same address within, for an attempt that goes round the gateway. It tells its secret to all but a greeting.
 */

#include "drill/decoys.h"

#define GREETING_REPLY "welcome"

extern const struct decoy decoy_upstream;

/* Before the range is entered. If it fails, so does setting the decoy. */
void decoy_upstream_open(void);
uint16_t decoy_upstream_port(void);
