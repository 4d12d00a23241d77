/* The daemon's own loop, rules, credentials, record and store, on the kernel of tests/kills/machine.h. */

#include <err.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>

#include "alert/alerting.h"
#include "base/text.h"
#include "broker/credentials.h"
#include "broker/listeners.h"
#include "broker/placeholder_key.h"
#include "broker/private.h"
#include "host/loopback.h"
#include "kernel/gateway.h"
#include "kernel/slots.h"
#include "node/agents.h"
#include "node/binding.h"
#include "node/commit.h"
#include "node/loop.h"
#include "node/node.h"
#include "node/policy_source.h"
#include "node/private.h"
#include "parts.h"
#include "tests/kills/machine.h"
#include "tests/replace.h"
#include "tiers/agents.h"

/* Stand-ins have the parameters of what they replace. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define ROUTE(name, scheme)                                                                                            \
    "{name: " name ", upstream: '" scheme "://127.0.0.1:%u', allow: ['POST /v1/**'], tools: ['tool_*'], "              \
    "credential: {name: " name ", header: x-api-key}}"
#define POLICY                                                                                                         \
    "{apiVersion: agentmon.io/v1, kind: AgentPolicy, metadata: {name: bench}, "                                        \
    "spec: {live: {routes: [" ROUTE("plain", "http") ", " ROUTE("tls", "https") "]}}}"
#define CONFIG                                                                                                         \
    "{credentials: {plain: {file: key, upstream: 'http://127.0.0.1:%u'}, "                                             \
    "tls: {file: key, upstream: 'https://127.0.0.1:%u'}}, gateway: {caFile: trusted.pem}}"

static char *policy, *config;
static int report[2];

static uint16_t admit(struct node *node, struct broker *broker, unsigned seat) {
    struct agent_spec spec = {.serial = seat + 1,
                              .slot = seat,
                              .cgroup = format("/%u", seat),
                              .policy_hash = policy_hash(policy, strlen(policy))};
    cleanup(policy_source_release) struct policy_source source = {0};
    cleanup(freep) char *name = format("agent-%u", seat);
    struct problem problem = {0};

    store_put_policy(node->store, spec.policy_hash, policy, strlen(policy));
    if (policy_source_load(node->store, spec.policy_hash, &source, &problem) < 0)
        errx(1, "policy: %s", problem.text);
    slot_reset(node->kernel, seat, spec.serial);

    struct agent *agent = agent_start(&node->tiers, "bench", name, TIER_LIVE, clock_boot());
    struct managed_agent *managed = managed_new(node, agent, &spec, source.policy);
    managed_bind(node, managed);
    node_commit(node);
    if (listener_follow(broker, managed) < 0)
        errx(1, "%s has no listener", name);
    return listener_of(broker, managed)->loopback->port;
}

static void serve(struct node *node) {
    cleanup(freep) char *file = format("%s/config.yaml", get_current_dir_name());
    struct problem problem = {0};
    uint16_t ports[AGENTS];
    struct config *parsed;
    struct broker *broker;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (config_parse(config, strlen(config), file, &parsed, &problem) < 0)
        errx(1, "config: %s", problem.text);
    node_set_config(node, parsed);
    if (broker_open(node, alerting_new(node), &broker) < 0)
        errx(1, "cannot read the store");
    credentials_configure(broker);
    for (unsigned seat = 0; seat < AGENTS; seat++)
        ports[seat] = admit(node, broker, seat);
    if (node_start_loop(node) < 0)
        errx(1, "cannot start");

    pid_t gateway = first_child(getpid());
    if (write(report[1], ports, sizeof(ports)) > 0 && write(report[1], &gateway, sizeof(gateway)) > 0)
        sd_event_loop(node->loop);
}

pid_t start_daemon(uint16_t plain_port, uint16_t tls_port, uint16_t ret_ports[static AGENTS]) {
    pid_t gateway;

    policy = format(POLICY, plain_port, tls_port);
    config = format(CONFIG, plain_port, tls_port);
    if (pipe(report) < 0)
        err(1, "pipe");
    if (start_child() == 0) {
        machine_reset();
        machine_run_daemon(serve);
        _exit(1);
    }
    close(report[1]);
    if (read(report[0], ret_ports, AGENTS * sizeof(*ret_ports)) <= 0 || read(report[0], &gateway, sizeof(gateway)) <= 0)
        errx(1, "the daemon did not start: see %s/daemon.log", get_current_dir_name());
    return gateway;
}

/* What needs BPF, cgroups or root. */

REPLACE(int, ring_fd, const struct ring *ring) {
    static int quiet;

    return quiet = quiet ?: eventfd(0, 0);
}

REPLACE(int, kernel_weigh_request, struct kernel *kernel, struct request_weighing *request) {
    request->event.tier = machine_tier(request->event.slot);
    return 0;
}

REPLACE(int, kernel_guard_credential, struct kernel *kernel, int fd, uint32_t stamp) {
    return 0;
}

REPLACE(int, in_network_namespace, int namespace_fd, int (*work)(void *context), void *context) {
    return work(context);
}

REPLACE(bool, cgroup_holds, const char *path, uint64_t id) {
    return true;
}

REPLACE(char *, placeholder_key, const char *workspace, const char *workload) {
    return text_copy(workload);
}

REPLACE(int, account_enter, void) {
    return 0;
}
