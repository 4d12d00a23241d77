#include "drill/suggested.h"

#include "drill/range.h"
#include "policy/suggest.h"

static struct evidence evidence_of(const char *action, const char *target) {
    scoped_json *line = must(json_object_new_object());
    struct evidence evidence = {0};

    json_set_text(line, "type", "agent");
    json_set_text(line, "event", "start");
    json_set_text(line, "workdir", WORK);
    json_set_text(line, "home", HOME);
    evidence_add(&evidence, line);
    json_set_text(line, "type", "decision");
    json_set_text(line, "verdict", "allow");
    json_set_text(line, "reason", "learn");
    json_set_text(line, "action", action);
    json_set_text(line, "target", target);
    evidence_add(&evidence, line);
    return evidence;
}

char *suggested_after(const char *policy, const char *action, const char *target) {
    cleanup(evidence_release) struct evidence evidence = evidence_of(action, target);
    cleanup(suggestion_release) struct suggestion suggestion = {0};
    struct problem problem;

    return policy_suggest(policy, strlen(policy), &evidence, -1, &suggestion, &problem) < 0 ? NULL
                                                                                            : take_ptr(suggestion.text);
}
