#include "host/engines.h"

#include <fnmatch.h>

#include "agentmon/container.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "host/cgroup.h"
#include "host/common_places.h"
#include "host/tool.h"
#include "host/units.h"

#define NAME_PATTERN "[a-zA-Z0-9]*([a-zA-Z0-9_.-])"

static const struct {
    const char *name;
    const char *event_name;
    const char *slice, *scope_prefix;      /* where systemd makes the cgroups */
    const char *parent, *directory_prefix; /* where the runtime does */
} engines[] = {
    [ENGINE_PODMAN] = {"podman", "{{.Name}}", "machine.slice", "libpod-", "/libpod_parent", "libpod-"},
    [ENGINE_DOCKER] = {"docker", "{{.Actor.Attributes.name}}", "system.slice", "docker-", "/docker", ""},
    [ENGINE_CONTAINERD] = {.name = "containerd"},
};

void container_release(struct container *container) {
    free(container->source);
    free(container->id);
    free(container->cgroup);
    *container = (struct container){0};
}

const char *engine_name(enum engine engine) {
    return engines[engine].name;
}

enum engine engine_of(const char *source, const char **ret_name) {
    for (enum engine engine = 0; source && engine < ENGINE_NONE; engine++) {
        const char *rest = text_after(source, engines[engine].name);

        if (rest && *rest == ':') {
            if (ret_name)
                *ret_name = rest + 1;
            return engine;
        }
    }
    return ENGINE_NONE;
}

bool engine_accepts_name(enum engine engine, const char *name) {
    const char *pattern = engine == ENGINE_CONTAINERD ? NAME_PATTERN "/" NAME_PATTERN : NAME_PATTERN;

    return strlen(name) <= MAX_CONTAINER_NAME && fnmatch(pattern, name, FNM_EXTMATCH | FNM_PATHNAME) == 0;
}

struct engine_command engine_inspect_command(enum engine engine, const char *name) {
    return (struct engine_command){{engines[engine].name, "container", "inspect", name}};
}

struct engine_command engine_events_command(enum engine engine, const char *since) {
    return (struct engine_command){{engines[engine].name, "events", "--since", since, "--filter=type=container",
                                    "--filter=event=create", "--filter=event=rename", "--filter=event=start",
                                    "--format", engines[engine].event_name}};
}

/* Its first process may be further down, where a runtime or an init of its own has put it. */
static int cgroup_of_running(pid_t pid, const char *id, char **ret) {
    cleanup(freep) char *cgroup = NULL;
    int r = cgroup_of_process(pid, &cgroup);

    if (r < 0)
        return r;
    const char *own = strstr(cgroup, id);
    if (!own)
        return -ENXIO;
    *ret = must(strndup(cgroup, strchrnul(own, '/') - cgroup));
    return 0;
}

static char *cgroup_to_come(enum engine engine, json_object *settings, const char *id, bool systemd_by_default) {
    const char *manager = json_text(settings, "CgroupManager"), *parent = json_text(settings, "CgroupParent") ?: "";

    if (manager ? text_equal(manager, "systemd") : systemd_by_default) {
        cleanup(freep) char *scope = format("%s%s.scope", engines[engine].scope_prefix, id);
        /* A pod's slice comes with those above it. */
        return unit_cgroup(*parent ? basename(parent) : engines[engine].slice, scope);
    }
    if (!*parent)
        parent = engines[engine].parent;
    return format("/%s/%s%s", parent + (*parent == '/'), engines[engine].directory_prefix, id);
}

/* The innermost mount over a place decides what is seen there. */
static bool mounts_hosts(json_object *mounts, const char *place) {
    size_t longest = 0;
    bool is_hosts = false;

    for_each_element (mounts, mount) {
        const char *destination = json_text(mount, "Destination");

        if (destination && strlen(destination) > longest && path_within(place, destination)) {
            longest = strlen(destination);
            is_hosts = field_is(mount, "Source", destination);
        }
    }
    return is_hosts;
}

static unsigned shared_places_of(json_object *container) {
    json_object *mounts = json_list(container, "Mounts");
    unsigned shared = field_is(json_part(container, "HostConfig"), "IpcMode", "host") ? 1U << COMMON_SHM : 0;

    for (unsigned place = 0; place < COMMON_PLACE_COUNT; place++)
        shared |= (unsigned)mounts_hosts(mounts, common_places[place]) << place;
    return shared;
}

int container_parse(enum engine engine, const char *answer, bool systemd_by_default, struct container *ret) {
    scoped_json *list = json_tokener_parse(answer);
    json_object *found = json_object_is_type(list, json_type_array) ? json_object_array_get_idx(list, 0) : NULL;
    const char *id = json_text(found, "Id"), *name = json_text(found, "Name");
    json_object *state = json_part(found, "State");
    pid_t pid = json_number(state, "Pid");
    uint64_t started_at = 0;
    char *cgroup = NULL;

    if (!id || !name || !engine_accepts_name(engine, id))
        return -EBADMSG;
    if (pid <= 0 || (cgroup_of_running(pid, id, &cgroup) != -ENXIO && !cgroup))
        cgroup = cgroup_to_come(engine, json_part(found, "HostConfig"), id, systemd_by_default);
    /* One that has never started has the year 1 there, which is refused. */
    time_parse(json_text(state, "StartedAt") ?: "", &started_at);
    *ret = (struct container){
        .source = format("%s:%s", engines[engine].name, name + (*name == '/')),
        .id = text_copy(id),
        .cgroup = cgroup,
        .started_at = started_at,
        .shared_places = shared_places_of(found),
    };
    return 0;
}

/* A runtime's specification gives a path, or SLICE:PREFIX:NAME for systemd. */
static int cgroup_of_specification(const char *text, char **ret) {
    cleanup(freep) char *copy = text_copy(text);
    char *name = copy;
    const char *slice = strsep(&name, ":"), *prefix = strsep(&name, ":");

    if (*text != '/' && !name)
        return -ENXIO;
    cleanup(freep) char *scope = *text == '/' ? NULL : format("%s-%s.scope", prefix, name);
    *ret = scope ? unit_cgroup(*slice ? slice : "system.slice", scope) : text_copy(text);
    return 0;
}

static int ask_containerd(const char *name, struct container *ret, char **ret_answer) {
    const char *id = strchr(name, '/') + 1;
    cleanup(freep) char *namespace = must(strndup(name, id - 1 - name));
    int r = tool_ask(WORDS("ctr", "--namespace", namespace, "containers", "info", id), ret_answer);
    char *cgroup;

    if (r < 0)
        return r;
    scoped_json *info = json_tokener_parse(*ret_answer);
    json_object *settings = json_part(json_part(info, "Spec"), "linux");
    r = settings ? cgroup_of_specification(json_text(settings, "cgroupsPath") ?: "", &cgroup) : -EBADMSG;
    if (r == 0)
        *ret = (struct container){format("containerd:%s", name), text_copy(id), cgroup, .started_at = 0};
    return r;
}

static int ask_followed(enum engine engine, const char *name, struct container *ret, char **ret_answer) {
    cleanup(freep) char *driver = NULL;
    int r = tool_ask(engine_inspect_command(engine, name).words, ret_answer);

    if (r >= 0 && engine == ENGINE_DOCKER) {
        r = tool_ask((const char *[]){"docker", "info", "--format", "{{.CgroupDriver}}", NULL}, &driver);
        /* Where `docker` is Podman this fails, and is not needed. */
        return container_parse(engine, *ret_answer, r >= 0 && text_after(driver, "systemd"), ret);
    }
    return r < 0 ? r : container_parse(engine, *ret_answer, false, ret);
}

int container_find(enum engine engine, const char *name, struct container *ret, struct problem *problem) {
    cleanup(freep) char *answer = NULL;

    if (!engine_accepts_name(engine, name))
        return problem_at(problem, NOWHERE, "'%s:%s' cannot be a container; write %s:%s", engines[engine].name, name,
                          engines[engine].name, engine == ENGINE_CONTAINERD ? "NAMESPACE/ID" : "NAME");
    int r = engine == ENGINE_CONTAINERD ? ask_containerd(name, ret, &answer) : ask_followed(engine, name, ret, &answer);
    if (r >= 0 && !ret->cgroup) {
        container_release(ret);
        r = -ENXIO;
    }
    if (r < 0)
        problem_write(problem, NOWHERE, "cannot find %s:%s: %s", engines[engine].name, name,
                      r == -ENXIO     ? "it has no cgroup of its own; label the unit or cgroup that holds it"
                      : r == -EBADMSG ? "the engine's answer describes no container"
                                      : answer);
    return r;
}
