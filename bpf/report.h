/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "verdict.h"

/* Adds the names of the target and the program to `event`, and puts it in the ring. Gives 0 if there was no room. */
int report(const struct event *event, const struct decision *decision);

/* Takes one from the agent's record budget. */
int within_budget(__u32 slot);
