#include "policy/marks.h"

#include "policy/matcher.h"
#include "policy/path_tree.h"

#define UNNAMEABLE "\1" /* no rule can spell it, so only a wildcard matches it */

static bool expand_mark(const struct policy_rule *rule, struct path *ret) {
    struct problem unused;

    return (policy_rule_grant(rule) & GRANT_MARKS) && policy_rule_path(rule) &&
           path_expand(policy_rule_path(rule), rule->at, &symbolic_place, ret, &unused) >= 0;
}

/* Returns a ruleset in which each exception puts its list's mark on what it covers. */
static int gather_exceptions(const struct policy *policy, struct ruleset *ret, struct problem *problem) {
    cleanup(tree_release) struct tree tree = {0};
    struct path path;

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct policy_rule *rule = &policy->rules[i];

        if (!rule->is_exception || !expand_mark(rule, &path))
            continue;
        tree_add_path(&tree, &path, policy_rule_grant(rule));
        int r = tree_check_size(&tree, rule->at, problem);
        if (r < 0)
            return r;
    }
    return tree_finish(&tree, ret, problem);
}

static bool is_all_excepted(__u64 exceptions, const struct path *path, __u32 mark) {
    cleanup(freep) char *shallow = path_example(path, UNNAMEABLE, 0), *deep = path_example(path, UNNAMEABLE, 8);

    return match_path(exceptions, shallow) & match_path(exceptions, deep) & mark;
}

int policy_check_marks(const struct policy *policy, struct problem *problem) {
    cleanup(ruleset_release) struct ruleset ruleset = {0};
    struct path path;

    int r = gather_exceptions(policy, &ruleset, problem);
    if (r < 0)
        return r;
    __u64 exceptions = matcher_prepare(&ruleset);
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct policy_rule *rule = &policy->rules[i];

        if (!expand_mark(rule, &path))
            continue;
        char foreign = path_find_foreign_wildcard(policy_rule_path(rule));
        if (foreign)
            return problem_at(problem, rule->at,
                              "the path " QUOTED " has a %c, but the only wildcards are * and **; list each path, or "
                              "write \\%c for the character itself",
                              rule->text, foreign, foreign);
        if (!rule->is_exception && is_all_excepted(exceptions, &path, policy_rule_grant(rule)))
            return problem_at(problem, rule->at,
                              QUOTED " protects nothing: an exception takes all of it out of %s, whichever comes first",
                              rule->text, rule_list_name(rule->list));
    }
    return 0;
}
