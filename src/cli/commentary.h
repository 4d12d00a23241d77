#pragma once

/* Tells the person who started an agent of its refusals and drops. The agent runs on with or without it. */

#include "control/client.h"
#include "policy/advice.h"

struct commentary {
    uint64_t serial;
    char *agent;          /* WORKSPACE/NAME */
    struct client *watch; /* NULL while the daemon is away */
    char **told;
    size_t told_count;
    struct adviser adviser; /* set up at the first refusal */
    char *workdir, *home;
    json_object *setting; /* what the daemon said of the agent's policy and home directory */
    struct policy *policy;
    char *withheld; /* said once, after a refusal on the network: see variables_describe_withheld */
};

/* Connects if need be, and prints what has come. */
void commentary_update(struct commentary *commentary);

/* After the first update. NULL if the daemon did not send it. */
const struct policy *commentary_policy(struct commentary *commentary);

/* Lets the daemon know that the command has ended, and prints the last of it. Returns whether a daemon answered. */
bool commentary_finish(struct commentary *commentary);
void commentary_release(struct commentary *commentary);
