#include "api/requests.h"

#include <limits.h>

#include "api/own_places.h"
#include "survey/found.h"

/* After an upgrade the running file is gone, and its successor lies in its place. */
static char *find_program(void) {
    char path[PATH_MAX] = {0};

    if (readlink("/proc/self/exe", path, sizeof(path) - 1) <= 0)
        return NULL;
    return must(strndup(path, (strstr(path, " (deleted)") ?: strchr(path, '\0')) - path));
}

static void add_path(json_object *seen, const char *key, const char *directory, const char *name) {
    cleanup(freep) char *path = directory && name ? found_path(directory, name) : NULL;

    json_append_text(json_list(seen, key) ?: json_add_array(seen, key), path);
}

char *protection_of_start(struct node *node, json_object *request, const struct policy *policy,
                          const struct agent_spec *spec, bool is_learning) {
    json_object *given = json_part(request, "protection");

    if (!given && json_flag(request, "drill"))
        return NULL;
    scoped_json *seen = json_object_get(given) ?: must(json_object_new_object());
    scoped_json *own = must(json_object_new_object());
    cleanup(freep) char *directory = getcwd(NULL, 0), *program = find_program();

    add_path(seen, "sealed", "/", program);
    add_path(seen, "sealed", directory ?: "/", node_config(node)->file);
    own_places_tell(own, policy, spec, is_learning);
    json_object_object_foreach (json_part(own, "copies"), name, is_copied)
        if (json_object_get_boolean(is_copied))
            add_path(seen, "private", spec->home, name);
    return text_copy(json_line(seen));
}
