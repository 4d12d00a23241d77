#include "policy/compile.h"

#include "base/text.h"
#include "policy/links.h"
#include "policy/matcher.h"
#include "policy/names.h"
#include "policy/own_places.h"
#include "policy/path_tree.h"
#include "policy/protection.h"

typedef void path_adder(struct tree *tree, const struct path *path, __u32 grant);

static void add_with_twin(struct tree *tree, path_adder *add, const struct path *path, __u32 grant) {
    struct path twin;

    add(tree, path, grant);
    if (path_twin(path, &twin))
        add(tree, &twin, grant);
}

static void add_resolved(struct tree *tree, path_adder *add, const struct link_rules *links, const struct path *path,
                         __u32 grant) {
    struct path resolved;

    if (links->root_fd >= 0 && links_resolve(links, path, &resolved) && !text_equal(resolved.text, path->text))
        add_with_twin(tree, add, &resolved, grant);
}

static bool leads_to_writable(const struct link_rules *links, const struct path *path) {
    struct path resolved;

    return links->root_fd >= 0 && links_resolve(links, path, &resolved) && !text_equal(resolved.text, path->text) &&
           match_covers(links->distrusted, &resolved);
}

/* Adds a path rule under each name that the hooks may see for it. */
static int add_path_rule(struct tree *tree, const struct policy_rule *rule, const struct policy_place *place,
                         struct link_rules links, struct problem *problem) {
    path_adder *add = rule->is_exception ? tree_add_exception : tree_add_path;
    __u32 grant = policy_rule_grant(rule);
    struct path path, twin;

    int r = path_expand(policy_rule_path(rule), rule->at, place, &path, problem);
    if (r < 0) /* a preset must also serve a container, which has no ${HOME} */
        return rule->preset ? 0 : r;
    add_with_twin(tree, add, &path, grant);
    if (rule->list == LIST_PROGRAMS && leads_to_writable(&links, &path))
        add_with_twin(tree, add, &path, GRANT_REDIRECTABLE);
    add_resolved(tree, add, &links, &path, grant);
    if (path_twin(&path, &twin))
        add_resolved(tree, add, &links, &twin, grant);
    return tree_check_size(tree, rule->at, problem);
}

/*
 * Every place where the agent could have left a link for its next run. That includes a write root itself, which it can
 * remove and make again. All links above a root are followed here, since too much in this tree only allows less.
 */
static int gather_writable(const struct policy *policy, const struct policy_place *place, struct ruleset *ret,
                           struct problem *problem) {
    const struct link_rules links = {.root_fd = place->root_fd, .keep_last = true};
    cleanup(tree_release) struct tree writable = {0};
    int r = 0;

    for (size_t i = 0; r >= 0 && i < policy->rule_count; i++)
        if (policy->rules[i].list == LIST_WRITE)
            r = add_path_rule(&writable, &policy->rules[i], place, links, problem);
    return r < 0 ? r : tree_finish(&writable, ret, problem);
}

static int add_linked_rule(struct tree *tree, const struct policy_rule *rule, const struct policy_place *place,
                           struct link_rules allowing, struct problem *problem) {
    int root_fd = place->root_fd;

    if (!(policy_rule_grant(rule) & GRANT_MARKS) || rule->is_exception)
        return add_path_rule(tree, rule, place, allowing, problem);

    /* A refusal follows every link. If it names a link it covers both ends, so that the link cannot be replaced. */
    int r = add_path_rule(tree, rule, place, (struct link_rules){root_fd, .keep_last = true}, problem);
    return r < 0 ? r : add_path_rule(tree, rule, place, (struct link_rules){root_fd, .keep_last = false}, problem);
}

/* Leaves host names to names_compile(). */
static int add_rule(struct tree *tree, const struct policy_rule *rule, const struct policy_place *place,
                    struct link_rules allowing, struct problem *problem) {
    const struct destination *destination = &rule->destination;
    __u32 grant = policy_rule_grant(rule);

    if (policy_rule_path(rule))
        return add_linked_rule(tree, rule, place, allowing, problem);
    if (rule->target == TARGET_PORTS)
        tree_add_ports(tree, tree_add_root(tree, RULE_ROOT_LISTEN), &destination->ports, grant);
    else if (destination->kind == DESTINATION_NETWORK)
        tree_add_ports(tree, tree_add_network(tree, &destination->network), &destination->ports, grant);
    else if (destination->kind == DESTINATION_ABSTRACT)
        tree_add_abstract(tree, destination->name, destination->is_wildcard)->grant |= grant;
    return tree_check_size(tree, rule->at, problem);
}

/* Like a refusal, the mark covers both ends of a link. */
static void mark_own_copies(struct tree *tree, const struct policy_place *place) {
    struct own_copy copy;
    struct path path;

    for (size_t i = 0; place->protection && own_copy_at(i, &copy) && own_copy_locate(copy, place, &path); i++) {
        tree_add_path(tree, &path, GRANT_OWN_COPY);
        add_resolved(tree, tree_add_path, &(struct link_rules){place->root_fd, .keep_last = true}, &path,
                     GRANT_OWN_COPY);
        add_resolved(tree, tree_add_path, &(struct link_rules){place->root_fd, .keep_last = false}, &path,
                     GRANT_OWN_COPY);
    }
}

static int add_rules(struct tree *tree, const struct policy *policy, size_t count, const struct policy_place *place,
                     bool image_only, struct problem *problem) {
    cleanup(ruleset_release) struct ruleset writable = {0};

    int r = gather_writable(policy, place, &writable, problem);
    if (r < 0)
        return r;
    struct link_rules allowing = {place->root_fd, .image_only = image_only, .distrusted = matcher_prepare(&writable)};
    for (size_t i = 0; r >= 0 && i < count; i++)
        r = add_rule(tree, &policy->rules[i], place, allowing, problem);
    mark_own_copies(tree, place);
    return r < 0 ? r : protection_add(tree, policy, place, problem);
}

static int finish(struct tree *tree, const struct policy_rule *rules, size_t count, struct ruleset *ret,
                  struct problem *problem) {
    return names_compile(tree, rules, count, problem) ?: tree_finish(tree, ret, problem);
}

int policy_compile_first(const struct policy *policy, size_t count, const struct policy_place *place,
                         struct ruleset *ret, struct problem *problem) {
    cleanup(tree_release) struct tree tree = {0};

    return add_rules(&tree, policy, count, place, false, problem) ?: finish(&tree, policy->rules, count, ret, problem);
}

static bool names_a_service(const struct policy_rule *rule) {
    return policy_rule_is(rule, DESTINATION_NAME) && !rule->destination.is_wildcard &&
           !strchr(rule->destination.name, '.');
}

int policy_compile_pod(const struct policy *policy, const struct pod_place *pod, struct ruleset *ret,
                       struct problem *problem) {
    cleanup(tree_release) struct tree tree = {0};
    cleanup(freep) struct policy_rule *rules = must(calloc(2 * policy->rule_count + 1, sizeof(*rules)));
    size_t count = policy->rule_count;

    /* No variable has a value: whoever writes the pod would choose it, and so widen what was approved. */
    int r = add_rules(&tree, policy, count, &(struct policy_place){.root_fd = -1}, true, problem);
    for (size_t i = 0; r >= 0 && i < pod->root_count; i++)
        r = add_rules(&tree, policy, count, &(struct policy_place){.root_fd = pod->root_fds[i]}, true, problem);

    for (size_t i = 0; i < policy->rule_count; i++) {
        rules[i] = policy->rules[i];
        if (names_a_service(&rules[i])) {
            rules[count] = rules[i];
            rules[count++].destination.name =
                format("%s.%s.svc.%s", rules[i].destination.name, pod->namespace, pod->cluster_domain);
        }
    }
    if (r >= 0)
        r = finish(&tree, rules, count, ret, problem);
    while (count > policy->rule_count)
        free(rules[--count].destination.name);
    return r;
}

int policy_compile(const struct policy *policy, const struct policy_place *place, struct ruleset *ret,
                   struct problem *problem) {
    return policy_compile_first(policy, policy->rule_count, place, ret, problem);
}
