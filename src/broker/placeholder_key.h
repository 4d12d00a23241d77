#pragma once

/*
 * The key from which the gateway makes a workload's placeholders. It outlasts restarts, so that a conversation keeps
 * its prompt cache and its signatures.
 */
char *placeholder_key(const char *workspace, const char *workload);

/* For when its file may have been deleted. */
void placeholder_key_save_again(void);
