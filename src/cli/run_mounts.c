/* The temporary directories, caches and copies that `run` gives an agent. */

#include "cli/launch.h"

#include "sandbox/temporary.h"

static int mount_temporary(const struct launch *launch, json_object *started) {
    cleanup(freep) const char **paths = NULL;
    size_t count = 0;

    for_each_element (json_list(started, "shared"), path)
        *array_append(paths, count) = json_object_get_string(path);
    return temporary_mount(&(struct temporary_plan){
        {launch->uid, launch->gid}, launch->workdir, launch->home, paths, count, json_number(started, "memory")});
}

static int mount_copies(struct launch *launch, json_object *started) {
    struct copies_plan plan = {{launch->uid, launch->gid},
                               launch->workdir,
                               launch->home,
                               json_text(started, "workspace"),
                               json_text(started, "workload")};
    struct own_copy copy;
    int r = 0;

    for (size_t i = 0; r == 0 && launch->home && own_copy_at(i, &copy); i++)
        if (json_flag(json_part(started, "copies"), copy.path))
            r = copies_mount(&plan, copy, &launch->copies);
    return r;
}

int run_mount_own_places(struct launch *launch, json_object *started) {
    return mount_temporary(launch, started) ?: launch_enter_workdir(launch) ?: mount_copies(launch, started);
}
