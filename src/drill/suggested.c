#include "drill/suggested.h"

#include "drill/range.h"
#include "policy/suggest.h"

static struct evidence evidence_of(const char *action, const char *target) {
    struct entry entry = {.type = ENTRY_AGENT, .event = "start", .workdir = WORK, .home = HOME};
    struct evidence evidence = {0};

    evidence_add(&evidence, &entry);
    entry = (struct entry){.type = ENTRY_DECISION,
                           .verdict = VERDICT_ALLOW,
                           .reason = reason_name(REASON_LEARN),
                           .action = action_from_name(action),
                           .target = target};
    evidence_add(&evidence, &entry);
    return evidence;
}

char *suggested_after(const char *policy, const char *action, const char *target) {
    cleanup(evidence_release) struct evidence evidence = evidence_of(action, target);
    cleanup(suggestion_release) struct suggestion suggestion = {0};
    struct problem problem;

    return policy_suggest(policy, strlen(policy), &evidence, -1, &suggestion, &problem) < 0 ? NULL
                                                                                            : take_ptr(suggestion.text);
}
