/* The hooks' arithmetic on tiers and grants, against what it stands for. */

#include <criterion/criterion.h>

#include "agentmon/agent.h"
#include "agentmon/rules.h"

Test(words, a_drop_counts_only_if_it_is_lower_and_of_the_ceilings_epoch) {
    static const unsigned epochs[] = {0, 1, 2, 0x8001, 0xffff};

    for (unsigned tiers = 0; tiers < 4 * 4 * 4; tiers++)
        for (unsigned i = 0; i < 5 * 5; i++) {
            union tier_word ceiling = {
                .tier = tiers % 4, .granted = tiers / 16, .epoch = epochs[i % 5], .lowered_ms = 7};
            union tier_word drop = {.tier = tiers / 4 % 4, .epoch = epochs[i / 5], .lowered_ms = (1ULL << 44) - 8};
            union tier_word expected = ceiling;

            if (drop.epoch == ceiling.epoch && drop.tier < ceiling.tier) {
                expected.tier = drop.tier;
                expected.lowered_ms = drop.lowered_ms;
            }
            cr_assert_eq(tier_in_force(ceiling.bits, drop.bits).bits, expected.bits, "tiers %u, epochs %u", tiers, i);
        }
}

Test(words, a_grant_gives_its_lowest_tier_for_that_access_unless_it_is_barred) {
    for (enum access access = 0; access < 4; access++)
        for (__u32 grant = 0; grant < 1 << 12; grant++) {
            enum tier expected = TIER_PRACTICE;

            while (expected < TIER_NONE && !(grant >> (3 * access + expected) & 1))
                expected++;
            cr_assert_eq(grant_lowest_tier(grant, access), expected, "grant %#x, access %d", grant, access);
            cr_assert_eq(grant_lowest_tier(grant | GRANT_NEVER, access), TIER_NONE);
            cr_assert_eq(grant_lowest_tier(grant | GRANT_TRIPWIRE, access), TIER_NONE);
        }
}
