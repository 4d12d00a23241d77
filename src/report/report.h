#pragma once

/* A report is one JSON object, made from the record alone. The page and the card show nothing that it lacks. */

#include "record/checkpoint.h"
#include "report/scope.h"

#define REPORT_VERSION 1

struct report_order {
    const char *directory;
    const char *policy_directory; /* the record beside which the policies are kept */
    struct scope scope;
    const char *compared_tag; /* may be NULL */
    struct checkpoints checkpoints;
};

/* Logs any problem, and returns an exit code. A broken chain is none: the report tells of it. */
int report_build(struct report_order *order, json_object **ret);
