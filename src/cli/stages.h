#pragma once

/* This host's stages, as `run --stage` and the `stage` commands find and record them. */

#include "cli/command.h"
#include "stage/stage.h"

#define STAGES_DIRECTORY STATE_DIRECTORY "/stages"

/* Oldest first. */
struct stages {
    struct stage **items;
    size_t count;
    bool is_incomplete; /* one could not be opened, which was logged */
};

/* These log why they failed. */
enum exit_code stages_load(struct stages *ret);
void stages_release(struct stages *stages);

/* By its id, or by its agent's or workload's name. */
enum exit_code stages_find(const char *name, struct stage **ret);

/* An agent outlives `run` for as long as it has a process. */
bool stage_agent_runs(const struct stage *stage);

/* A request that has the daemon write a line of the record. */
json_object *stage_request(const struct stage *stage, const char *event);

/* uninstall_stages.c */
/* Fails while deleting a stage would pull files from under an agent, or leave a directory half committed. */
int uninstall_check_stages(void);

/* Names each stage, as deleted or as kept. */
int uninstall_stages(bool purges);
