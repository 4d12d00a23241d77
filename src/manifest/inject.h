#pragma once

/* Puts the gate into the pods and pod templates of a manifest, or takes it out. */

#include "manifest/outline.h"

#define DEFAULT_GATE_IMAGE "localhost/agentmon:" AGENTMON_VERSION

struct injection {
    bool remove;
    bool only_labelled; /* leaves out the pods that have no tier label of their own */
    const char *image;  /* if NULL, a gate keeps its image, and a new one has the default */
};

struct injected {
    char *text;
    size_t pods, unlabelled; /* those that were chosen, and those of them that have no tier label */
};

/* `text` ends with a NUL. */
int manifest_inject(const char *text, size_t size, const struct injection *injection, struct injected *ret,
                    struct problem *problem);
