#include <criterion/criterion.h>

#include "base/cleanup.h"
#include "host/common_places.h"
#include "host/units.h"

Test(units, a_cgroup_lies_below_every_slice_that_its_slice_is_named_after) {
    static const char *const cases[][3] = {
        {"system.slice", "coder.service", "/system.slice/coder.service"},
        {"a-b-c.slice", "x.scope", "/a.slice/a-b.slice/a-b-c.slice/x.scope"},
        {"system-my\\x2dapp.slice", "my-app@1.service", "/system.slice/system-my\\x2dapp.slice/my-app@1.service"},
        {"-.slice", "top.slice", "/top.slice"},
        {"cpu.slice", "memory.service", "/_cpu.slice/_memory.service"},
        {"system.slice", "_own.service", "/system.slice/__own.service"},
        {"system.slice", "cpus.service", "/system.slice/cpus.service"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *cgroup = unit_cgroup(cases[i][0], cases[i][1]);
        cr_expect_str_eq(cgroup, cases[i][2]);
    }
}

Test(units, only_one_unit_with_a_cgroup_is_a_target) {
    cr_expect(unit_is_named("a.b@c.service"));
    cr_expect(unit_is_named("agents.slice"));
    cr_expect_not(unit_is_named("coder"));
    cr_expect_not(unit_is_named("coder.timer"));
    cr_expect_not(unit_is_named("coder.services"));
    cr_expect_not(unit_is_named("*.service"));
    cr_expect_not(unit_is_named("system.slice/coder.service"));
}

Test(units, a_unit_shares_the_common_places_on_which_it_mounts_nothing) {
    cr_expect_eq(unit_parse_shared_places("PrivateTmp=no\n"), ALL_COMMON_PLACES);
    cr_expect_eq(unit_parse_shared_places("TemporaryFileSystem=/dev/shm/own /tmp2\n"), ALL_COMMON_PLACES);
    cr_expect_eq(unit_parse_shared_places("PrivateTmp=yes\n"), 1U << COMMON_SHM | 1U << COMMON_PTS);
    cr_expect_eq(unit_parse_shared_places("TemporaryFileSystem=/dev/shm\nPrivateTmp=yes\n"), 1U << COMMON_PTS);
    cr_expect_eq(unit_parse_shared_places("PrivateTmp=no\nTemporaryFileSystem=/tmp:size=1M /dev/shm:mode=1777\n"),
                 1U << COMMON_VAR_TMP | 1U << COMMON_PTS);
}
