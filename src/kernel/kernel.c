#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <sys/mman.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "kernel/migration.h"

static size_t array_bytes(const struct bpf_map *map) {
    return (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map);
}

void *map_into_memory(const struct bpf_map *map) {
    void *memory = mmap(NULL, array_bytes(map), PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

    return memory == MAP_FAILED ? log_error(NULL, "cannot map %s into memory: %m", bpf_map__name(map)) : memory;
}

void map_out_of_memory(const struct bpf_map *map, void *memory) {
    if (memory)
        munmap(memory, array_bytes(map));
}

/* Programs that are already attached under this name are these very ones, so a plain restart attaches nothing. */
static void name_build(struct kernel *kernel) {
    const struct bpf_object_skeleton *skeleton = kernel->hooks->skeleton;
    uint32_t maps = 0;

    for (size_t i = 0; i < kernel->pinned_count; i++) {
        struct bpf_map_info info = {0};

        if (bpf_obj_get_info_by_fd(bpf_map__fd(kernel->pinned[i].map), &info, &(uint32_t){sizeof(info)}) == 0)
            maps = crc32(maps, (const void *)&info.id, sizeof(info.id));
    }
    snprintf(kernel->build, sizeof(kernel->build), "%08" PRIx32 "%08" PRIx32,
             (uint32_t)crc32(0, skeleton->data, skeleton->data_sz), maps);
}

/* Takes `step` for each map whose shape has changed. */
static int migrate_all(const struct kernel *kernel, int (*step)(struct map_migration *migration, int map_fd)) {
    for (size_t i = 0; i < kernel->pinned_count; i++) {
        const struct pinned_map *pinned = &kernel->pinned[i];
        int r = pinned->migration ? step(pinned->migration, bpf_map__fd(pinned->map)) : 0;

        if (r < 0)
            return log_error(r, "cannot convert the entries of the map %s: %s", pinned->name, strerror(-r));
    }
    return 0;
}

static void end_upgrade(struct kernel *kernel) {
    for (size_t i = 0; i < kernel->pinned_count; i++)
        migration_free(take_ptr(kernel->pinned[i].migration));
    links_release(kernel);
}

int kernel_load(enum kernel_use use, const char *log_file, struct kernel **ret) {
    cleanup(kernel_freep) struct kernel *kernel = allocate(struct kernel);
    int r = requirements_check(&kernel->mode);

    if (r < 0)
        return r;
    verifier_show_warnings();
    kernel->use = use;
    kernel->hooks = hooks__open();
    if (!kernel->hooks)
        return log_error(-errno, "cannot open the BPF programs: %m");
    kernel->hooks->rodata->loaded_at = clock_boot();
    r = programs_choose(kernel);
    if (r >= 0 && use == KERNEL_LASTING)
        r = layout_adopt_maps(kernel);
    if (r < 0)
        return r;
    name_build(kernel);
    links_skip_attached(kernel);
    r = verifier_load(kernel, log_file) ?: programs_survey(kernel);
    if (r < 0)
        return r;
    if (use == KERNEL_LASTING)
        mode_watch_pins(kernel);
    r = requirements_check_mode(kernel);
    if (r < 0)
        return r;
    name_build(kernel);
    r = migrate_all(kernel, migrate_entries);
    if (r < 0)
        return r;
    kernel->standings = map_into_memory(kernel->hooks->maps.standings);
    kernel->settings = map_into_memory(kernel->hooks->maps.settings);
    if (!kernel->standings || !kernel->settings)
        return -ENOMEM;
    *ret = take_ptr(kernel);
    return 0;
}

int kernel_attach(struct kernel *kernel, const char *cgroup_root) {
    int r = links_attach(kernel, cgroup_root);

    kernel->cgroup_root = cgroup_root;
    return r < 0 ? r : proof_run(kernel, cgroup_root);
}

/*
 * In this order, so that a kill after any step leaves every hook with a program, and the next start can finish. A
 * converted map is pinned only once it is in use and complete; until then the next start converts the earlier one
 * again.
 */
int kernel_commit(struct kernel *kernel) {
    cleanup(freep) char *links = layout_links(kernel->build);
    bool replaces = kernel->succession_count > 0;

    if (links_pin(kernel, links) < 0 || migrate_all(kernel, migrate_entries) < 0 || links_succeed(kernel, links) < 0 ||
        migrate_all(kernel, migrate_rest) < 0 || layout_pin_maps(kernel) < 0 ||
        migrate_all(kernel, migration_finish) < 0 || layout_remove_earlier(links) < 0 || pins_hold(kernel) < 0)
        return -EIO;
    end_upgrade(kernel);
    mode_watch_pins(kernel);
    malloc_trim(0); /* loading takes megabytes, which would otherwise stay */
    /* Again, since it was the earlier programs that refused the first trial's connection. */
    int r = replaces ? proof_run(kernel, kernel->cgroup_root) : 0;
    return r < 0 ? r : kernel_guard_directory(kernel, OWN_PINS, PIN_ROOT);
}

int kernel_guard_directory(struct kernel *kernel, enum own_directory directory, const char *path) {
    cleanup(closep) int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct own_directory_request request = {.directory = directory, .fd = fd};
    int r = fd < 0 ? -errno : program_run(kernel->hooks->progs.name_own_directory, &request, sizeof(request));

    return r < 0 ? log_error(r, "cannot guard %s: %s", path, strerror(-r)) : 0;
}

void kernel_free(struct kernel *kernel) {
    end_upgrade(kernel);
    mode_unwatch(kernel);
    pins_release(kernel);
    for (size_t i = 0; i < kernel->lack_count; i++)
        free(kernel->lacks[i].text);
    free(kernel->lacks);
    if (kernel->hooks) {
        map_out_of_memory(kernel->hooks->maps.standings, kernel->standings);
        map_out_of_memory(kernel->hooks->maps.settings, kernel->settings);
        hooks__destroy(kernel->hooks);
    }
    free(kernel);
}

size_t kernel_lacks(const struct kernel *kernel, const struct lack **ret) {
    *ret = kernel->lacks;
    return kernel->lack_count;
}

int kernel_socket_states(const struct kernel *kernel) {
    return MAP_FD(kernel, sockets);
}
