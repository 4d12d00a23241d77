#pragma once

/* Runs the person's own kubectl, so that their login serves and the API knows who acts. Nothing here logs. */

#include "base/json.h"
#include "host/tool.h"

#define HOME_VARIABLE "AGENTMON_NAMESPACE"

struct kubectl {
    const char *context;   /* NULL leaves the choice to kubectl */
    const char *namespace; /* the only workspace to look at, or NULL */
    const char *node;      /* the only node whose record to read, or NULL */
    const char *home;      /* agentmon's own namespace */
};

/* Reads only the kubeconfig. NULL if there is no kubectl, or no such context. */
char *kubectl_current_context(void);

/* Its standard output goes to `output`. */
int kubectl_start(const struct kubectl *kubectl, const char *const words[], int output, struct tool *ret);

/* Waits for its end. A failure sets `ret_error`, and is -ENOENT, -EACCES or -EEXIST if the API said that the object is
 * not there, is forbidden, or was written by somebody else first. */
int kubectl_wait(const struct tool *tool, char **ret_error);

/* Both of the above, for a command that prints one JSON object. */
int kubectl_ask(const struct kubectl *kubectl, const char *const words[], json_object **ret, char **ret_error);

/* Sends `object` to a path of the API. `verb` is create or replace. */
int kubectl_send(const struct kubectl *kubectl, const char *verb, const char *path, json_object *object,
                 char **ret_error);

#define NAMESPACE_ADVICE "use up to 63 lower-case letters, digits and hyphens"
bool namespace_is_valid(const char *name);
