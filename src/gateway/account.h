#pragma once

#define GATEWAY_USER "agentmon-gateway"

/*
 * Root becomes GATEWAY_USER, or else nobody. Credentials pass through this memory, so at no moment can another process
 * of that user attach to it. Call it before any thread starts.
 */
int account_enter(void);
