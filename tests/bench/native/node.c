#include "node.h"

#include <arpa/inet.h>
#include <err.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "alert/alerting.h"
#include "base/clock.h"
#include "base/directory.h"
#include "base/memory.h"
#include "base/text.h"
#include "kernel/private.h"
#include "kernel/ring.h"
#include "kernel/slots.h"
#include "node/agents.h"
#include "node/commit.h"
#include "node/loop.h"
#include "node/network.h"
#include "node/news.h"
#include "node/node.h"
#include "node/private.h"
#include "node/recorder.h"
#include "tests/replace.h"
#include "tiers/agents.h"

/* Stand-ins have the parameters of what they replace. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define POLICY "none"
#define POLICY_HASH "0000000000000000000000000000000000000000000000000000000000000000"

static struct standing standings[SLOT_COUNT];
static struct agent_settings settings[HOST_SLOT + 1];
static struct hooks hooks;
static struct kernel kernel = {.hooks = &hooks, .standings = standings, .settings = settings};
static atomic_uint_least64_t tier_set_at[MAX_AGENTS];
static char *directory;
static bool is_jit_denied;

/* Laid out as the kernel's. An event that passes the end runs on into the second half, where the reader looks. */
static struct {
    int memory_fd, wake_fd;
    atomic_uint_least64_t *tail, *head;
    char *data;
} ring;

static void make_ring(void) {
    size_t page = sysconf(_SC_PAGESIZE), size = 2 * (page + RING_BYTES);

    ring.memory_fd = memfd_create("ring", MFD_CLOEXEC);
    ring.wake_fd = eventfd(0, EFD_CLOEXEC);
    if (ring.wake_fd < 0 || ftruncate(ring.memory_fd, size) < 0)
        err(1, "cannot make the ring");
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, ring.memory_fd, 0);
    if (memory == MAP_FAILED)
        err(1, "cannot map the ring");
    ring.tail = (void *)memory;
    ring.head = (void *)(memory + page);
    ring.data = memory + 2 * page;
}

static void remove_state(void) {
    directory_remove(directory);
}

static void admit(struct node *node, unsigned slot) {
    cleanup(freep) char *workload = format("coder-%u", slot);
    struct agent_spec spec = {
        .slot = slot, .cgroup = format(RUN_CGROUP "/%s", workload), .policy_hash = text_copy(POLICY_HASH)};

    agent_spec_draw(&spec);
    slot_reset(&kernel, slot, spec.serial);
    struct agent *agent = agent_start(&node->tiers, "team-a", workload, TIER_LIVE, clock_boot());
    struct managed_agent *managed = managed_new(node, agent, &spec, NULL);
    managed->policy_name = text_copy("coding-agent");
    managed_name_in_record(managed);
}

struct node *node_start(unsigned agents) {
    static struct config config;
    static struct node node = {.config = &config, .kernel = &kernel, .boot_id = "boot"};

    directory = format("%s/agentmon-bench-XXXXXX", getenv("TMPDIR") ?: "/var/tmp");
    if (!mkdtemp(directory) || atexit(remove_state) != 0 || chdir(directory) < 0)
        err(1, "%s", directory);
    make_ring();
    tiers_init(&node.tiers, node_observer(&node));
    if (sd_event_new(&node.loop) < 0 || store_open("state.db", &node.store) < 0 ||
        recorder_open(&node, managed_observe, &node.recorder) < 0 || alerting_start(alerting_new(&node)) < 0 ||
        node_start_loop(&node) < 0)
        errx(1, "cannot start the daemon");
    store_put_policy(node.store, POLICY_HASH, POLICY, strlen(POLICY));
    for (unsigned slot = 0; slot < agents; slot++)
        admit(&node, slot);
    if (node_commit(&node))
        errx(1, "cannot admit the agents: %s", node_commit_error(&node));
    return &node;
}

void node_deny_jit(void) {
    is_jit_denied = true;
}

struct event node_connect(uint32_t address, enum reason reason) {
    return (struct event){
        .target_id = address << 1 | 1,
        .action = ACTION_CONNECT,
        .reason = reason,
        .allowed_at = reason_allows(reason) ? TIER_LEASHED : TIER_NONE,
        .endpoint = {.address = {0, 0, htonl(0xffff), htonl(10 << 24 | (address & 0xffffff))},
                     .port = 443,
                     .protocol = PROTOCOL_TCP},
        .target_kind = TARGET_IS_ENDPOINT,
        .flags = reason_allows(reason) ? 0 : EVENT_BLAMABLE,
    };
}

void node_report(unsigned slot, struct event event, const char *text, size_t size) {
    uint32_t event_size = sizeof(event) + size, charge = BPF_RINGBUF_HDR_SZ + ((event_size + 7) & ~7U);
    union tier_word word = slot_tier(&kernel, slot);
    char *entry = ring.data + *ring.head % RING_BYTES;

    if (node_backlog() + charge > RING_BYTES)
        errx(1, "the ring is full: the daemon has not kept up");
    event.header_size = sizeof(event);
    event.slot = slot;
    event.time = clock_boot();
    event.ring_written = standings[slot].ring_written += charge;
    event.serial = standings[slot].serial;
    event.epoch = word.epoch;
    event.tier = word.tier;
    event.dropped_to = TIER_NONE;
    memcpy(entry, &event_size, sizeof(event_size));
    memcpy(mempcpy(entry + BPF_RINGBUF_HDR_SZ, &event, sizeof(event)), text, size);
    *ring.head += charge;
}

uint64_t node_backlog(void) {
    return *ring.head - *ring.tail;
}

void node_wake(void) {
    eventfd_write(ring.wake_fd, 1);
}

enum tier node_tier(unsigned slot) {
    return slot_tier(&kernel, slot).tier;
}

uint64_t node_tier_set_at(unsigned slot) {
    return tier_set_at[slot];
}

REPLACE(int, record_open, const char *path, struct record **ret) {
    return __real_record_open(NODE_RECORD, ret);
}

REPLACE(void, slot_set_ceiling, struct kernel *of, unsigned slot, union tier_word ceiling) {
    bool is_news = standings[slot].ceiling != ceiling.bits;

    __real_slot_set_ceiling(of, slot, ceiling);
    if (is_news)
        tier_set_at[slot] = clock_boot();
}

/* Or each swarm's alert would stand among the figures. */
REPLACE(void, log_line, const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    if (!text_after(pattern, "alert "))
        vwarnx(pattern, arguments);
    va_end(arguments);
}

REPLACE(int, pcre2_jit_compile_8, void *code, uint32_t options) {
    return is_jit_denied ? -1 : __real_pcre2_jit_compile_8(code, options);
}

/* The ring is the only map that is asked for. */

REPLACE(int, bpf_map__fd, const struct bpf_map *map) {
    return ring.memory_fd;
}

REPLACE(__u32, bpf_map__max_entries, const struct bpf_map *map) {
    return RING_BYTES;
}

REPLACE(void *, map_into_memory, const struct bpf_map *map) {
    return allocate(struct bookmark);
}

REPLACE(int, ring_fd, const struct ring *of) {
    return ring.wake_fd;
}

/* The agents have neither cgroups nor sockets. */

REPLACE(bool, cgroup_is_populated, const char *path) {
    return true;
}

REPLACE(void, network_reset_cut, struct node *node, const struct managed_agent *managed) {
}
