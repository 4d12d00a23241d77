/* The core's own promises: how it admits an agent, switches a policy and commits. No daemon is killed here. */

#include <assert.h>
#include <criterion/criterion.h>

#include "base/clock.h"
#include "base/memory.h"
#include "kernel/slots.h"
#include "machine.h"
#include "node/admission.h"
#include "node/commit.h"
#include "node/loop.h"
#include "node/network.h"
#include "node/private.h"
#include "node/rules.h"
#include "node/switching.h"
#include "tiers/agents.h"
#include "tiers/promotions.h"

#define POLICY(spec) "{apiVersion: agentmon.io/v1, kind: AgentPolicy, metadata: {name: p}, spec: {" spec "}}"
#define NARROW POLICY("")
#define WIDE POLICY("live: {programs: [/usr/bin/id]}")

/* The body runs in the daemon's process, where a failed `assert` ends up in the test's message. */
#define CoreTest(name)                                                                                                 \
    static void name(struct node *node);                                                                               \
    Test(core, name) {                                                                                                 \
        machine_reset();                                                                                               \
        cr_assert_not(machine_run_daemon(name));                                                                       \
    }                                                                                                                  \
    static void name(struct node *node)

TestSuite(core, .init = machine_enter, .fini = machine_leave, .timeout = 600);

static const struct cause by_root = {.by = "root", .reason = "asked"};

static struct policy_source source_of(const char *text) {
    struct policy_source source = {text_copy(text), strlen(text), policy_hash(text, strlen(text)), NULL};
    struct problem problem;
    int r = policy_parse(text, source.size, &source.policy, &problem);

    assert(r == 0);
    return source;
}

/* Returns NULL if it is refused for its rules. */
static struct managed_agent *admit(struct node *node, const char *workload, enum tier granted) {
    cleanup(policy_source_release) struct policy_source source = source_of(NARROW);
    cleanup(agent_spec_release) struct agent_spec spec = {.cgroup = format("/%u", node_free_slot(node))};
    struct admission admission = {
        .workspace = "team", .workload = workload, .granted = granted, .spec = &spec, .policy = &source};
    struct managed_agent *managed = NULL;
    struct problem problem;

    agent_spec_draw(&spec);
    enum admission_result result = node_admit(node, &admission, &managed, &problem);
    assert(result == (managed ? ADMITTED : ADMISSION_NO_RULES));
    node_commit(node);
    return managed;
}

static bool is_under(const struct managed_agent *managed, const char *policy) {
    cleanup(freep) char *hash = policy_hash(policy, strlen(policy));

    return machine->kernel.settings[managed->spec.slot].policy_tag == policy_tag(hash);
}

static struct policy_switch prepare(struct node *node, struct managed_agent *managed,
                                    const struct policy_source *source) {
    struct policy_switch prepared;
    struct problem problem;
    int r = switch_prepare(node, managed, source, &prepared, &problem);

    assert(r == 0);
    return prepared;
}

CoreTest(each_agent_gets_its_own_slot_its_rules_and_its_tier) {
    struct managed_agent *ann = admit(node, "ann", TIER_LIVE), *bob = admit(node, "bob", TIER_LEASHED);

    assert(ann->spec.slot == 0 && bob->spec.slot == 1);
    assert(machine_tier(0) == TIER_LIVE && machine_tier(1) == TIER_LEASHED);
    assert(is_under(ann, NARROW) && store_has_policy(node->store, ann->spec.policy_hash));
}

CoreTest(an_agent_whose_rules_do_not_fit_leaves_nothing_behind) {
    machine->rules_fail = true;
    assert(!admit(node, "ann", TIER_LIVE));
    assert(!agent_find(&node->tiers, "team", "ann") && node_free_slot(node) == 0);
    machine->rules_fail = false;
    assert(admit(node, "ann", TIER_LIVE));
}

static void switch_despite(struct node *node, bool *fault) {
    cleanup(policy_source_release) struct policy_source wide = source_of(WIDE);
    struct managed_agent *ann = admit(node, "ann", TIER_LIVE), *bob = admit(node, "bob", TIER_LIVE);
    struct policy_switch switches[] = {prepare(node, ann, &wide), prepare(node, bob, &wide)};

    assert(is_under(ann, NARROW) && is_under(bob, NARROW));
    *fault = true;
    assert(switch_to_applied(node, &wide, switches, COUNT_OF(switches), &by_root));
    assert(is_under(ann, NARROW) && is_under(bob, NARROW) && !text_equal(ann->spec.policy_hash, wide.hash));
    *fault = false;
    assert(!switch_to_applied(node, &wide, switches, COUNT_OF(switches), &by_root));
    assert(is_under(ann, WIDE) && is_under(bob, WIDE) && text_equal(ann->spec.policy_hash, wide.hash));
}

CoreTest(nobody_switches_to_a_policy_that_is_not_stored) {
    switch_despite(node, &machine->store_fails);
}

CoreTest(nobody_switches_to_a_policy_that_is_not_recorded) {
    switch_despite(node, &machine->record_fails);
}

CoreTest(a_pod_keeps_its_rules_until_its_switch_is_stored) {
    cleanup(policy_source_release) struct policy_source wide = source_of(WIDE);
    struct managed_agent *ann = admit(node, "ann", TIER_LIVE);
    struct policy_switch prepared = prepare(node, ann, &wide);

    machine->store_fails = true;
    assert(switch_pod(node, &wide, &prepared, &by_root) && is_under(ann, NARROW));
    machine->store_fails = false;
    assert(!switch_pod(node, &wide, &prepared, &by_root) && is_under(ann, WIDE));
}

CoreTest(an_agent_learns_only_once_that_is_recorded) {
    struct managed_agent *ann = admit(node, "ann", TIER_LIVE);
    struct problem problem;

    machine->record_fails = true;
    assert(switch_to_learning(node, ann, MINUTE, &by_root, &problem) == 0 && node_commit_error(node));
    assert(!machine->kernel.standings[0].learns_until);
    machine->record_fails = false;
    assert(switch_to_learning(node, ann, MINUTE, &by_root, &problem) == 0 && !node_commit_error(node));
    assert(machine->kernel.standings[0].learns_until);
}

CoreTest(a_failed_commit_demotes_and_does_not_promote) {
    struct managed_agent *ann = admit(node, "ann", TIER_LIVE), *bob = admit(node, "bob", TIER_LIVE);

    agent_lower(&node->tiers, bob->agent, TIER_LEASHED, &by_root, clock_boot());
    assert(!node_commit(node) && machine_tier(1) == TIER_LEASHED);
    machine->store_fails = true;
    agent_lower(&node->tiers, ann->agent, TIER_PRACTICE, &by_root, clock_boot());
    promote_agent(&node->tiers, bob->agent, TIER_LIVE, &by_root);
    assert(node_commit(node) && machine_tier(0) == TIER_PRACTICE && machine_tier(1) == TIER_LEASHED);
    machine->store_fails = false;
    assert(!node_commit(node) && machine_tier(0) == TIER_PRACTICE && machine_tier(1) == TIER_LIVE);
}

/* Each hook adds its letter, and the first letter of the tier that the kernel has for the agent. */
static char steps[32];

static void take_step(char letter) {
    snprintf(strchr(steps, '\0'), 4, "%c%c ", letter, *tier_name(machine_tier(0)));
}

static void change_tiers(void *node) {
    struct agent *agent = agent_find(node_tiers(node), "team", "ann");

    take_step('C');
    if (agent->tier == TIER_LIVE)
        agent_lower(node_tiers(node), agent, TIER_PRACTICE, &by_root, clock_boot());
}

static void react(void *node) {
    (void)node;
    take_step('R');
}

static void put_changes(void *node) {
    (void)node;
    take_step('P');
}

static void mark_stored(void *node) {
    (void)node;
    take_step('M');
}

CoreTest(a_feature_reacts_after_the_demotion_and_hears_only_of_a_store_that_succeeded) {
    admit(node, "ann", TIER_LIVE);
    node_add_feature(node, (struct node_feature){.context = node,
                                                 .change_tiers = change_tiers,
                                                 .react = react,
                                                 .put_changes = put_changes,
                                                 .mark_stored = mark_stored});
    machine->store_fails = true;
    node_commit(node);
    assert(text_equal(steps, "Cl Rp Pp "));
    machine->store_fails = false;
    *steps = '\0';
    node_commit(node);
    assert(text_equal(steps, "Cp Rp Pp Mp "));
}

CoreTest(the_slot_of_an_ended_agent_is_free_only_once_its_end_is_stored) {
    admit(node, "ann", TIER_LIVE);
    machine->is_empty[0] = machine->store_fails = true;
    node_refresh(node);
    assert(!agent_find(&node->tiers, "team", "ann") && node_free_slot(node) == 1);
    machine->store_fails = false;
    node_refresh(node);
    assert(node_free_slot(node) == 0);
}

/* Only a change puts the sweep off, or a host whose addresses keep stirring would never have one. */
CoreTest(the_hosts_earlier_rules_are_not_swept_at_once) {
    static char *search[] = {"new.test"};

    network_configure(node);
    node->rules.keep_until = 0;
    network_configure(node);
    assert(!node->rules.keep_until);
    uint64_t before = clock_boot();
    node_set_config(node, &(struct config){.network = {.search = search, .search_count = COUNT_OF(search)}});
    network_configure(node);
    assert(node->rules.keep_until > before);
}

CoreTest(steady_changes_do_not_put_the_sweep_off_for_good) {
    sweep_rules_later(node);
    assert(node->rules.sweep_by >= node->rules.keep_until);
    node->rules.sweep_by = clock_boot();
    sweep_rules_later(node);
    assert(node->rules.keep_until <= clock_boot());
}

CoreTest(every_setting_reaches_the_kernel_and_what_is_excused_stays) {
    unsigned slot = admit(node, "coder", TIER_LIVE)->spec.slot;
    struct agent_settings settings;

    memset(&settings, 0x41, sizeof(settings));
    slot_configure(node->kernel, slot, &settings);
    memset(settings.excused, 0, sizeof(settings.excused));
    assert(memcmp(&settings, &machine->kernel.settings[slot], sizeof(settings)) == 0);
}
