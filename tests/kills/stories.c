/* Each story is told once whole, and then with a kill at each of its steps. The outcome must always be the same. */

#include <criterion/criterion.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "kernel/slots.h"
#include "machine.h"
#include "node/agents.h"
#include "node/binding.h"
#include "node/entries.h"
#include "node/loop.h"
#include "node/node.h"
#include "node/policy_source.h"
#include "node/private.h"
#include "node/rules.h"
#include "record/chain.h"
#include "tiers/agents.h"
#include "tiers/holds.h"
#include "tiers/incidents.h"
#include "tiers/lockdowns.h"
#include "tiers/promotions.h"

/* An act names only what matters to it. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define POLICY "{apiVersion: agentmon.io/v1, kind: AgentPolicy, metadata: {name: p}, spec: {}}"
#define STEPS_OF_A_START 23

enum {
    ANN,
    BOB,
    CY
};
static const char *const names[] = {"ann", "bob", "cy"};

struct act {
    enum {
        END,
        /* The machine's: each happens once. */
        TRY,
        TRIP,
        TRY_UNRECORDED,
        TRIP_UNRECORDED,
        EXIT,
        RETURN,
        BREAK_RECORD,
        BREAK_STORE,
        MEND,
        WAIT,
        RESTART,
        /* A person's, who asks again if there was no answer and it has not been done. */
        RUN,
        LABEL,
        PROMOTE,
        LEND,
        ACK,
        FREEZE,
        LIFT,
    } kind;
    unsigned seat;
    uint8_t address;
    unsigned milliseconds;
    bool leashed; /* is what the new agent is granted, and not live */
    bool unseen;  /* the daemon does not look before the next act */
    bool spared;  /* there is no kill until the next */
};

static const struct act *story;

TestSuite(kills, .init = machine_enter, .fini = machine_leave, .timeout = 600);

static void admit(struct node *node, unsigned seat, bool labelled, enum tier granted) {
    struct agent_spec spec = {seat + 1, seat, format("/%u", seat), labelled,
                              .policy_hash = policy_hash(POLICY, strlen(POLICY))};
    struct policy_source source = {0};
    struct agent_settings settings;
    struct problem problem;

    store_put_policy(node->store, spec.policy_hash, POLICY, strlen(POLICY));
    if (policy_source_load(node->store, spec.policy_hash, &source, &problem) < 0)
        abort();
    slot_reset(node->kernel, seat, spec.serial);
    managed_prepare_policy(node, &spec, "team", source.policy, &settings, &problem);
    slot_configure(node->kernel, seat, &settings);
    struct agent *agent = agent_start(&node->tiers, "team", names[seat], granted, clock_boot());
    struct managed_agent *managed = managed_new(node, agent, &spec, source.policy);
    queue_agent(node, managed, "start", "root", NULL);
    managed_bind(node, managed);
    policy_source_release(&source);
}

static void ask(struct node *node, const struct act *act) {
    struct cause cause = {"root", "asked", .until = act->kind == LEND ? clock_boot() + HOUR : 0};
    struct tiers *tiers = &node->tiers;
    struct agent *agent = agent_find(tiers, "team", names[act->seat]);

    if ((act->kind == RUN || act->kind == LABEL) && !agent)
        admit(node, act->seat, act->kind == LABEL, act->leashed ? TIER_LEASHED : TIER_LIVE);
    if ((act->kind == PROMOTE || act->kind == LEND) && agent->tier < TIER_LIVE)
        promote_agent(tiers, agent, TIER_LIVE, &cause);
    if (act->kind == ACK && !tiers->incidents->acknowledged) {
        incident_acknowledge(tiers->incidents);
        queue_ack(node, tiers->incidents, "root");
    }
    if (act->kind == FREEZE && !tiers->lockdowns)
        lockdown_impose(tiers, "team", true, &cause, clock_boot());
    if (act->kind == LIFT && tiers->lockdowns)
        lockdown_lift(tiers, tiers->lockdowns, &cause, clock_boot());
}

static void happen(const struct act *act) {
    if (act->kind >= TRY && act->kind <= TRIP_UNRECORDED)
        machine_refuse(act->seat, act->address,
                       act->kind == TRIP || act->kind == TRIP_UNRECORDED ? WEIGHT_GRAVE : WEIGHT_ORDINARY,
                       act->kind <= TRIP);
    if (act->kind == EXIT || act->kind == RETURN)
        machine->is_empty[act->seat] = act->kind == EXIT;
    machine->record_fails = (machine->record_fails || act->kind == BREAK_RECORD) && act->kind != MEND;
    machine->store_fails = (machine->store_fails || act->kind == BREAK_STORE) && act->kind != MEND;
    if (act->kind == WAIT)
        usleep(act->milliseconds * 1000);
    if (act->kind == RESTART)
        machine_kill();
}

/* What a person is told: in the kernel, and in the daemon. */
static void write_state(struct node *node) {
    FILE *out = must(fopen("state", "w"));
    const struct incident *incident;

    for_each_managed (node, managed) {
        unsigned seat = managed->spec.slot;
        const struct hold *hold = hold_find(&node->tiers, "team", names[seat]);

        fprintf(out, "%s is %s%s%s\n", names[seat], tier_name(machine_tier(seat)),
                machine->is_frozen[seat] ? ", frozen" : "", hold ? ", held" : "");
        if (managed->spec.labelled && slot_hold(node->kernel, seat) != (hold ? hold->tier : TIER_NONE))
            fputs("the kernel has another hold\n", out);
    }
    for (unsigned seat = 0; seat < COUNT_OF(names); seat++)
        if (machine->is_bound[seat] && !node->agents[seat])
            fprintf(out, "%s is still bound\n", names[seat]);
    DL_FOREACH (node->tiers.incidents, incident)
        if (!incident_is_over(incident))
            fprintf(out, "incident %s counts %d\n", incident_id(incident), (int)incident->count);
    fclose(out);
}

static void play(struct node *node) {
    for (const struct act *act; (act = &story[machine->act])->kind != END;) {
        machine->is_spared = act->spared;
        if (act->kind < RUN) {
            machine->act++;
            happen(act);
        } else {
            ask(node, act);
        }
        if (!act->unseen)
            node_refresh(node);
        machine->act += act->kind >= RUN;
    }
    write_state(node);
}

struct outcome {
    char *text; /* the record but for its `daemon` lines, and then the state */
    unsigned starts, outages, repairs;
};

static void summarize(FILE *out, json_object *line) {
    static const char *const keys[] = {"type", "agent", "id", "event", "from", "to", "target", "count"};
    const char *separator = "";

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_object *value = json_object_object_get(line, keys[i]);

        if (value)
            fprintf(out, "%s%s", take_value(separator, " "), json_object_get_string(value));
    }
    fputs(strstr(json_text(line, "reason") ?: "", "record was lost") ? " (lost)\n" : "\n", out);
}

static struct outcome read_outcome(void) {
    cleanup(freep) char *record = NULL, *state = NULL;
    struct chain chain = CHAIN_EMPTY;
    struct outcome outcome = {0};
    size_t size;
    FILE *out = must(open_memstream(&outcome.text, &size));

    cr_assert(file_read(RECORD "/00000000000000000001.jsonl", 1 << 20, &record, NULL) >= 0 &&
              file_read("state", 4096, &state, NULL) >= 0);
    for (char *text = record, *end; (end = strchr(text, '\n')); text = end + 1) {
        scoped_json *line = json_parse_object(text, end - text);
        const char *event = json_text(line, "event") ?: "";

        if (!line || !text_equal(json_text(line, "prev"), chain.hash))
            fputs("the chain is broken\n", out);
        chain_extend(&chain, text, end + 1 - text);
        if (!text_equal(json_text(line, "type") ?: "", "daemon")) {
            summarize(out, line);
            continue;
        }
        outcome.starts += text_equal(event, "start");
        outcome.outages += text_equal(event, "outage") && text_equal(json_text(line, "reason"), "down");
        outcome.repairs += text_equal(event, "repair");
    }
    fputs(state, out);
    fclose(out);
    return outcome;
}

/* Kills at a step, and again that many steps later. Returns whether the story had enough steps for the first. */
static bool tell(unsigned first, unsigned second, struct outcome *ret) {
    bool was_killed = false;

    machine_reset();
    machine->steps_left = first;
    while (machine_run_daemon(play))
        if (first && !machine->steps_left && !take_value(was_killed, true))
            machine->steps_left = second;
    *ret = read_outcome();
    return was_killed;
}

static void expect_whole(const struct act *acts, const char *expected) {
    struct outcome outcome;

    story = acts;
    tell(0, 0, &outcome);
    cr_assert_str_eq(outcome.text, expected, "with no kill:\n%s", outcome.text);
    free(outcome.text);
}

static void expect_at_every_kill(const struct act *acts, const char *expected) {
    struct outcome outcome;
    unsigned step = 1;

    expect_whole(acts, expected);
    for (; tell(step, 0, &outcome); step++) {
        cr_assert_str_eq(outcome.text, expected, "after a kill at step %u:\n%s", step, outcome.text);
        cr_assert_eq(outcome.repairs, machine->torn_lines, "step %u", step);
        cr_assert_eq(outcome.outages, outcome.starts - 1, "step %u", step);
        free(outcome.text);

        unsigned second = 1 + step % STEPS_OF_A_START;
        tell(step, second, &outcome);
        cr_assert_str_eq(outcome.text, expected, "after kills at step %u and %u later:\n%s", step, second,
                         outcome.text);
        free(outcome.text);
    }
    free(outcome.text);
    cr_assert_gt(step, STEPS_OF_A_START);
    cr_log_info("%u steps", step);
}

#define STORY(...)                                                                                                     \
    (const struct act[]) {                                                                                             \
        __VA_ARGS__, {                                                                                                 \
            END                                                                                                        \
        }                                                                                                              \
    }

Test(kills, a_drop_its_acknowledgement_and_a_promotion) {
    expect_at_every_kill(STORY({LABEL, ANN}, {TRY, ANN, 1, .unseen = true}, {TRY, ANN, 1, .unseen = true},
                               {TRIP, ANN, 2}, {ACK}, {TRIP, ANN, 3}, {PROMOTE, ANN}),
                         "agent ann start\n"
                         "decision ann 192.0.2.1:80 2\n"
                         "decision ann 192.0.2.2:80 1\n"
                         "tier ann live leashed\n"
                         "incident 1 open\n"
                         "ack 1\n"
                         "decision ann 192.0.2.3:80 1\n"
                         "tier ann leashed practice\n"
                         "tier ann practice live\n"
                         "ann is live\n");
}

Test(kills, a_swarm_whose_first_witness_has_ended) {
    expect_at_every_kill(STORY({RUN, ANN}, {RUN, BOB}, {RUN, CY}, {TRY, ANN, 1}, {EXIT, ANN}, {TRY, BOB, 1},
                               {TRY, CY, 1}, {TRY, BOB, 1}),
                         "agent ann start\n"
                         "agent bob start\n"
                         "agent cy start\n"
                         "decision ann 192.0.2.1:80 1\n"
                         "agent ann end\n"
                         "decision bob 192.0.2.1:80 1\n"
                         "decision cy 192.0.2.1:80 1\n"
                         "tier ann live leashed\n"
                         "tier bob live leashed\n"
                         "tier cy live leashed\n"
                         "incident 1 open\n"
                         "decision bob 192.0.2.1:80 1\n"
                         "bob is leashed, held\n"
                         "cy is leashed, held\n"
                         "incident 1 counts 3\n");
}

Test(kills, an_agent_is_no_swarm_with_its_predecessor) {
    expect_at_every_kill(STORY({RUN, BOB}, {RUN, ANN}, {TRY, BOB, 1}, {TRY, ANN, 1}, {EXIT, ANN}, {RETURN, ANN},
                               {RUN, ANN}, {TRY, ANN, 1}),
                         "agent bob start\n"
                         "agent ann start\n"
                         "decision bob 192.0.2.1:80 1\n"
                         "decision ann 192.0.2.1:80 1\n"
                         "agent ann end\n"
                         "agent ann start\n"
                         "decision ann 192.0.2.1:80 1\n"
                         "ann is live\n"
                         "bob is live\n");
}

Test(kills, a_lift_thaws_and_gives_back_all_but_what_a_signal_cost) {
    expect_at_every_kill(STORY({RUN, ANN}, {RUN, BOB}, {FREEZE, .spared = true}, {TRIP, BOB, 1}, {LIFT}),
                         "agent ann start\n"
                         "agent bob start\n"
                         "lockdown freeze\n"
                         "tier ann live practice\n"
                         "tier bob live practice\n"
                         "decision bob 192.0.2.1:80 1\n"
                         "tier bob live leashed\n"
                         "incident 1 open\n"
                         "lockdown lift\n"
                         "tier ann practice live\n"
                         "tier bob practice leashed\n"
                         "ann is live\n"
                         "bob is leashed, held\n"
                         "incident 1 counts 1\n");
}

Test(kills, losses_and_a_label_that_waits) {
    expect_at_every_kill(STORY({LABEL, ANN}, {TRY_UNRECORDED, ANN, 1}, {TRY_UNRECORDED, ANN, 1, .unseen = true},
                               {TRY_UNRECORDED, ANN, 1}, {EXIT, ANN}, {RESTART}, {RETURN, ANN}),
                         "agent ann start\n"
                         "loss ann 1\n"
                         "loss ann 2\n"
                         "agent ann end\n"
                         "agent ann start\n"
                         "ann is live\n");
}

Test(kills, a_record_that_cannot_be_written_for_a_while) {
    expect_at_every_kill(STORY({RUN, ANN}, {RUN, BOB}, {BREAK_RECORD, .unseen = true}, {TRY_UNRECORDED, ANN, 1},
                               {TRIP, BOB, 2}, {EXIT, BOB}, {RESTART}, {MEND}),
                         "agent ann start\n"
                         "agent bob start\n"
                         "loss ann 1\n"
                         "decision bob 192.0.2.2:80 1\n"
                         "tier bob live leashed\n"
                         "incident 1 open\n"
                         "agent bob end\n"
                         "ann is live\n"
                         "incident 1 counts 1\n");
}

Test(kills, a_full_disk_and_a_restart_lose_no_count_and_no_signal) {
    expect_whole(STORY({RUN, ANN}, {FREEZE}, {BREAK_RECORD}, {BREAK_STORE}, {TRY_UNRECORDED, ANN, 1}, {TRIP, ANN, 2},
                       {RESTART}, {MEND}, {WAIT}, {LIFT}),
                 "agent ann start\n"
                 "lockdown freeze\n"
                 "tier ann live practice\n"
                 "decision ann 192.0.2.2:80 1\n"
                 "tier ann live leashed\n"
                 "incident 1 open\n"
                 "loss ann 1\n"
                 "lockdown lift\n"
                 "tier ann practice leashed\n"
                 "ann is leashed, held\n"
                 "incident 1 counts 1\n");
}

/* The lines are written though the store fails, and again by the daemon that can store what they tell of. */
Test(kills, a_signal_under_a_lockdown_outlasts_a_store_that_fails) {
    expect_whole(STORY({RUN, ANN}, {FREEZE}, {BREAK_STORE}, {TRIP, ANN, 2}, {MEND, .unseen = true}, {RESTART}, {LIFT}),
                 "agent ann start\n"
                 "lockdown freeze\n"
                 "tier ann live practice\n"
                 "decision ann 192.0.2.2:80 1\n"
                 "tier ann live leashed\n"
                 "incident 1 open\n"
                 "tier ann live leashed\n"
                 "incident 2 open\n"
                 "lockdown lift\n"
                 "tier ann practice leashed\n"
                 "ann is leashed, held\n"
                 "incident 2 counts 1\n");
}

Test(kills, a_signal_under_a_lockdown_costs_one_tier_though_it_has_no_record) {
    expect_whole(STORY({RUN, ANN}, {FREEZE}, {WAIT, .milliseconds = 10}, {TRIP_UNRECORDED, ANN, 2},
                       {WAIT, .milliseconds = 600}, {RESTART}, {LIFT}),
                 "agent ann start\n"
                 "lockdown freeze\n"
                 "tier ann live practice\n"
                 "loss ann 1\n"
                 "tier ann live leashed (lost)\n"
                 "incident 1 open\n"
                 "lockdown lift\n"
                 "tier ann practice leashed\n"
                 "ann is leashed, held\n"
                 "incident 1 counts 1\n");
}

Test(kills, a_promotion_that_waits_for_the_record_voids_no_later_drop) {
    expect_whole(
        STORY({RUN, ANN}, {TRIP, ANN, 1}, {BREAK_RECORD, .unseen = true}, {PROMOTE, ANN}, {TRIP, ANN, 2}, {MEND}),
        "agent ann start\n"
        "decision ann 192.0.2.1:80 1\n"
        "tier ann live leashed\n"
        "incident 1 open\n"
        "tier ann leashed live\n"
        "decision ann 192.0.2.2:80 1\n"
        "incident 2 open\n"
        "tier ann live practice\n"
        "ann is practice, held\n"
        "incident 1 counts 1\n"
        "incident 2 counts 1\n");
}

static void do_nothing(struct node *node) {
    (void)node;
}

/* Plays a story up to a kill at a step of its last act. Returns false once that act has no more steps. */
static bool cut_short(const struct act *acts, unsigned step) {
    story = acts;
    machine_reset();
    machine->steps_left = step;
    machine->is_spared = true;
    bool was_killed = machine_run_daemon(play);

    machine->steps_left = 0;
    return was_killed;
}

Test(kills, a_promotion_that_was_cut_short_voids_no_later_drop) {
    unsigned step = 1;

    for (; cut_short(STORY({RUN, ANN, .spared = true}, {TRIP, ANN, 1, .spared = true}, {PROMOTE, ANN}), step); step++) {
        machine_refuse(ANN, 2, WEIGHT_GRAVE, true);
        enum tier fallen_to = machine_tier(ANN);

        machine_run_daemon(do_nothing);
        cr_assert_eq(machine_tier(ANN), fallen_to, "step %u", step);
    }
    cr_assert_gt(step, 5);
}

Test(kills, a_lockdown_that_was_cut_short_is_not_undone_by_a_restart) {
    unsigned lowered = 0;

    for (unsigned step = 1; cut_short(STORY({RUN, ANN, .spared = true}, {FREEZE}), step); step++) {
        enum tier left_at = machine_tier(ANN);

        machine_run_daemon(do_nothing);
        cr_assert_eq(machine_tier(ANN), left_at, "step %u", step);
        lowered += left_at == TIER_PRACTICE;
    }
    cr_assert_gt(lowered, 5);
}

Test(kills, a_reboot_ends_a_timed_promotion_however_soon_the_daemon_dies) {
    bool was_killed = true;

    for (unsigned step = 1; was_killed; step++) {
        cut_short(STORY({LABEL, ANN, .leashed = true}, {LEND, ANN}), 0);
        cr_assert_eq(machine_tier(ANN), TIER_LIVE);
        memset(&machine->kernel, 0, sizeof(machine->kernel));
        machine->steps_left = step;
        was_killed = machine_run_daemon(do_nothing);
        machine->steps_left = 0;
        machine_run_daemon(do_nothing);
        cr_assert_eq(machine_tier(ANN), TIER_LEASHED, "step %u", step);
    }
}
