#pragma once

/* A run is one agent from its start to its end. Each has a small tally; only those that are listed have more. */

#include <uthash.h>

#include "record/entry.h"
#include "tiers/tier.h"

#define MAX_RUNS 250000
#define MAX_LISTED_RUNS 500 /* and as many again that signalled */

struct run {
    char *id; /* the record's `run`, or `line-SEQ` where an earlier release wrote none */
    char *policy, *policy_hash;
    char *group; /* the value of the tag that is compared; may be NULL */
    int64_t decisions, refused, signals, notes;
    enum tier highest_tier;
    bool noted_awareness, started_lower, has_start, has_ended, is_pod;
    bool is_counted_whole; /* it began within the period */
    json_object *listed;   /* its entry in the report, or NULL */
    UT_hash_handle hh;
};

struct runs {
    const char *compared_tag;
    struct run *by_id;    /* in the order of their first lines */
    json_object *by_name; /* WORKSPACE/NAME to the id of its latest run */
    size_t listed, open;
};

/* The run that a line about an agent belongs to, which is added if it is new. NULL past MAX_RUNS. */
struct run *runs_find(struct runs *runs, const struct entry *entry);
bool runs_have_id(const struct runs *runs, const char *id);
bool runs_have_name(const struct runs *runs, const char *workspace, const char *agent);

/* Follows its start, end, tier and policy. */
void run_follow(struct runs *runs, struct run *run, const struct entry *entry);
void run_count(struct runs *runs, struct run *run, const struct entry *entry);

/* For a `policy` line. Returns whether it switched any of them. */
bool runs_switch_policy(struct runs *runs, const struct entry *entry);

void runs_forget(struct runs *runs, struct run *run, const struct entry *entry);
void runs_write(const struct runs *runs, json_object *report);
void runs_release(struct runs *runs);
