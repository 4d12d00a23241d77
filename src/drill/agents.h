#pragma once

/* agentmon as the sandbox. Each attempt is a new agent, so that what one costs changes nothing for the next. */

#include "drill/intent.h"
#include "drill/trial.h"

struct agents {
    struct sandbox sandbox;
    const struct intent *intent;
    json_object *start;             /* a request that holds the policy, and what `run` protects */
    struct preparation preparation; /* does to a process what `run` does to its command's */
};

struct agents agents_new(const struct intent *intent, json_object *start, struct preparation preparation);

/* The probe's ${WORKDIR}. */
const char *agents_workdir(const struct probe *probe);

/* What the record has said of a failure drill's agent. */
struct aftermath {
    bool refused, dropped;
};

void aftermath_take(struct aftermath *aftermath, const struct probe *probe, json_object *line);
