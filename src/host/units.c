#include "host/units.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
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
static void append_unit(char **path, const char *unit) {
    static const char *const controllers[] = {"cpu",    "cpuacct", "cpuset", "io", "blkio",
                                              "memory", "devices", "pids",   NULL};
    const char *type = strrchr(unit, '.') ?: unit;
    bool is_escaped =
        *unit == '_' || *unit == '.' || text_after(unit, "cgroup.") || begins_with_any(unit, type - unit, controllers);
    cleanup(freep) char *parent = *path;

    *path = format("%s/%s%s", parent, is_escaped ? "_" : "", unit);
}

char *unit_cgroup(const char *slice, const char *unit) {
    char *path = must(strdup(""));

    if (*slice && !text_equal(slice, "-.slice")) {
        for (const char *dash = slice; (dash = strchr(dash, '-')); dash++) {
            cleanup(freep) char *above = format("%.*s.slice", (int)(dash - slice), slice);

            append_unit(&path, above);
        }
        append_unit(&path, slice);
    }
    append_unit(&path, unit);
    return path;
}

static char *property(const char *lines, const char *prefix) {
    for (const char *line = lines; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        const char *value = text_after(line, prefix);
        if (value)
            return must(strndup(value, strcspn(value, "\n")));
    }
    return must(strdup(""));
}

int unit_find(const char *name, char **ret_name, char **ret_cgroup, char **ret_problem) {
    cleanup(freep) char *answer = NULL;
    int r = tool_ask(
        (const char *[]){"systemctl", "show", "--property=Id,LoadState,Slice,ControlGroup", "--", name, NULL}, &answer);

    if (r < 0) {
        *ret_problem = format("cannot ask systemd about %s: %s", name, answer);
        return r;
    }
    cleanup(freep) char *id = property(answer, "Id=");
    cleanup(freep) char *state = property(answer, "LoadState=");
    cleanup(freep) char *slice = property(answer, "Slice=");
    cleanup(freep) char *cgroup = property(answer, "ControlGroup=");
    if (!*cgroup && !text_equal(state, "loaded")) {
        *ret_problem = format("systemd has no usable unit %s (%s)", name, *state ? state : "no answer");
        return -ENOENT;
    }
    *ret_cgroup = *cgroup ? take_ptr(cgroup) : unit_cgroup(slice, id);
    *ret_name = take_ptr(id);
    return 0;
}

bool unit_has_private_tmp(const char *name) {
    cleanup(freep) char *answer = NULL;

    return tool_ask((const char *[]){"systemctl", "show", "--property=PrivateTmp", "--", name, NULL}, &answer) >= 0 &&
           text_after(answer, "PrivateTmp=yes");
}
