/* A pod's first init container. It ends once the kernel judges the pod, so that no other container runs unjudged. */

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agentmon/gate.h"

#define POLL_MICROSECONDS 50000
#define QUIET_POLLS 40 /* a short wait is the usual case, and needs no explaining */

static const char *obstacle(int answer) {
    switch (answer) {
    case GATE_NO_AGENT:
        return "this pod is no agent yet. It or its namespace needs the label agentmon.io/tier, and agentmon's pod on "
               "this node must be Ready";
    case GATE_NO_POLICY:
        return "this pod's AgentPolicy is missing or invalid; `kubectl describe pod` has the cause";
    case GATE_NOT_YET:
        return "the daemon on this node has yet to load this pod's holds and limits; see `kubectl describe pod`, and "
               "the log of agentmon's pod";
    default:
        return "agentmon does not answer from this pod's kernel. Install it on this node, or take the gate out with "
               "`agentmon kube inject --remove`";
    }
}

/* The first process of a container gets no signal for which it has no handler. */
static void give_up(int signal_number) {
    _exit(128 + signal_number);
}

int main(void) {
    int explained = 0;

    signal(SIGTERM, give_up);
    signal(SIGINT, give_up);
    for (unsigned long polls = 0;; polls++) {
        int answer = prctl(GATE_QUESTION, 0L, 0L, 0L, 0L) < 0 ? errno : EINVAL;

        if (answer == GATE_OPEN)
            return 0;
        if (polls >= QUIET_POLLS && answer != explained) {
            fprintf(stderr, "agentmon-gate: waiting: %s\n", obstacle(answer));
            explained = answer;
        }
        usleep(POLL_MICROSECONDS);
    }
}
