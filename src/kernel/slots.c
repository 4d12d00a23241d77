#include "kernel/slots.h"

#include <stdatomic.h>
#include <string.h>

#include "agentmon/traffic.h"
#include "base/clock.h"
#include "kernel/private.h"

#define publish(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)

static int void_quick_writes(struct kernel *kernel) {
    return bpf_map_update_elem(MAP_FD(kernel, quick_writes), &(uint32_t){0},
                               &(struct quick_writes){.changed_at = clock_boot()}, BPF_ANY);
}

/* For a word on which writes to open files depend. */
static void publish_for_writes(struct kernel *kernel, __u64 *word, __u64 value) {
    if (__atomic_exchange_n(word, value, __ATOMIC_SEQ_CST) != value)
        void_quick_writes(kernel);
}

const volatile struct standing *slot_standing(const struct kernel *kernel, unsigned slot) {
    return &kernel->standings[slot];
}

union tier_word slot_tier(const struct kernel *kernel, unsigned slot) {
    const volatile struct standing *standing = slot_standing(kernel, slot);

    return tier_in_force(standing->ceiling, standing->drop);
}

static void forget_traffic(struct kernel *kernel, unsigned slot) {
    struct order_key place = {.bits = KEY_BITS(place), .slot = slot};
    struct traffic traffic = {0};
    struct address_key address;

    bpf_map_lookup_elem(MAP_FD(kernel, traffics), &slot, &traffic);
    for (; place.position <= traffic.addresses_learned && place.position < ADDRESS_ORDER_SIZE; place.position++) {
        if (bpf_map_lookup_elem(MAP_FD(kernel, address_order), &place, &address) == 0) {
            bpf_map_delete_elem(MAP_FD(kernel, addresses), &address);
            bpf_map_delete_elem(MAP_FD(kernel, address_order), &place);
        }
    }
    bpf_map_update_elem(MAP_FD(kernel, traffics), &slot, &(struct traffic){0}, BPF_ANY);
}

/* For the connections that linger after a demoted agent has ended: see bpf/net/boundary.c. */
static void keep_last_tier(struct kernel *kernel, unsigned slot) {
    union tier_word last = slot_tier(kernel, slot);

    if (last.tier < last.granted)
        bpf_map_update_elem(MAP_FD(kernel, last_tiers), &kernel->standings[slot].serial, &(uint32_t){last.tier},
                            BPF_ANY);
}

void slot_reset(struct kernel *kernel, unsigned slot, uint64_t serial) {
    if (kernel->standings[slot].serial) {
        struct slot_set others = slots_other_than(slot);

        keep_last_tier(kernel, slot);
        forget_traffic(kernel, slot);
        bpf_map_delete_elem(MAP_FD(kernel, identities), &slot);
        map_sweep(kernel->hooks->maps.given_files, SLOT_IN_KEY, offsetof(struct given_file, slot), others.has);
    }
    kernel->standings[slot] = (struct standing){.serial = serial, .started_at = clock_boot()};
    kernel->settings[slot] = (struct agent_settings){0};
}

void slot_configure(struct kernel *kernel, unsigned slot, const struct agent_settings *settings) {
    struct agent_settings *live = &kernel->settings[slot];
    union {
        struct agent_settings settings;
        __u64 words[sizeof(*live) / sizeof(__u64)];
    } next = {*settings};

    /* Every word, so that no new limit can be left out. The rules come last, and what is excused stays. */
    next.settings.flags |= live->flags & (HOST_RECORD_FAILS | AGENT_PAST_SHARE);
    next.settings.ruleset = live->ruleset;
    next.settings.policy_tag = live->policy_tag;
    memcpy(next.settings.excused, live->excused, sizeof(live->excused));
    for (size_t i = 0; i < COUNT_OF(next.words); i++)
        publish(((__u64 *)live)[i], next.words[i]);
    publish(live->ruleset, settings->ruleset);
    publish(live->policy_tag, settings->policy_tag);
    /* Even with no change, since each daemon starts with this, for its proof, and the one before it may have been
     * killed between a change and this step. */
    void_quick_writes(kernel);
}

bool slot_has_policy(const struct kernel *kernel, unsigned slot, uint32_t policy_tag) {
    return kernel->settings[slot].policy_tag == policy_tag;
}

bool slot_awaits_root(const struct kernel *kernel, unsigned slot) {
    return kernel->settings[slot].flags & AGENT_AWAITS_ROOT;
}

uint32_t slot_shared_places(const struct kernel *kernel, unsigned slot) {
    return kernel->settings[slot].flags & AGENT_SHARES_ALL;
}

static void set_flag(struct kernel *kernel, unsigned slot, uint32_t flag, bool is_set) {
    struct agent_settings *live = &kernel->settings[slot];

    publish(live->flags, (live->flags & ~flag) | (is_set ? flag : 0));
}

void slot_set_awaits_root(struct kernel *kernel, unsigned slot, bool awaits) {
    set_flag(kernel, slot, AGENT_AWAITS_ROOT, awaits);
}

void slot_mark_pod(struct kernel *kernel, unsigned slot) {
    set_flag(kernel, slot, AGENT_IS_POD, true);
}

void slot_restart_lifetime(struct kernel *kernel, unsigned slot) {
    publish(kernel->standings[slot].started_at, clock_boot());
}

void slot_close_gate(struct kernel *kernel, unsigned slot, int answer) {
    publish(kernel->standings[slot].gate_closed, answer);
}

void slot_set_learning(struct kernel *kernel, unsigned slot, uint64_t until) {
    struct standing *standing = &kernel->standings[slot];

    if (until)
        publish(standing->learns_since, clock_boot());
    publish_for_writes(kernel, &standing->learns_until, until);
}

enum tier slot_hold(const struct kernel *kernel, unsigned slot) {
    return kernel->standings[slot].hold ? kernel->standings[slot].hold - 1 : TIER_NONE;
}

void slot_set_hold(struct kernel *kernel, unsigned slot, enum tier tier) {
    publish(kernel->standings[slot].hold, tier == TIER_NONE ? 0 : tier + 1);
}

void slot_set_ceiling(struct kernel *kernel, unsigned slot, union tier_word ceiling) {
    publish_for_writes(kernel, &kernel->standings[slot].ceiling, ceiling.bits);
}

void slot_set_fallback(struct kernel *kernel, unsigned slot, union tier_word fallback) {
    publish_for_writes(kernel, &kernel->standings[slot].fallback, fallback.bits);
}

void slot_set_excused(struct kernel *kernel, unsigned slot, const uint32_t targets[static MAX_EXCUSED_TARGETS]) {
    for (int i = 0; i < MAX_EXCUSED_TARGETS; i++)
        publish(kernel->settings[slot].excused[i], targets[i]);
}

void slot_credit(struct kernel *kernel, unsigned slot, uint64_t serial, uint64_t ring_written) {
    struct standing *standing = &kernel->standings[slot];

    if (standing->serial == serial && standing->ring_read < ring_written)
        publish(standing->ring_read, ring_written);
}

void slots_set_record_fails(struct kernel *kernel, bool fails) {
    set_flag(kernel, HOST_SLOT, HOST_RECORD_FAILS, fails);
}

void slot_set_past_share(struct kernel *kernel, unsigned slot, bool is_past) {
    bool was_past = slot_is_past_share(kernel, slot);

    set_flag(kernel, slot, AGENT_PAST_SHARE, is_past);
    /* One signal may still be recorded, whether or not one overdrew the ring before. */
    if (is_past && !was_past)
        publish(kernel->standings[slot].overdrawn, 0);
}

bool slot_is_past_share(const struct kernel *kernel, unsigned slot) {
    return kernel->settings[slot].flags & AGENT_PAST_SHARE;
}

void slot_credit_losses(struct kernel *kernel, unsigned slot, uint64_t total) {
    struct standing *standing = &kernel->standings[slot];

    if (standing->losses_recorded < total && total <= standing->unrecorded)
        publish(standing->losses_recorded, total);
}

static int watch_level(struct kernel *kernel, uint32_t level) {
    return program_run(kernel->hooks->progs.cgroup_watch_level, &level, sizeof(level));
}

/* Odd while the bindings change, and then even and higher: see bpf/core/membership.c. */
static int mark_bindings(struct kernel *kernel, bool are_changing) {
    int fd = MAP_FD(kernel, binding_changes);
    uint32_t zero = 0;
    uint64_t count = 0;

    atomic_thread_fence(memory_order_seq_cst);
    bpf_map_lookup_elem(fd, &zero, &count);
    return bpf_map_update_elem(fd, &zero, &(uint64_t){(count | 1) + !are_changing}, BPF_ANY)
               ?: void_quick_writes(kernel);
}

int slot_bind(struct kernel *kernel, unsigned slot, uint64_t cgroup_id, unsigned level) {
    int r = watch_level(kernel, level) ?: mark_bindings(kernel, true);

    if (r < 0)
        return r;
    r = bpf_map_update_elem(MAP_FD(kernel, bindings), &cgroup_id, &slot, BPF_ANY);
    return mark_bindings(kernel, false) ?: r;
}

void slot_unbind(struct kernel *kernel, uint64_t cgroup_id) {
    mark_bindings(kernel, true);
    bpf_map_delete_elem(MAP_FD(kernel, bindings), &cgroup_id);
    mark_bindings(kernel, false);
}

void bindings_sweep(struct kernel *kernel, const bool kept[static SLOT_COUNT]) {
    mark_bindings(kernel, true);
    map_sweep(kernel->hooks->maps.bindings, SLOT_IN_VALUE, 0, kept);
    mark_bindings(kernel, false);
}

bool slot_is_bound(const struct kernel *kernel, unsigned slot, uint64_t cgroup_id) {
    uint32_t found;

    return bpf_map_lookup_elem(MAP_FD(kernel, bindings), &cgroup_id, &found) == 0 && found == slot;
}

int slot_label(struct kernel *kernel, unsigned slot, const char *path, unsigned level) {
    char key[MAX_CGROUP_PATH] = {0};
    int r = watch_level(kernel, level);

    strncpy(key, path, sizeof(key) - 1);
    return r < 0 ? r : bpf_map_update_elem(MAP_FD(kernel, labels), key, &slot, BPF_ANY);
}

void slot_unlabel(struct kernel *kernel, const char *path) {
    char key[MAX_CGROUP_PATH] = {0};

    strncpy(key, path, sizeof(key) - 1);
    bpf_map_delete_elem(MAP_FD(kernel, labels), key);
}

void slots_sweep_labels(struct kernel *kernel, const bool labelled[static SLOT_COUNT]) {
    map_sweep(kernel->hooks->maps.labels, SLOT_IN_VALUE, 0, labelled);
    containers_sweep(kernel, labelled);
}
