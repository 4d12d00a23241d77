#pragma once

/* Which maps outlast the daemon. */

#include <stdbool.h>

#include "agentmon/inheritance.h"

/* Raise it whenever a pinned map's shape or meaning changes, so that earlier releases keep their hands off. */
#define LAYOUT 7

static const struct {
    const char *name;
    bool fixed;
    enum migrated_map migrated_map;
} pinned_maps[] = {
    /*
     * The old and the new programs must share these, since a copy could miss a drop, an event or the end of a mark. So
     * their shapes never change: a new field takes from `spare`.
     */
    {"standings", .fixed = true},
    {"ring", .fixed = true},
    {"bookmark", .fixed = true},
    {"bindings", .fixed = true},
    {"levels", .fixed = true},
    {"set_ups", .fixed = true},
    {"ipc_makers", .fixed = true},
    {"own_sockets", .fixed = true},
    {"handovers", .fixed = true},
    {"rule_loads", .fixed = true},
    {"binding_changes", .fixed = true},
    {"given_files", .fixed = true},
    {"quick_writes", .fixed = true},

    {.name = "labels"},
    {.name = "identities"},
    {.name = "container_names"},
    {.name = "container_ids"},
    {.name = "rules"},
    {.name = "settings"},
    {.name = "own_directories"},
    {.name = "credentials"},
    {.name = "credential_sieve"},
    {.name = "histories"},
    {.name = "traffics"},
    {.name = "last_tiers"},
    {.name = "hints"},
    {.name = "known_skips"},
    {.name = "unix_connections"},
    {.name = "address_order"},
    {"addresses", .migrated_map = MIGRATED_ADDRESSES},
    {"sockets", .migrated_map = MIGRATED_SOCKETS},
    {"hellos", .migrated_map = MIGRATED_HELLOS},
    {"dialogues", .migrated_map = MIGRATED_DIALOGUES},
};
