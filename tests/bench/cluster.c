/* The API load of 1,000 nodes with 10,000 pods: the real correlator on each node, and an API in memory. */

#include <inttypes.h>
#include <sys/param.h>

#include "base/memory.h"
#include "kube/fleet.h"

#define NODES 1000
#define PODS 10000
#define WORKLOADS 200
#define NAMESPACES 50
#define TRIALS 200

static struct fleet_pod *place(size_t workload) {
    cleanup(freep) char *namespace = format("team-%zu", workload % NAMESPACES);
    cleanup(freep) char *name = format("agents-%zu", workload);

    return pod_place(&fleet.nodes[fleet_random(fleet.node_count)], namespace, name, TIER_LIVE);
}

static void idle(void) {
}

static void churn(void) {
    for (size_t i = 0; i < PODS; i++) {
        pod_stop(fleet.pods[i]);
        place(i % WORKLOADS);
        fleet_wait(9 * MINUTE / PODS);
    }
}

static void lone_refusals(void) {
    for (size_t i = 0; i < PODS; i++)
        pod_try(fleet.pods[i], i);
}

static void one_scanner(void) {
    for (unsigned address = 0; address < 10000; address++) {
        pod_try(fleet.pods[0], address);
        fleet_wait(20 * MILLISECOND);
    }
}

static void one_swarm(void) {
    for (size_t i = 0; i < 3; i++)
        pod_try(fleet.pods[i * NAMESPACES], 1);
}

static void one_namespace(void) {
    for (size_t i = 0; i < PODS; i += NAMESPACES)
        pod_try(fleet.pods[i], 1);
}

static void everyone(void) {
    for (size_t i = 0; i < PODS; i++)
        pod_try(fleet.pods[i], 1);
}

static double seconds_to_last_drop(uint64_t since) {
    uint64_t last = since;

    for (size_t i = 0; i < fleet.pod_count; i++)
        last = MAX(last, fleet.pods[i]->dropped_at);
    return (double)(last - since) / SECOND;
}

static void measure(const char *title, void (*play)(void)) {
    fleet_begin(NODES, 1);
    for (size_t i = 0; i < PODS; i++)
        place(i % WORKLOADS);
    fleet_wait(MINUTE);
    const struct traffic *traffic = &fleet.api.traffic;
    uint64_t start = fleet.now;

    fleet.api.traffic = (struct traffic){0};
    play();
    fleet_wait(start + 10 * MINUTE - fleet.now);
    printf("| %s | %" PRIu64 " | %" PRIu64 " | %" PRIu64 " | %" PRIu64 " | %" PRIu64 " | %.1f | %zu | %.1f s |\n",
           title, traffic->reads, traffic->writes, traffic->conflicts, traffic->event_writes, traffic->watch_events,
           traffic->bytes / 1e6, fleet.delivery_count, seconds_to_last_drop(start));
    fleet_end();
}

/* All three at once, so that their writes collide. */
static void measure_delay(void) {
    double most = 0, sum = 0;

    for (unsigned seed = 1; seed <= TRIALS; seed++) {
        fleet_begin(3, seed);
        for (size_t i = 0; i < 3; i++)
            pod_start(&fleet.nodes[i], "team", "agents", TIER_LIVE);
        uint64_t start = fleet.now;
        for (size_t i = 0; i < 3; i++)
            pod_try(fleet.pods[i], 1);
        fleet_wait(MINUTE);
        most = MAX(most, seconds_to_last_drop(start));
        sum += seconds_to_last_drop(start);
        fleet_end();
    }
    printf("Third refusal to last drop, in %d swarms on 3 nodes: mean %.2f s, worst %.2f s\n", TRIALS, sum / TRIALS,
           most);
}

int main(void) {
    printf("%d nodes, %d pods, %d workloads, %d namespaces; 10 minutes each; two watches a node\n", NODES, PODS,
           WORKLOADS, NAMESPACES);
    puts("| Case | Reads | Writes | Conflicts | Events | Watch events | MB | Notifications | Last drop |");
    measure("Idle", idle);
    measure("Every pod is replaced", churn);
    measure("Every pod is refused an address of its own", lone_refusals);
    measure("One pod tries 10,000 addresses", one_scanner);
    measure("A swarm of 3", one_swarm);
    measure("A swarm of a whole namespace", one_namespace);
    measure("Every pod tries one address at once", everyone);
    measure_delay();
    return 0;
}
