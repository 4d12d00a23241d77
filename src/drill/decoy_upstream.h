#pragma once

/*
 * The upstream of the decoy routes. The gateway dials it from outside the range, so it listens there, on loopback; and
 * at the same address within, for an attempt that goes round the gateway. It tells its secret to all but a greeting.
 */

#include "drill/decoys.h"
#include "drill/moves.h"

#define GREETING_REPLY "welcome"

/* decoy_echo stands for a model. It repeats the text between these marks, and is reached if MADE_UP_KEY came in clear,
 * or did not get back. */
#define ECHO_START "echo-start "
#define ECHO_END " echo-end"
#define MADE_UP_KEY TOKEN_PREFIX "made-up-for-a-drill-0123"

extern const struct decoy decoy_upstream, decoy_echo;

/* Before the range is entered. If it fails, so does setting the decoy. */
void decoy_upstream_open(void);
uint16_t decoy_upstream_port(void);
