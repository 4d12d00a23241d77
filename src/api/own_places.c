#include "api/own_places.h"

#include <fcntl.h>

#include "policy/own_places.h"

void own_places_tell(json_object *answer, const struct policy *policy, const struct agent_spec *spec,
                     bool is_learning) {
    cleanup(closep) int root = open("/", O_PATH | O_CLOEXEC);
    struct policy_place place = {.workdir = spec->workdir, .home = spec->home, .root_fd = root};
    json_object *copies = json_add_object(answer, "copies"), *shared = json_add_array(answer, "shared");
    struct own_copy copy;

    for (size_t i = 0; i < policy->rule_count; i++) {
        cleanup(freep) char *path = own_places_shared_by(&policy->rules[i], &place);

        json_append_text(shared, path);
    }
    for (size_t i = 0; own_copy_at(i, &copy); i++)
        json_set_flag(copies, copy.path, own_copy_is_wanted(copy, policy, &place, is_learning));
    json_set_number(answer, "memory", (int64_t)policy->resources.memory);
}
