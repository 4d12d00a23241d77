#include "policy/widening.h"

#include <fnmatch.h>

#include "policy/chance.h"
#include "policy/places.h"
#include "policy/withheld.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* In these tables `~` is any user's home directory. */
// clang-format off

/* Directories of unrelated things. So is whatever holds a known place, the work directory or the home directory. */
static const char *const broad[] = {
    "/bin", "/sbin", "/lib", "/lib64", "/dev", "/home", "/media", "/mnt", "/opt", "/run/user", "/run/user/*", "/srv",
    "/sys", "/sys/*", "/usr", "/usr/*", "/usr/local/*", "/var/cache", "/var/home", "/var/log", "/var/spool",
    "~/.local/*", "~/bin", NULL,
};

/* Where a tool that is in no table keeps its settings. */
static const char *const tool_directories[] = {"~/.*", "~/.config/*", "~/.local/share/*", NULL};

static const char *const scratch[] = {"/tmp", "/var/tmp", "/dev/shm", NULL};
// clang-format on

static bool is_among(const char *const *patterns, const char *path, const struct policy_place *place) {
    const char *in_home = places_within_home(path, place->home);

    for (; *patterns; patterns++)
        if (**patterns == '~' ? in_home && fnmatch(*patterns + 1, in_home, FNM_PATHNAME) == 0
                              : fnmatch(*patterns, path, FNM_PATHNAME) == 0)
            return true;
    return false;
}

static char *parent_of(const char *path) {
    size_t length = strrchr(path, '/') - path;

    return must(strndup(path, length ?: 1));
}

/* Cuts `path` after the component that begins at `from`, a slash. */
static char *cut_after(const char *path, size_t from) {
    return must(strndup(path, from + (path[from] ? 1 + strcspn(path + from + 1, "/") : 0)));
}

static const char *scratch_of(const char *path) {
    for (const char *const *root = scratch; *root; root++)
        if (path_within(path, *root))
            return *root;
    return NULL;
}

static bool is_broad(const char *path, const struct policy_place *place) {
    return text_equal(path, "/") || is_among(broad, path, place) || is_among(scratch, path, place) ||
           (place->home && path_within(place->home, path)) ||
           (place->workdir && path_within(place->workdir, path) && !text_equal(place->workdir, path));
}

static const struct known_place *known_settings(const char *path, const struct policy_place *place) {
    cleanup(freep) char *parent = parent_of(path);

    return places_find(parent, PLACE_SETTINGS, place->home) ? NULL : places_find(path, PLACE_SETTINGS, place->home);
}

static bool is_tool_directory(const char *path, const struct policy_place *place) {
    return is_among(tool_directories, path, place) || known_settings(path, place);
}

/* An agent's own login may have a rule, but no rule for something else covers one. */
static const char *objection_to_reach(const char *path, bool is_prefix, enum rule_list list,
                                      const struct policy_place *place) {
    unsigned kinds = withheld_kinds(list == LIST_WRITE, place);
    const struct known_place *known = is_prefix ? NULL : places_find(path, kinds, place->home);

    if (known)
        return known->why;
    if (is_prefix || !places_find(path, PLACE_LOGIN, place->home))
        kinds |= PLACE_LOGIN;
    if (places_find_touched(path, is_prefix, kinds, place->home) || (!is_prefix && is_broad(path, place)))
        return "holds much else, and a rule would cover all of that";
    return NULL;
}

const char *widening_objection(const char *path, enum rule_list list, const struct policy_place *place) {
    const struct known_place *settings = list == LIST_WRITE ? known_settings(path, place) : NULL;

    return settings ? settings->why : objection_to_reach(path, false, list, place);
}

bool widen_to_tool_directory(const char *path, enum rule_list list, const struct policy_place *place,
                             struct widening *ret) {
    for (size_t length = 0; path[length];) {
        cleanup(freep) char *candidate = cut_after(path, length);

        if (is_tool_directory(candidate, place) && !widening_objection(candidate, list, place)) {
            *ret = (struct widening){take_ptr(candidate), .quorum = ONLY_IF_SEEN};
            return true;
        }
        length = strlen(candidate);
    }
    return false;
}

bool widen_to_siblings(const char *path, enum rule_list list, const struct policy_place *place, struct widening *ret) {
    cleanup(freep) char *parent = parent_of(path);
    const char *in_home = places_within_home(parent, place->home), *name = strrchr(path, '/') + 1;
    const char *dot = *name ? strchr(name + 1, '.') : NULL;
    size_t extension = dot ? strspn(dot + 1, LETTERS) : 0;

    if (!extension || !((in_home && !*in_home) || is_tool_directory(parent, place)))
        return false;
    cleanup(freep) char *start = must(strndup(path, dot + 1 + extension - path));
    if (objection_to_reach(start, true, list, place))
        return false;
    *ret = (struct widening){take_ptr(start), .is_prefix = true, .quorum = 2};
    return true;
}

/* What mktemp and its like name `tmp…` could be any tool's. */
bool widen_past_number(const char *path, enum rule_list list, const struct policy_place *place, struct widening *ret) {
    const size_t shortest_stem = 3, shortest_number = 4;
    const char *root = scratch_of(path), *name = root ? text_after(path + strlen(root), "/") : NULL;
    size_t stem = name ? strspn(name, LETTERS "-_.") : 0;

    if (list != LIST_PROGRAMS || stem < shortest_stem || strspn(name + stem, DIGITS) < shortest_number ||
        text_after(name + (*name == '.'), "tmp"))
        return false;
    cleanup(freep) char *start = must(strndup(path, name + stem - path));
    if (objection_to_reach(start, true, list, place) || (place->workdir && text_after(place->workdir, start)))
        return false;
    *ret = (struct widening){take_ptr(start), .is_prefix = true, .quorum = 1};
    return true;
}

char *widen_past_chance(const char *entry, enum rule_list list, const struct policy_place *place) {
    cleanup(freep) char *pattern = pattern_past_chance(entry);
    cleanup(freep) char *written = must(strndup(pattern, strcspn(pattern, "*")));
    struct problem problem;
    struct path start;

    /* The guards hide what is secret of other processes. */
    if (text_equal(pattern, entry) || text_equal(written, "/proc/"))
        return take_ptr(pattern);
    if (path_expand(text_after(written, "unix:") ?: written, NOWHERE, place, &start, &problem) < 0 ||
        objection_to_reach(start.text, true, list, place) || (place->home && text_after(place->home, start.text)) ||
        (place->workdir && text_after(place->workdir, start.text)))
        return text_copy(entry);
    cleanup(freep) char *parent = parent_of(start.text);
    return list == LIST_PROGRAMS && is_among(scratch, parent, place) ? text_copy(entry) : take_ptr(pattern);
}

/* Names there are random, or all the work's own, so one path is reason enough. */
static char *find_working_root(const char *path, enum rule_list list, const struct policy_place *place) {
    struct path workdir = {.text = "/"};

    if (place->workdir && path_append(&workdir, place->workdir) >= 0 && path_within(path, workdir.text) &&
        !objection_to_reach(workdir.text, false, list, place))
        return list == LIST_PROGRAMS ? cut_after(path, strlen(workdir.text)) : text_copy(workdir.text);
    if (scratch_of(path) && list != LIST_PROGRAMS)
        return text_copy(scratch_of(path));
    /* The guards hide what is secret of other processes. */
    return list == LIST_READ && fnmatch("/proc/[1-9]*", path, 0) == 0 ? text_copy("/proc") : NULL;
}

static unsigned quorum_of(const char *root, enum rule_list list) {
    if (path_within(root, "/etc") || path_within(root, "/run") || path_within(root, "/dev") ||
        strstr(root, "/.config/"))
        return 8;
    if (list == LIST_WRITE)
        return strstr(root, "/.") ? 1 : 2;
    return list == LIST_READ ? 3 : 4;
}

/* Whoever may write a directory of programs may run anything, and all may write in a scratch directory. */
static bool may_stand_for_others(const char *directory, enum rule_list list, const struct policy_place *place) {
    return !is_tool_directory(directory, place) && !scratch_of(directory) &&
           !widening_objection(directory, list, place);
}

bool widen_to_root(const char *path, enum rule_list list, const struct policy_place *place, struct widening *ret) {
    char *working = find_working_root(path, list, place);

    if (working) {
        *ret = (struct widening){working, .quorum = 1};
        return true;
    }
    for (size_t length = 0; path[length];) {
        cleanup(freep) char *candidate = cut_after(path, length);

        length = strlen(candidate);
        if (path[length] ? may_stand_for_others(candidate, list, place) : !widening_objection(path, list, place)) {
            unsigned quorum = quorum_of(candidate, list);

            *ret = (struct widening){take_ptr(candidate), .quorum = quorum};
            return true;
        }
    }
    return false;
}
