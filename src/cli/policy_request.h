#pragma once

/* For the commands that leave the parsing of a policy to the daemon. */

#include "cli/tag_options.h"

/* Puts the file's bytes and its name into the request. Logs why it could not. */
int request_set_policy(json_object *request, const char *path);

/* The same for a FILE|NAME: a word that is no file names a policy that has been applied. */
int request_choose_policy(json_object *request, const char *choice);

/* The text of an applied policy in base64, or NULL. Logs nothing. */
char *applied_policy_fetch(const char *name);

/* The options of every command that makes an agent. */
/* clang-format off */
#define AGENT_OPTIONS \
    {.name = "policy", .value = "FILE|NAME", .help = "What the agent may do: a file, or an applied policy", .required = true}, \
    {.name = "name", .value = "NAME", .help = "The workload's name (default: the policy's)"}, \
    {.name = "workspace", .value = "NAME", .help = "The agents it is correlated with (default: default)"}, \
    {.name = "tier", .value = "TIER", .help = "practice, leashed or live (default: practice)"}, \
    {.name = "reason", .value = "TEXT", .help = "Why, for the record"}, \
    TAG_OPTION
/* clang-format on */
