#include "policy/names.h"

#include <openssl/sha.h>
#include <string.h>

#include "policy/domain.h"

/* All that a policy says of one name, or of one wildcard. */
struct name_rule {
    const char *name;
    bool is_wildcard;
    const struct policy_rule **parts;
    size_t part_count;
    __u32 id;
    unsigned collisions;

    /* Once it is in the tree. The grants include those of the wildcards that cover it. */
    struct rule_node *node;
    __u32 any_port_grant, every_port_grant;
    struct tree_span ports;
};

/* Puts a name before the wildcard below it, and both before all longer names. */
static int compare_names(const void *first, const void *second) {
    const struct name_rule *a = first, *b = second;

    int order = (int)strlen(a->name) - (int)strlen(b->name);
    if (order == 0)
        order = strcmp(a->name, b->name);
    return order ? order : a->is_wildcard - b->is_wildcard;
}

static struct name_rule name_rule_of(const struct policy_rule *part) {
    return (struct name_rule){.name = part->destination.name, .is_wildcard = part->destination.is_wildcard};
}

static int compare_parts(const void *first, const void *second) {
    const struct policy_rule *const *a = first, *const *b = second;
    struct name_rule of_a = name_rule_of(*a), of_b = name_rule_of(*b);

    int order = compare_names(&of_a, &of_b);
    return order ? order : (*a > *b) - (*a < *b);
}

static int compare_ids(const void *first, const void *second) {
    const struct name_rule *a = first, *b = second;

    return (a->id > b->id) - (a->id < b->id);
}

static void derive_id(struct name_rule *rule) {
    cleanup(freep) char *text = format("%u %s%s", rule->collisions, rule->is_wildcard ? "*." : "", rule->name);
    unsigned char digest[SHA256_DIGEST_LENGTH];

    must(SHA256((const unsigned char *)text, strlen(text), digest));
    memcpy(&rule->id, digest, sizeof(rule->id));
    rule->id |= NAME_RULE;
}

/*
 * Rules whose ids collide all take new ones. If one kept the id, it would inherit the addresses that the other had
 * learned under an earlier policy.
 */
static bool move_colliding_ids(struct name_rule *rules, size_t count) {
    bool has_moved = false;

    qsort(rules, count, sizeof(*rules), compare_ids);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && rules[end].id == rules[first].id;)
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++) {
            rules[i].collisions++;
            derive_id(&rules[i]);
            has_moved = true;
        }
    }
    return has_moved;
}

/* Returns the rules in the order of compare_names(). They point into `parts`. */
static struct name_rule *group_parts(const struct policy_rule **parts, size_t part_count, size_t *ret_count) {
    struct name_rule *rules = must(calloc(part_count, sizeof(*rules)));
    size_t count = 0;

    qsort(parts, part_count, sizeof(const struct policy_rule *), compare_parts);
    for (size_t i = 0; i < part_count; i++) {
        struct name_rule rule = name_rule_of(parts[i]);

        if (count == 0 || compare_names(&rule, &rules[count - 1]) != 0) {
            rule.parts = &parts[i];
            derive_id(&rule);
            rules[count++] = rule;
        }
        rules[count - 1].part_count++;
    }
    while (move_colliding_ids(rules, count))
        continue;
    qsort(rules, count, sizeof(*rules), compare_names);
    *ret_count = count;
    return rules;
}

/* The nearest is enough, since it carries those above it. */
static const struct name_rule *find_cover(const struct name_rule *rule, const struct name_rule *rules, size_t count) {
    struct name_rule key = {.is_wildcard = true};
    const struct name_rule *cover = NULL;

    for (key.name = domain_parent(rule->name); key.name && !cover; key.name = domain_parent(key.name))
        cover = bsearch(&key, rules, count, sizeof(*rules), compare_names);
    return cover;
}

/* A tripwire on one port must not catch the lookup that an allowed port needs. */
static __u32 lookup_grant(const struct name_rule *rule) {
    bool has_allowed_port = rule->any_port_grant & GRANT(ACCESS_CONNECT, TIER_PRACTICE);

    return (rule->any_port_grant & ~(has_allowed_port ? GRANT_TRIPWIRE : 0)) | rule->every_port_grant;
}

static int add_name_rule(struct tree *tree, struct name_rule *rule, const struct name_rule *cover,
                         struct problem *problem) {
    rule->node = tree_add_name(tree, rule->name, rule->is_wildcard, rule->id);
    rule->ports.first = tree->count;
    if (cover) {
        tree_copy_ports(tree, rule->node, cover->ports);
        rule->any_port_grant = cover->any_port_grant;
        rule->every_port_grant = cover->every_port_grant;
    }
    for (size_t i = 0; i < rule->part_count; i++) {
        const struct policy_rule *part = rule->parts[i];
        __u32 grant = policy_rule_grant(part);

        tree_add_ports(tree, rule->node, &part->destination.ports, grant);
        rule->any_port_grant |= grant;
        if (part->destination.ports.protocol == PROTOCOL_BOTH)
            rule->every_port_grant |= grant;
    }
    rule->ports.end = tree->count;
    rule->node->grant = lookup_grant(rule);
    return tree_check_size(tree, rule->parts[0]->at, problem);
}

int names_compile(struct tree *tree, const struct policy_rule *all, size_t all_count, struct problem *problem) {
    cleanup(freep) const struct policy_rule **parts = must(calloc(all_count + 1, sizeof(void *)));
    size_t part_count = 0, count;
    int r = 0;

    for (size_t i = 0; i < all_count; i++)
        if (policy_rule_is(&all[i], DESTINATION_NAME))
            parts[part_count++] = &all[i];
    if (part_count == 0)
        return 0;

    cleanup(freep) struct name_rule *rules = group_parts(parts, part_count, &count);
    for (size_t i = 0; r >= 0 && i < count; i++)
        r = add_name_rule(tree, &rules[i], find_cover(&rules[i], rules, count), problem);
    for (size_t i = 0; r >= 0 && i < count; i++) {
        tree_add_self(tree, rules[i].node);
        r = tree_check_size(tree, rules[i].parts[0]->at, problem);
    }
    return r;
}
