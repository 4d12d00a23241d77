/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* After an upgrade that changed a map: brings over what the earlier programs knew. Otherwise these do nothing. */

#include "../core/verdict.h"

/* Hidden, so that the verifier follows the socket's pointer into it. */
__hidden int inherit_socket(void *socket);

int inherit_address(const struct decision *decision);
