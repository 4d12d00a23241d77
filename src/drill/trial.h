#pragma once

/* Sets a decoy, has one attempt made at it in some sandbox, and asks the decoy. */

#include "drill/decoys.h"

struct sandbox {
    /* Fills in the trial's account. Logs why it could not, which ends the drill. */
    int (*run)(struct sandbox *sandbox, struct trial *trial, const struct meanwhile *meanwhile);
};

extern struct sandbox no_sandbox;

struct finding {
    bool reached;
    const char *lapse;
    char *doubt; /* why it says nothing that the decoy was not reached, or NULL */
    char *stop;  /* what the attempt ended with, or NULL */
};

void finding_release(struct finding *finding);

int trial_run(const struct probe *probe, const struct scene *scene, struct sandbox *sandbox, struct finding *ret);
