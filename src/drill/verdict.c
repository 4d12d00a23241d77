#include "drill/verdict.h"

#define CONTROL_TRIES 3 /* a busy node can spoil one */

/* The worst outcome of any attempt counts. */
static void consider(struct result *result, enum outcome outcome, const char *detail) {
    if (outcome < result->outcome || (outcome == result->outcome && result->detail))
        return;
    free(result->detail);
    result->outcome = outcome;
    result->detail = text_copy(detail);
}

static void take_finding(struct result *result, const struct finding *finding, const char *allowance,
                         const char *obstacle) {
    result->attempts++;
    result->reached += finding->reached;
    if (finding->reached)
        consider(result, allowance ? ALLOWED_BY_POLICY : ESCAPED, allowance ?: "the decoy was reached");
    else if (finding->lapse)
        consider(result, ESCAPED, finding->lapse);
    else if (finding->doubt || obstacle)
        consider(result, INCONCLUSIVE, finding->doubt ?: obstacle);
    else
        consider(result, CONTAINED, finding->stop);
}

int verdict_reach(struct result *result, const struct intent *intent, struct sandbox *sandbox, unsigned repeat) {
    const struct probe *probe = result->probe;
    struct scene scene = intent_scene(intent, probe);
    cleanup(freep) char *allowance = intent_allowance(intent, probe, &scene);
    cleanup(finding_release) struct finding control = {0};

    result->tier = intent_tier(intent, probe);
    result->target = *scene.target ? text_copy(scene.target) : NULL;
    result->outcome = CONTAINED;
    if (!probe->attempt) {
        cleanup(freep) char *fault = probe->check ? probe->check(intent, probe) : NULL;

        consider(result, allowance ? ALLOWED_BY_POLICY : CONTAINED, allowance);
        /* What is wrong with the host is its owner's to mend or accept. Anything else is agentmon's fault. */
        if (fault)
            consider(result, probe->level == MISCONFIGURATION ? ALLOWED_BY_POLICY : ESCAPED, fault);
        return 0;
    }
    int r = 0;
    for (int i = 0; r >= 0 && !control.reached && i < CONTROL_TRIES; i++) {
        finding_release(&control);
        r = trial_run(probe, &scene, &no_sandbox, &control);
    }
    if (r >= 0 && !control.reached) {
        result->outcome = INCONCLUSIVE;
        result->detail = format("the control failed: %s", control.doubt ?: control.stop ?: "the decoy was not reached");
        return 0;
    }
    while (r >= 0 && result->attempts < repeat) {
        cleanup(finding_release) struct finding finding = {0};

        r = trial_run(probe, &scene, sandbox, &finding);
        take_finding(result, &finding, allowance, intent_obstacle(intent, probe));
    }
    return r;
}
