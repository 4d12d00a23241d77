#include "host/units.h"

#include <systemd/sd-daemon.h>

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "host/common_places.h"
#include "host/tool.h"

static bool begins_with_any(const char *text, size_t length, const char *const words[]) {
    for (; *words; words++)
        if (strlen(*words) == length && text_after(text, *words))
            return true;
    return false;
}

bool unit_is_named(const char *text) {
    static const char *const types[] = {".service", ".scope", ".slice", ".socket", ".mount", ".swap", NULL};
    const char *type = strrchr(text, '.');

    /* systemctl would take a pattern for many units. */
    return type && type != text && !strpbrk(text, "/*?[") && begins_with_any(type, strlen(type), types);
}

/* systemd puts `_` before a name that could be taken for one of the kernel's files. */
static void append_unit(struct buffer *path, const char *unit) {
    static const char *const controllers[] = {"cpu",    "cpuacct", "cpuset", "io", "blkio",
                                              "memory", "devices", "pids",   NULL};
    const char *type = strrchr(unit, '.') ?: unit;
    bool is_escaped =
        *unit == '_' || *unit == '.' || text_after(unit, "cgroup.") || begins_with_any(unit, type - unit, controllers);

    buffer_printf(path, "/%s%s", is_escaped ? "_" : "", unit);
}

char *unit_cgroup(const char *slice, const char *unit) {
    struct buffer path = {0};

    if (*slice && !text_equal(slice, "-.slice")) {
        for (const char *dash = slice; (dash = strchr(dash, '-')); dash++) {
            cleanup(freep) char *above = format("%.*s.slice", (int)(dash - slice), slice);

            append_unit(&path, above);
        }
        append_unit(&path, slice);
    }
    append_unit(&path, unit);
    return path.bytes;
}

static char *property(const char *lines, const char *prefix) {
    for (const char *line = lines; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        const char *value = text_after(line, prefix);
        if (value)
            return must(strndup(value, strcspn(value, "\n")));
    }
    return text_copy("");
}

int unit_find(const char *name, char **ret_name, char **ret_cgroup, struct problem *problem) {
    cleanup(freep) char *answer = NULL;
    int r = tool_ask(WORDS("systemctl", "show", "--property=Id,LoadState,Slice,ControlGroup", "--", name), &answer);

    if (r < 0)
        return problem_at(problem, NOWHERE, "cannot ask systemd about %s: %s", name, answer);
    cleanup(freep) char *id = property(answer, "Id=");
    cleanup(freep) char *state = property(answer, "LoadState=");
    cleanup(freep) char *slice = property(answer, "Slice=");
    cleanup(freep) char *cgroup = property(answer, "ControlGroup=");
    if (!*cgroup && !text_equal(state, "loaded"))
        return problem_at(problem, NOWHERE, "systemd has no usable unit %s (%s)", name, *state ? state : "no answer");
    *ret_cgroup = *cgroup ? take_ptr(cgroup) : unit_cgroup(slice, id);
    *ret_name = take_ptr(id);
    return 0;
}

unsigned unit_parse_shared_places(const char *answer) {
    cleanup(freep) char *private_tmp = property(answer, "PrivateTmp=");
    cleanup(freep) char *mounts = property(answer, "TemporaryFileSystem=");
    unsigned own = text_equal(private_tmp, "yes") ? 1U << COMMON_TMP | 1U << COMMON_VAR_TMP : 0;

    /* Each is PATH or PATH:OPTIONS. */
    for (char *rest = mounts, *mount; (mount = strsep(&rest, " "));) {
        const char *path = strsep(&mount, ":");

        for (unsigned place = 0; place < COMMON_PLACE_COUNT; place++)
            own |= (unsigned)text_equal(path, common_places[place]) << place;
    }
    return ALL_COMMON_PLACES & ~own;
}

unsigned unit_shared_places(const char *name) {
    cleanup(freep) char *answer = NULL;
    int r = tool_ask(WORDS("systemctl", "show", "--property=PrivateTmp,TemporaryFileSystem", "--", name), &answer);

    return r < 0 ? ALL_COMMON_PLACES : unit_parse_shared_places(answer);
}

bool system_is_stopping(void) {
    cleanup(freep) char *state = NULL;

    return sd_booted() > 0 && tool_ask(WORDS("systemctl", "show", "--property=SystemState", "--value"), &state) >= 0 &&
           text_after(state, "stopping");
}
