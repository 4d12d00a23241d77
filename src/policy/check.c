#include "policy/check.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"
#include "policy/hazards.h"
#include "policy/links.h"
#include "policy/matcher.h"
#include "policy/path_tree.h"
#include "schema/set.h"

static int compare_destinations(const void *a, const void *b) {
    return destination_compare(a, b);
}

static uint64_t count_leashed_routes(const struct policy *policy) {
    uint64_t count = 0;

    for (size_t i = 0; i < policy->route_count; i++)
        count += policy->routes[i].tier == TIER_LEASHED;
    return count;
}

static int check_routes(const struct policy *policy, struct problem *problem) {
    uint64_t count = 0;

    for (const struct route *route = policy->routes; count < count_leashed_routes(policy); route++)
        if (route->tier == TIER_LEASHED && ++count > policy->max_destinations)
            return problem_at(problem, route->at,
                              "the route " QUOTED " takes leashed past its limit of %u destination%s; move it to live, "
                              "or raise limits.maxDestinations",
                              route->name, policy->max_destinations, policy->max_destinations == 1 ? "" : "s");
    return 0;
}

/* The first rule with which leashed passes its limit. A range counts as all that it covers, or `/0` would be one. */
static const struct policy_rule *find_excess(const struct policy *policy, uint64_t *count) {
    cleanup(set_release) struct set counted = {.compare = compare_destinations};

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct policy_rule *rule = &policy->rules[i];

        if (rule->list != LIST_DESTINATIONS || rule->tier != TIER_LEASHED)
            continue;
        if (!set_add(&counted, &rule->destination))
            *count += destination_count(&rule->destination);
        if (*count > policy->max_destinations)
            return rule;
    }
    return NULL;
}

uint64_t policy_count_leashed(const struct policy *policy) {
    uint64_t count = count_leashed_routes(policy);

    find_excess(policy, &count);
    return count;
}

static int check_destinations(const struct policy *policy, struct problem *problem) {
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct policy_rule *rule = &policy->rules[i];

        if (rule->list == LIST_DESTINATIONS && rule->tier == TIER_PRACTICE)
            return problem_at(problem, rule->at, "nothing leaves in practice; move " QUOTED " to leashed or live",
                              rule->text);
    }

    const struct policy_rule *excess = find_excess(policy, &(uint64_t){count_leashed_routes(policy)});
    if (!excess)
        return 0;
    if (excess->destination.is_wildcard)
        return problem_at(problem, excess->at,
                          QUOTED " stands for any number of destinations, so no limit of leashed can hold it; move it "
                                 "to live, or list the exact ones",
                          excess->text);
    return problem_at(problem, excess->at,
                      QUOTED " takes leashed past its limit of %u destination%s%s; move it to live, or raise "
                             "limits.maxDestinations",
                      excess->text, policy->max_destinations, policy->max_destinations == 1 ? "" : "s",
                      destination_count(&excess->destination) > 1 ? " (each address and port of a range counts)"
                      : count_leashed_routes(policy)              ? " (each route counts)"
                                                                  : "");
}

/* A pattern that can still match below the path counts too. */
static bool may_meet(__u64 others, const struct path *path) {
    return match_covers(others, path) || (!path->is_prefix && match_cursor(others, path->text).pattern);
}

/* Warns of each rule of `list` that lies in `others`, which may be 0, and returns the rest as a ruleset. */
static int find_overlaps(struct policy *policy, enum rule_list list, __u64 others, struct ruleset *ret,
                         struct problem *problem) {
    cleanup(tree_release) struct tree apart = {0};

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct policy_rule *rule = &policy->rules[i];
        struct path path, twin;

        if (rule->list != list)
            continue;
        int r = path_expand(rule->text, rule->at, &symbolic_place, &path, problem);
        if (r < 0)
            return r;
        if (others && may_meet(others, &path)) {
            policy_warn(policy, rule->at,
                        QUOTED " is both writable and a program root, so the agent can run what it writes", rule->text);
        } else if (ret) {
            tree_add_path(&apart, &path, GRANT(ACCESS_READ, TIER_PRACTICE));
            if (path_twin(&path, &twin))
                tree_add_path(&apart, &twin, GRANT(ACCESS_READ, TIER_PRACTICE));
            r = tree_check_size(&apart, rule->at, problem);
            if (r < 0)
                return r;
        }
    }
    return ret ? tree_finish(&apart, ret, problem) : 0;
}

static int warn_of_writable_programs(struct policy *policy, struct problem *problem) {
    cleanup(ruleset_release) struct ruleset writable = {0}, programs = {0};

    int r = find_overlaps(policy, LIST_WRITE, 0, &writable, problem);
    if (r < 0)
        return r;
    r = find_overlaps(policy, LIST_PROGRAMS, matcher_prepare(&writable), &programs, problem);
    return r < 0 ? r : find_overlaps(policy, LIST_WRITE, matcher_prepare(&programs), NULL, problem);
}

static bool names_busybox(const char *path) {
    const char *name = basename(path);

    return text_equal(name, "busybox") || text_after(name, "busybox.") || text_after(name, "busybox-");
}

static bool may_be_program(const struct policy_rule *rule) {
    return rule->target == TARGET_PATH && !rule->is_exception &&
           (rule->list == LIST_PROGRAMS || rule->list == LIST_TRIPWIRES);
}

static void warn_of_busybox(struct policy *policy, const struct policy_rule *rule) {
    policy_warn(policy, rule->at, QUOTED " is busybox, so this rule covers every one of its applets", rule->text);
}

int policy_check(struct policy *policy, struct problem *problem) {
    int r = check_routes(policy, problem) ?: check_destinations(policy, problem);
    if (r < 0)
        return r;
    for (size_t i = 0; i < policy->rule_count; i++)
        if (may_be_program(&policy->rules[i]) && names_busybox(policy->rules[i].text))
            warn_of_busybox(policy, &policy->rules[i]);
    hazards_warn(policy);
    return warn_of_writable_programs(policy, problem);
}

static bool is_same_file(int root_fd, const char *a, const char *b) {
    struct stat first, second;

    return fstatat(root_fd, a + 1, &first, AT_SYMLINK_NOFOLLOW) == 0 &&
           fstatat(root_fd, b + 1, &second, AT_SYMLINK_NOFOLLOW) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Applets are symbolic links on some systems, and hard links on others. */
void policy_check_place(struct policy *policy, const struct policy_place *place) {
    const struct link_rules links = {.root_fd = place->root_fd};
    const struct policy_rule *warned = NULL;
    struct path busybox;

    if (place->root_fd < 0)
        return;
    bool has_busybox = links_resolve(&links, &(struct path){.text = "/bin/busybox"}, &busybox);
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct policy_rule *rule = &policy->rules[i];
        struct path path, resolved;
        struct problem unplaced;

        /* The rules of one preset share a position, and one warning is enough for them. */
        if (warned && memcmp(&warned->at, &rule->at, sizeof(rule->at)) == 0)
            continue;
        if (!may_be_program(rule) || names_busybox(rule->text) ||
            path_expand(rule->text, rule->at, place, &path, &unplaced) < 0 || !links_resolve(&links, &path, &resolved))
            continue;
        if (names_busybox(resolved.text) ||
            (has_busybox && is_same_file(place->root_fd, resolved.text, busybox.text))) {
            warn_of_busybox(policy, rule);
            warned = rule;
        }
    }
}
