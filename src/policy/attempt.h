#pragma once

/* One thing that an agent tries, as the kernel's hooks see it. */

#include "policy/path.h"
#include "policy/policy.h"
#include "record/entry.h"

enum attempt_action {
    ATTEMPT_READ,
    ATTEMPT_WRITE,
    ATTEMPT_EXEC,
    ATTEMPT_MAP,
    ATTEMPT_RESOLVE,
    ATTEMPT_CONNECT,
    ATTEMPT_LISTEN,
};

#define ATTEMPT_ACTIONS "read, write, exec, map, resolve, connect, listen or request"

struct attempt {
    enum attempt_action action;
    char *target;                   /* a real path, a name, a destination as a rule has it, or a port */
    const char *path;               /* within `target`, for a file or a Unix socket that has one */
    char *called;                   /* for exec: the name that was passed, if it is absolute and has no `..` */
    struct destination destination; /* if there is no `path` */
    __u64 host_ruleset;             /* from matcher_prepare, if the host's search suffixes are to count; or 0 */
};

/* Reads what a person typed. A path may be relative to the place's work directory, and its links are followed. */
int attempt_parse(const char *action, const char *target, const struct policy_place *place, struct attempt *ret,
                  struct problem *problem);

/*
 * Reads a decision of the record. A connection goes by its host name, where a name can open that address.
 * A service record goes by the name that it belongs to. A target that is masked in part is an error, and so is a quiet
 * lookup, so that no rule is made from them.
 */
int attempt_of_decision(const struct entry *decision, struct attempt *ret, struct problem *problem);

void attempt_release(struct attempt *attempt);

const char *attempt_action_name(enum attempt_action action);

/* The list that can allow it. */
enum rule_list attempt_list(const struct attempt *attempt);

/* Without a port or protocol for a lookup; without an address for a name. */
struct endpoint attempt_endpoint(const struct attempt *attempt);
