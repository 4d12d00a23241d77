#pragma once

/* What the commands that only ask the daemon, or a cluster, have in common. */

#include "cli/destination.h"
#include "control/client.h"
#include "top/listing.h"

/* Each option in `names` that was given becomes a text field of the same name. `names` ends with NULL. */
void request_copy_options(json_object *request, const struct invocation *invocation, const char *const names[]);

/* A request named after the command, with every option that was given, and the operand under `operand_key`. */
json_object *request_from(const struct invocation *invocation, const char *operand_key);

/* One whole exchange with the chosen destination. Logs the error. */
enum exit_code request_call(json_object *request, struct call *ret);

/* Sends a request that changes something, and prints what the daemon says it did. */
enum exit_code request_perform(json_object *request);

/* A command's whole `run`, where it only performs request_from() with its operand as the `name`. */
int request_perform_on_name(const struct invocation *invocation);

/* Sends the request that is named after the command, and prints its items as a table, or with --json as they are. */
enum exit_code request_list(const struct invocation *invocation, const struct listing *listing);

/* Asks the daemon to write the lines that it holds back for a batch. With no daemon, the files are all there is. */
void ask_daemon_to_flush(void);
