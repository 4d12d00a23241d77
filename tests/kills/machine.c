#include "machine.h"

#include <assert.h>
#include <criterion/criterion.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "alert/alerting.h"
#include "base/clock.h"
#include "base/directory.h"
#include "base/file.h"
#include "kernel/private.h"
#include "kernel/slots.h"
#include "node/agents.h"
#include "node/binding.h"
#include "node/loop.h"
#include "node/network.h"
#include "node/news.h"
#include "node/node.h"
#include "node/private.h"
#include "node/recorder.h"
#include "node/rules.h"
#include "record/writer.h"
#include "store/database.h"
#include "tests/replace.h"

/* Stand-ins have the parameters of what they replace. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define STORE "state.db"

struct machine *machine;
static char test_directory[] = "/tmp/agentmon-kills-XXXXXX";

void machine_enter(void) {
    cr_assert(mkdtemp(test_directory) && chdir(test_directory) == 0);
}

void machine_leave(void) {
    directory_remove(test_directory);
}

void machine_reset(void) {
    if (machine)
        munmap(machine, sizeof(*machine));
    machine = mmap(NULL, sizeof(*machine), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(machine, MAP_FAILED);
    directory_remove(RECORD);
    unlink(STORE);
    unlink(STORE "-wal");
    unlink(STORE "-shm");
}

void machine_kill(void) {
    raise(SIGKILL);
    abort();
}

static bool is_last_step(void) {
    return machine && machine->steps_left && !machine->is_spared && --machine->steps_left == 0;
}

static void step(void) {
    if (is_last_step())
        machine_kill();
}

/* In the order of daemon_run. */
static void run_daemon(void (*work)(struct node *node)) {
    static struct hooks hooks;
    static struct config config;
    static struct kernel kernel;
    static struct node node = {.config = &config, .kernel = &kernel, .boot_id = "boot"};

    kernel =
        (struct kernel){.hooks = &hooks, .standings = machine->kernel.standings, .settings = machine->kernel.settings};
    tiers_init(&node.tiers, node_observer(&node));
    if (sd_event_new(&node.loop) < 0 || store_open(STORE, &node.store) < 0 || node_restore(&node) < 0)
        abort();
    for_each_managed (&node, managed)
        managed_bind(&node, managed);
    if (recorder_open(&node, managed_observe, &node.recorder) < 0 || alerting_start(alerting_new(&node)) < 0)
        abort();
    queue_daemon(node.recorder, (struct entry){.event = "start"});
    node_refresh(&node);
    work(&node);
}

bool machine_run_daemon(void (*work)(struct node *node)) {
    pid_t pid = fork();
    int status;

    if (pid == 0) {
        dup2(open("daemon.log", O_WRONLY | O_CREAT | O_TRUNC, 0600), STDERR_FILENO);
        run_daemon(work);
        _exit(0);
    }
    cr_assert_eq(waitpid(pid, &status, 0), pid);
    if (status != 0 && WTERMSIG(status) != SIGKILL) {
        cleanup(freep) char *log = NULL;
        size_t size;

        file_read("daemon.log", 1 << 20, &log, &size);
        cr_assert_fail("the daemon ended with status %#x:\n%s", status, log ?: "");
    }
    return status != 0;
}

static union tier_word word_of(unsigned seat) {
    const struct standing *standing = &machine->kernel.standings[seat];

    return tier_in_force(ceiling_at(standing, clock_boot() / MILLISECOND), standing->drop);
}

enum tier machine_tier(unsigned seat) {
    return word_of(seat).tier;
}

void machine_refuse(unsigned seat, uint8_t address, enum weight weight, bool has_room) {
    struct standing *standing = &machine->kernel.standings[seat];
    union tier_word word = word_of(seat);
    uint64_t now = clock_boot();
    struct refusal refusal = {now / MILLISECOND, address << 1 | 1, weight, .allowed_at = TIER_NONE};

    judge_refusal(standing, &machine->kernel.settings[seat], &machine->kernel.histories[seat], &refusal);
    if (refusal.signal != SIGNAL_NONE)
        standing->signalled_at = now;
    if (!has_room) {
        standing->unrecorded++;
        return;
    }
    assert(machine->kernel.head / sizeof(struct event) < COUNT_OF(machine->kernel.ring));
    struct event *event = &machine->kernel.ring[machine->kernel.head / sizeof(*event)];
    *event = (struct event){
        .header_size = sizeof(*event),
        .slot = seat,
        .time = now,
        .ring_written = standing->ring_written += sizeof(*event),
        .serial = standing->serial,
        .target_id = refusal.target_id,
        .epoch = word.epoch,
        .action = ACTION_CONNECT,
        .reason = weight == WEIGHT_GRAVE ? REASON_TRIPWIRE : REASON_UNLISTED,
        .tier = word.tier,
        .allowed_at = TIER_NONE,
        .signal = refusal.signal,
        .dropped_to = refusal.dropped_to,
        .endpoint = {.port = 80, .protocol = PROTOCOL_TCP},
        .target_kind = TARGET_IS_ENDPOINT,
        .flags = EVENT_BLAMABLE | (refusal.spent ? EVENT_SPENT : 0),
    };
    memcpy(&event->endpoint.address, (uint8_t[16]){[10] = 0xff, 0xff, 192, 0, 2, address}, 16);
    machine->kernel.head += sizeof(*event);
}

/* In place of src/kernel/ring.c. */

int ring_open(struct kernel *kernel, struct ring **ret) {
    *ret = (struct ring *)kernel;
    return 0;
}

void ring_close(struct ring *ring) {
}

int ring_fd(const struct ring *ring) {
    return -1;
}

uint64_t ring_size(const struct ring *ring) {
    return sizeof(machine->kernel.ring);
}

uint64_t ring_head(const struct ring *ring) {
    return machine->kernel.head;
}

uint64_t ring_tail(const struct ring *ring) {
    return machine->kernel.tail;
}

const struct event *ring_next(const struct ring *ring, uint64_t *position, uint64_t end, size_t *ret_size) {
    if (*position >= end)
        return NULL;
    *ret_size = sizeof(struct event);
    return &machine->kernel.ring[take_value(*position, *position + *ret_size) / *ret_size];
}

void ring_release(struct ring *ring, uint64_t position) {
    step();
    machine->kernel.tail = position;
}

volatile struct bookmark *ring_bookmark(struct ring *ring) {
    return &machine->kernel.bookmark;
}

/* In place of the C library's, so that SQLite calls it too. A kill loses nothing that was only not synced. */
int fdatasync(int fildes) {
    step();
    return 0;
}

int fsync(int fd) {
    return fdatasync(fd);
}

REPLACE(int, record_open, const char *directory, struct record **ret) {
    return __real_record_open(RECORD, ret);
}

REPLACE(void, replay_read, const char *directory, struct entry_place after, struct replay *ret) {
    __real_replay_read(RECORD, after, ret);
}

/* Three steps: before it, in the middle of its last line, and after it. */
REPLACE(int, write_at, int fd, const char *data, size_t size, uint64_t offset) {
    if (machine->record_fails)
        return -ENOSPC;
    step();
    if (is_last_step()) {
        __real_write_at(fd, data, size - 20, offset);
        machine->torn_lines++;
        machine_kill();
    }
    int r = __real_write_at(fd, data, size, offset);
    step();
    return r;
}

REPLACE(const char *, store_commit, struct store *store) {
    step();
    store->failed |= machine->store_fails && store_has_changes(store);
    return __real_store_commit(store);
}

REPLACE(void, slot_set_ceiling, struct kernel *kernel, unsigned slot, union tier_word ceiling) {
    step();
    __real_slot_set_ceiling(kernel, slot, ceiling);
    step();
}

static unsigned seat_of(const char *cgroup) {
    return strtoul(cgroup + 1, NULL, 10);
}

REPLACE(int, cgroup_freeze, const char *path, bool frozen) {
    machine->is_frozen[seat_of(path)] = frozen;
    return 0;
}

REPLACE(bool, cgroup_is_populated, const char *path) {
    return !machine->is_empty[seat_of(path)];
}

REPLACE(int, cgroup_id, const char *path, uint64_t *ret) {
    *ret = seat_of(path) + 1;
    return 0;
}

REPLACE(int, slot_bind, struct kernel *kernel, unsigned slot, uint64_t cgroup_id, unsigned level) {
    machine->is_bound[cgroup_id - 1] = true;
    return 0;
}

REPLACE(int, slot_label, struct kernel *kernel, unsigned slot, const char *path, unsigned level) {
    return 0;
}

REPLACE(bool, slot_is_bound, const struct kernel *kernel, unsigned slot, uint64_t cgroup_id) {
    return true;
}

REPLACE(bool, kernel_notes_given_files, void) {
    return true;
}

REPLACE(void, slot_unbind, struct kernel *kernel, uint64_t cgroup_id) {
    machine->is_bound[cgroup_id - 1] = false;
}

REPLACE(int, cgroup_remove, const char *path) {
    return 0;
}

REPLACE(void, network_refresh, struct node *node) {
}

REPLACE(void, network_reset_cut, struct node *node, const struct managed_agent *managed) {
}

REPLACE(int, managed_prepare_policy, struct node *node, const struct agent_spec *spec, const char *workspace,
        const struct policy *policy, struct agent_settings *ret, struct problem *problem) {
    if (machine->rules_fail)
        return problem_at(problem, NOWHERE, "no room");
    *ret = (struct agent_settings){
        .storm_targets = 20, .storm_within_ms = 10000, .settle_ms = 30000, .policy_tag = policy_tag(spec->policy_hash)};
    return 0;
}

/* The maps that are not in memory stay empty. */

REPLACE(int, bpf_map__fd, const struct bpf_map *map) {
    return -1;
}

REPLACE(__u32, bpf_map__key_size, const struct bpf_map *map) {
    return sizeof(__u64);
}

REPLACE(__u32, bpf_map__value_size, const struct bpf_map *map) {
    return sizeof(__u64);
}

REPLACE(int, bpf_map_lookup_elem, int fd, const void *key, void *value) {
    return -ENOENT;
}

REPLACE(int, bpf_map_get_next_key, int fd, const void *key, void *next) {
    return -ENOENT;
}

REPLACE(int, bpf_map_update_elem, int fd, const void *key, const void *value, __u64 flags) {
    return 0;
}

REPLACE(int, bpf_map_delete_elem, int fd, const void *key) {
    return 0;
}
