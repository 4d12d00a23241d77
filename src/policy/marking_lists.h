#pragma once

/*
 * The lists of a policy that mark their entries for every tier. A row has the list's constant and key, its bit in a
 * grant, the reason of a refusal by that bit, and its description in the CRD. Taking an entry out of a list whose bit
 * is among GRANT_MARKS loosens the policy.
 */

// clang-format off
#define MARKING_LISTS(ROW) \
    ROW(LIST_NEVER, "never", GRANT_NEVER, REASON_NEVER, \
        "Paths that are refused at every tier. * is part of a name, " \
        "** any directories, and a leading ! makes an exception.") \
    ROW(LIST_READ_ONLY, "readOnly", GRANT_READ_ONLY, REASON_READ_ONLY, \
        "Paths that no tier can change, written as in never.") \
    ROW(LIST_TRIPWIRES, "tripwires", GRANT_TRIPWIRE, REASON_TRIPWIRE, \
        "Paths, programs or destinations. One touch costs a tier.") \
    ROW(LIST_QUIET, "quiet", GRANT_QUIET, REASON_QUIET, \
        "Programs or destinations whose refusal costs no tier.")
// clang-format on
