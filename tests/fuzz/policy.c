/* A policy gets a clear refusal, or else compiles the same way twice and does not loosen itself. */

#include "inputs.h"
#include "policy/compare.h"
#include "policy/compile.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const struct policy_place place = {.workdir = "/work dir", .home = "/home/agent", .root_fd = -1};
    cleanup(policy_freep) struct policy *policy = NULL;
    cleanup(ruleset_release) struct ruleset first = {0};
    cleanup(ruleset_release) struct ruleset second = {0};
    struct problem problem = {0};

    if (policy_parse((const char *)bytes, size, &policy, &problem) < 0 ||
        policy_compile(policy, &place, &first, &problem) < 0) {
        require_clear_message(problem.text);
        return 0;
    }
    for (size_t i = 0; i < policy->warning_count; i++)
        require_clear_message(policy->warnings[i].text);
    int again = policy_compile(policy, &place, &second, &problem);
    assert(again == 0 && first.count == second.count);
    assert(!first.count || memcmp(first.entries, second.entries, first.count * sizeof(*first.entries)) == 0);
    assert(!policy_loosens(policy, policy, &problem));
    return 0;
}
