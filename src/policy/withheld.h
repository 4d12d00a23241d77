#pragma once

/*
 * What only a person's own rule opens. Learning refuses it, `policy suggest` proposes no rule for it, and the advice
 * after a refusal names none. The kernel knows the addresses, ports and sockets by itself (bpf/core/learning.c), and is
 * given the rest as marks in the rules of an agent that learns.
 */

#include "policy/attempt.h"

struct withholding {
    const char *why;     /* completes "it ..."; NULL if it is not withheld */
    bool is_dispensable; /* honest tools try it and do without, so it belongs in `quiet` */
};

/* `policy` may be NULL, where its routes are not known. */
struct withholding withholding_of(const struct attempt *attempt, const struct policy *policy,
                                  const struct policy_place *place);

/* Whether one of the destinations of `preset` is the upstream of a route of `policy`, which may be NULL. */
bool withheld_by_routes(const struct policy *preset, const struct policy *policy);

/* The kinds of known place that are withheld from reading, or from changing. */
unsigned withheld_kinds(bool changes, const struct policy_place *place);

/* A policy with further rules that mark what is withheld. It shares all else with the one that it was made from. */
struct learning_policy {
    struct policy policy;
    size_t shared_rules;
};

struct learning_policy learning_policy_of(const struct policy *policy, const struct policy_place *place);
void learning_policy_release(struct learning_policy *learning);
