/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * A compiled policy is a tree, stored as entries of one hash map. An entry's key is its parent's id plus the exact
 * bytes of one step, so no verdict rests on a hash of what an agent chose, and a verdict's cost does not depend on the
 * number of rules. Matching walks down from a root and ORs together the grants that it passes.
 *
 * The tree has a path only as far as its first wildcard. The rest of all patterns make one deterministic automaton,
 * whose edges are entries too. A node of the tree says which state the automaton has reached there, and includes what
 * the patterns grant there. So a component that the tree has costs one lookup, and any other at most two for each byte.
 */

#include <linux/types.h>

#include "agentmon/tier.h"

#define RULE_STEP_BYTES 26

enum rule_step {
    /* Roots have parent 0 and no bytes. A root that a policy does not need may be absent. */
    RULE_ROOT_PATHS = 1,
    RULE_ROOT_IPV4,
    RULE_ROOT_IPV6,
    RULE_ROOT_NAMES,    /* host names: a text step for each label, last label first, in lower case */
    RULE_ROOT_ABSTRACT, /* abstract Unix sockets: the name, without its NUL, is one text step */
    RULE_ROOT_LISTEN,   /* TCP_PORTS hang straight below it */
    /* A path component is cut into whole PARTs of RULE_STEP_BYTES, then one END of fewer bytes, possibly none. */
    RULE_TEXT_PART = 16,
    RULE_TEXT_END,
    RULE_TEXT_PREFIX, /* in place of END, for an abstract socket's name that ends in `*` */
    /* Here `length` counts bits, and the bytes are in network order with the other bits zero. */
    RULE_NETWORK,   /* 4 or 16 bytes, below an address root */
    RULE_TCP_PORTS, /* 2 bytes, below a network; a port range is cut into aligned blocks */
    RULE_UDP_PORTS,
    /* These have no bytes. */
    RULE_ANY_BELOW, /* below a name's node: the rule `*.name` */
    RULE_SELF,      /* below a name rule: a copy of its node, so that the id alone finds it */
    /* Below a state of the automaton. The node of an edge has the id of the state that it leads to, or 0. */
    RULE_BYTE,       /* 8 bits; a slash ends the component */
    RULE_OTHER_BYTE, /* any that has no edge of its own */
    RULE_CLASS,      /* its id is the same for all states in which the same marks and exceptions can still match */
    RULE_MOVE,       /* 32 bits, below a class: a directory may move from there to this other class */
};

/* States and classes have this bit in their ids. Alone, it is the class of a place where no mark can match any more. */
#define PATTERN_ID (1U << 30)

struct rule_key {
    __u64 ruleset; /* 0 as compiled; the loader fills it in */
    __u32 parent;
    __u8 step;
    __u8 length;
    __u8 bytes[RULE_STEP_BYTES]; /* zero past the end */
};

struct rule_node {
    __u32 id; /* from 1, unique within the ruleset */
    __u32 grant;
    __u64 lengths[3]; /* bit N: some PREFIX, NETWORK or PORTS child has length N */
};

/* A step of a path needs no lengths past the first word, and keeps these there. Sets of bytes use BYTE_BIT. */
struct __attribute__((may_alias)) rule_step_extras {
    union {
        struct {           /* at the end of a component */
            __u32 pattern; /* the automaton's state, or 0 */
            __u32 lifts;   /* the marks that an exception takes away from here down */
            __u32 alike;   /* all names below that begin with one of these bytes match as a NUL would */
        };
        struct {         /* within one */
            __u32 edges; /* the bytes for which the state has an edge */
            __u32 stays; /* whether every other byte leads back to it */
        };
    };
};

#define BYTE_BIT(byte) (1U << (byte) % 32U)
#define rule_extras(node) ((struct rule_step_extras *)&(node)->lengths[1])

_Static_assert(sizeof(struct rule_key) == 40, "no holes");
_Static_assert(sizeof(struct rule_node) == 32, "no holes");

enum access {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_EXEC,
    ACCESS_CONNECT,
};

/* One bit for each access and each tier from `tier` up: a tier adds to the one below. */
#define GRANT(access, tier) (((7U << (tier)) & 7U) << (3 * (access)))
#define GRANT_WITHHELD (1U << 12)         /* learning does not open it */
#define GRANT_WITHHELD_CHANGES (1U << 22) /* learning opens it only to reading and running */
#define GRANT_READ_ONLY (1U << 13)
#define GRANT_SECRET (1U << 14)    /* a well-known place of secrets */
#define GRANT_PROTECTED (1U << 15) /* something outside the agent will run it */
#define GRANT_OWN_COPY (1U << 21)  /* only the agent's own copy of it may be changed */
#define GRANT_SEALED (1U << 23)    /* the same, but no exception lifts it */
#define GRANT_NEVER (1U << 24)
#define GRANT_TRIPWIRE (1U << 25)
#define GRANT_QUIET (1U << 26)
#define GRANT_REDIRECTABLE (1U << 27) /* its links lead through a place that the agent can write */
/* These describe one node, and do not pass to what lies below it. */
#define GRANT_SUFFIX (1U << 28)    /* in the host's rules: resolvers append this name to others */
#define GRANT_WILDCARD (1U << 29)  /* it has a child RULE_ANY_BELOW */
#define GRANT_SHELTERS (1U << 30)  /* a mark or an exception spells out this directory, so it must stay in place */
#define GRANT_PROC_SELF (1U << 31) /* this is /proc, and it has a child `self` */
#define GRANT_LOCAL (GRANT_SUFFIX | GRANT_WILDCARD | GRANT_SHELTERS | GRANT_PROC_SELF)

/* These marks refuse at every tier, whatever allows. The other two stop only learning. */
#define GRANT_NO_ACCESS (GRANT_NEVER | GRANT_TRIPWIRE | GRANT_SECRET)
#define GRANT_NO_CHANGE (GRANT_READ_ONLY | GRANT_PROTECTED | GRANT_SEALED)
#define GRANT_MARKS (GRANT_NO_ACCESS | GRANT_NO_CHANGE | GRANT_WITHHELD | GRANT_WITHHELD_CHANGES)

/*
 * The node of a name rule, exact or wildcard, has this bit in its id, and the other bits come from the rule's text. So
 * a learned address, which keeps that id, means the same under the next ruleset. Only the most specific rule that fits
 * a name counts: its node carries the marks, the ports and the lowest tier of every wildcard that covers it too.
 */
#define NAME_RULE (1U << 31)
#define NO_NAME_RULE (NAME_RULE - 1) /* the id of no node */

/*
 * The host has a ruleset of its own, which says what agents' hooks need to know of it. On addresses, for every TCP
 * port:
 */
#define HOST_RESOLVER (1U << 16)          /* port 53 only */
#define HOST_NODE (1U << 17)              /* the node's own address */
#define HOST_UPSTREAM_RESOLVER (1U << 20) /* not the cluster's, so it would send names in that zone on */
/* On names, and all below them: */
#define HOST_LOCAL_ZONE (1U << 18) /* queries there go no further than the resolver */
#define HOST_QUIET_ZONE (1U << 19) /* reverse lookups, and localhost */

#define PODMAN_SUFFIX "dns.podman" /* of the containers on a network of Podman's */

/*
 * The kubelet keeps the files of a secret or config volume in a directory such as `..2026_03_01_09_30_00.123`, which
 * it replaces at each update. Rules and paths both leave that component out, so a file keeps the name that users see.
 */
#define VOLUME_STAMP_BYTES 22

static inline int is_volume_stamp(const char start[static VOLUME_STAMP_BYTES]) {
    return start[0] == '.' && start[1] == '.' && start[2] == '2' && start[6] == '_' && start[9] == '_' &&
           start[12] == '_' && start[15] == '_' && start[18] == '_' && start[21] == '.';
}

/* The grant's marks that refuse this access. */
static inline __u32 grant_refusing(__u32 grant, enum access access) {
    return grant & (GRANT_NO_ACCESS | GRANT_NO_CHANGE * (1U << ACCESS_WRITE >> access & 1));
}

static inline enum tier grant_lowest_tier(__u32 grant, enum access access) {
    /* Two bits for each set of tiers: its lowest, or TIER_NONE. Branches would multiply the verifier's work. */
    const __u32 lowest = 0x1213;

    return grant_refusing(grant, access) ? TIER_NONE : lowest >> 2 * (grant >> (3 * access) & 7) & 3;
}
