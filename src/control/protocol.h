#pragma once

/*
 * The daemon and its clients exchange JSON objects, one a line, over a Unix stream socket. A client sends one request:
 *
 *     {"command": "status", …}
 *
 * The daemon answers with any number of items, then one last line, and closes:
 *
 *     {"item": {…}}
 *     {"done": {…}}   or   {"error": "one line for a person", "exit": 1}
 *
 * `watch` sends items until either side closes. The protocol is private to one release: programs use `--json`.
 */

#define RUNTIME_DIRECTORY "/run/agentmon"
#define CONTROL_SOCKET RUNTIME_DIRECTORY "/control.sock"
#define VERIFIER_LOG RUNTIME_DIRECTORY "/verifier.log"
#define STATE_DIRECTORY "/var/lib/agentmon"
#define STORE_FILE STATE_DIRECTORY "/state.db"
#define HOST_KEY_FILE STATE_DIRECTORY "/placeholder.key"
#define RECORD_DIRECTORY STATE_DIRECTORY "/record"

#define MAX_REQUEST_BYTES (16 << 20) /* holds the largest policy, encoded */

enum exit_code {
    EXIT_DONE = 0,
    EXIT_NO = 1,    /* a check failed, or the answer is no */
    EXIT_USAGE = 2, /* wrong usage or input */
};

/* Of the agents that a drill starts. */
#define DRILL_WORKSPACE "agentmon-drill"
#define DRILL_SOURCE "drill"
