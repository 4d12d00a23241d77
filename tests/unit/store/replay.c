#include "store/replay.h"

#include <criterion/criterion.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "record/scratch.h"
#include "tiers/holds.h"
#include "tiers/lockdowns.h"

static struct record *record;
static struct replay replay;
static uint64_t store_time = DAY;

static void begin(void) {
    scratch_enter();
    record = scratch_open();
}

static void end(void) {
    replay_release(&replay);
    record_close(record);
    scratch_leave();
}

TestSuite(replay, .init = begin, .fini = end);

/* Single quotes stand for double ones. */
static void add(const char *type, const char *text) {
    cleanup(freep) char *pairs = format(",'workspace':'team',%s", text);

    for (char *quote = pairs; (quote = strchr(quote, '\''));)
        *quote = '"';
    record_add(record, DAY, type, &(struct fields){.text = pairs, .size = strlen(pairs)});
}

static void move(const char *agent, const char *from, const char *to, const char *more) {
    cleanup(freep) char *text = format("'workload':'coder','agent':%s,'from':'%s','to':'%s'%s", agent, from, to, more);

    add("tier", text);
}

static enum tier hold_after(uint64_t line) {
    cr_assert_eq(record_flush(record), 0);
    if (replay.revoked)
        replay_release(&replay);
    replay_read(SCRATCH, (struct entry_place){line, store_time}, &replay);
    const struct hold *hold = hold_find(&replay.tiers, "team", "coder");
    return hold ? hold->tier : TIER_NONE;
}

Test(replay, a_drop_is_a_hold_until_a_person_lifts_it_for_good) {
    move("'a'", "live", "leashed", "");
    move("'b'", "live", "practice", "");
    cr_expect_eq(hold_after(0), TIER_PRACTICE);
    cr_expect_eq(hold_after(2), TIER_NONE, "the store knows those");
    move("'b'", "practice", "live", ",'until':'2030-01-01T00:00:00Z'");
    cr_expect_eq(hold_after(0), TIER_PRACTICE);
    move("'b'", "live", "practice", ",'reason':'" EXPIRY_REASON "'");
    move("'b'", "practice", "live", "");
    cr_expect_eq(hold_after(0), TIER_LEASHED, "its sibling is still below its grant");
    add("agent", "'workload':'coder','agent':'a','event':'end'");
    move("null", "leashed", "live", "");
    cr_expect_eq(hold_after(0), TIER_NONE);
}

Test(replay, a_lockdown_is_no_drop_and_its_end_no_promotion) {
    add("lockdown", "'event':'freeze','by':'ann','reason':'breach'");
    move("'a'", "live", "practice", ",'reason':'" LOCKDOWN_REASON "breach'");
    cr_expect_eq(hold_after(0), TIER_NONE);
    cr_expect(lockdown_find(&replay.tiers, "team")->frozen);
    move("'a'", "live", "leashed", "");
    add("lockdown", "'event':'lift'");
    move("'a'", "practice", "leashed", ",'reason':'" LIFT_REASON "over'");
    add("lockdown", "'event':'start','pods':true");
    cr_expect_eq(hold_after(0), TIER_LEASHED);
    cr_expect_null(replay.tiers.lockdowns);
}

Test(replay, it_keeps_the_latest_of_credentials_policies_and_incidents) {
    add("credential", "'credential':'a','event':'revoke'");
    add("credential", "'credential':'b','event':'revoke'");
    add("credential", "'credential':'b','event':'restore'");
    add("policy", "'policy':'p','policyHash':'1','by':'ann'");
    add("policy", "'policy':'p','policyHash':'2','by':'ann'");
    add("incident", "'id':'41'");
    add("incident", "'id':'99-of-the-cluster'");
    add("note", "'text':'\\'type\\':\\'tier\\''");
    hold_after(0);
    cr_expect(json_object_object_length(replay.revoked) == 1 && json_object_object_get(replay.revoked, "a"));
    cr_expect(field_is(json_object_object_get(replay.applied, "p"), "policyHash", "2"));
    cr_expect_eq(replay.tiers.last_incident_id, 41);
    cr_expect_not(replay.has_agents);
}

Test(replay, a_record_that_began_after_the_store_is_read_whole) {
    move("'a'", "live", "leashed", "");
    cr_expect_eq(hold_after(5000), TIER_NONE);
    store_time = DAY - SECOND;
    cr_expect_eq(hold_after(5000), TIER_LEASHED);
}

Test(replay, a_persons_words_hide_no_demotion) {
    move("'a'", "live", "leashed", ",'by':'ann','reason':'" LOCKDOWN_REASON "suspected leak'");
    cr_expect_eq(hold_after(0), TIER_LEASHED);
}

Test(replay, a_policy_that_is_taken_back_leaves_the_one_before) {
    add("policy", "'policy':'p','policyHash':'2','by':'ann'");
    for (int i = 0; i < 2; i++) {
        add("policy", "'policy':'p','policyHash':'3','by':'ann'");
        add("policy", "'policy':'p','policyHash':'3','by':'daemon'");
    }
    add("policy", "'policy':'q','policyHash':'4','by':'ann'");
    add("policy", "'policy':'q','policyHash':'4','by':'daemon'");
    hold_after(0);
    cr_expect(field_is(json_object_object_get(replay.applied, "p"), "policyHash", "2"));
    cr_expect_eq(json_object_object_length(replay.applied), 1);
}
