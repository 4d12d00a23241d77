#include "policy/covers.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "policy/matcher.h"
#include "policy/path_tree.h"

bool path_covers(const struct path *rule, const char *path) {
    cleanup(ruleset_release) struct ruleset ruleset = {0};
    cleanup(tree_release) struct tree tree = {0};
    struct problem unused;

    if (!rule->is_prefix)
        return path_within(path, rule->text);
    if (!text_after(path, rule->text))
        return false;
    tree_add_path(&tree, rule, GRANT_NEVER);
    return tree_finish(&tree, &ruleset, &unused) >= 0 && (match_path(matcher_prepare(&ruleset), path) & GRANT_NEVER);
}
