#include "policy/path.h"

#include <ctype.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

const struct policy_place symbolic_place = {.workdir = "/${WORKDIR}", .home = "/${HOME}", .root_fd = -1};

static int append_component(struct path *path, const char *name, size_t length) {
    size_t used = text_equal(path->text, "/") ? 0 : strlen(path->text);

    if (length > MAX_COMPONENT_BYTES || used + 1 + length >= sizeof(path->text))
        return -ENAMETOOLONG;
    path->text[used] = '/';
    *(char *)mempcpy(path->text + used + 1, name, length) = '\0';
    return 0;
}

int path_append(struct path *path, const char *relative) {
    for (size_t length; *relative; relative += length + (relative[length] == '/')) {
        length = strcspn(relative, "/");
        if (length == 2 && text_after(relative, ".."))
            return -EINVAL;
        if (length == 0 || (length == 1 && *relative == '.'))
            continue;
        int r = append_component(path, relative, length);
        if (r < 0)
            return r;
    }
    return 0;
}

int path_append_pattern(struct path *path, const char *start, const char *rest) {
    path->is_prefix = true;
    snprintf(path->rest, sizeof(path->rest), "%s", rest);
    return append_component(path, start, strlen(start));
}

/* Before any other character a backslash is itself, as in the names of systemd's units. */
static bool is_escape(const char *at) {
    return *at == '\\' && at[1] && strchr("*?[]{}!\\", at[1]);
}

char *path_escape(const char *name) {
    char *escaped = must(malloc(2 * strlen(name) + 1)), *end = escaped;

    for (; *name; name++) {
        if (strchr("*?[{\\", *name))
            *end++ = '\\';
        *end++ = *name;
    }
    *end = '\0';
    return escaped;
}

char path_find_foreign_wildcard(const char *written) {
    for (const char *at = written + strcspn(written, "/"); *at; at += is_escape(at) ? 2 : 1)
        if (strchr("?[{", *at))
            return *at;
    return 0;
}

char *path_example(const struct path *path, const char *text, unsigned depth) {
    cleanup(freep) char *rest = path->is_prefix ? format("*%s", path->rest) : NULL;
    char *example;
    size_t size;
    FILE *out = must(open_memstream(&example, &size));

    fputs(path->text, out);
    for (const char *at = rest; at && *at; at++) {
        if (text_after(at, "**/")) {
            for (unsigned i = 0; i < depth; i++)
                fprintf(out, "%s/", text);
            at += 2;
        } else if (*at == '*') {
            fputs(text, out);
        } else {
            fputc(*at == '\\' ? *++at : *at, out);
        }
    }
    fclose(out);
    return must(example);
}

/* A `never` that is taken too literally protects nothing, so whatever looks like another intent is refused. */
static const char *find_mistake(const char *text) {
    for (const char *at = text; *at; at += is_escape(at) ? 2 : 1) {
        bool ends_component = at[1] == '/' || at[1] == '\0';

        if (iscntrl((unsigned char)*at))
            return "holds a control character; give each path as its own list entry";
        if (*at == '$' && (at[1] == '{' || at[1] == '(' || (at[-1] == '/' && isalpha((unsigned char)at[1]))))
            return "has a variable inside it; ${WORKDIR} and ${HOME} work only at the start";
        if (text_after(at, "**") && (at[-1] != '/' || (at[2] != '/' && at[2] != '\0')))
            return "has ** within a name; write * for part of one name, or /**/ for any number of directories";
        if (strchr(" ,;:", *at) && ends_component)
            return "looks like several paths, or has a stray space or separator; give each path as its own list entry";
    }
    return NULL;
}

/* Splits off a leading variable. Returns what follows, which is empty or begins with a slash; NULL if not absolute. */
static const char *split_base(const char *written, const struct policy_place *place, const char **ret_base) {
    const struct { const char *name, *value; } variables[] = {{"${WORKDIR}", place->workdir}, {"${HOME}", place->home}};

    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *rest = text_after(written, variables[i].name);

        if (rest && (*rest == '\0' || *rest == '/')) {
            *ret_base = variables[i].value;
            return rest;
        }
    }
    *ret_base = "/";
    return *written == '/' ? written : NULL;
}

static int append_to_rest(struct path *path, const char *written) {
    size_t used = strlen(path->rest);

    for (const char *at = written; *at; at++) {
        bool is_plain = *at == '\\';

        at += is_escape(at);
        bool needs_escape = is_plain && strchr("*\\", *at);
        if (used + needs_escape >= MAX_PATTERN_BYTES)
            return -E2BIG;
        if (needs_escape)
            path->rest[used++] = '\\';
        path->rest[used++] = *at;
        path->rest[used] = '\0';
    }
    return 0;
}

static int append_written_component(struct path *path, const char *written) {
    if (text_equal(written, ".."))
        return -EINVAL;
    if (path->is_prefix)
        return append_to_rest(path, "/") ?: append_to_rest(path, written);

    cleanup(freep) char *name = must(calloc(strlen(written) + 1, 1));
    for (char *end = name; *written && *written != '*'; written++) {
        written += is_escape(written);
        *end++ = *written;
    }
    return *written ? path_append_pattern(path, name, "") ?: append_to_rest(path, written + 1)
                    : path_append(path, name);
}

/* A `**` is added only once something follows it: a path covers all that lies below it anyway. */
static int append_pattern(struct path *path, const char *pattern) {
    cleanup(freep) char *copy = text_copy(pattern);
    bool skips = false;
    int r = 0;

    for (char *rest = copy; r >= 0 && rest;) {
        const char *name = strsep(&rest, "/");

        if (text_equal(name, "**"))
            skips = true;
        else if (*name && !text_equal(name, "."))
            r = (take_value(skips, false) ? append_written_component(path, "**") : 0)
                    ?: append_written_component(path, name);
    }
    return r;
}

int path_expand(const char *written, struct position at, const struct policy_place *place, struct path *ret,
                struct problem *problem) {
    struct path path = {.text = "/"};
    const char *base;

    const char *rest = split_base(written, place, &base);
    const char *mistake = rest ? find_mistake(rest)
                          : *written == '!'
                              ? "begins with !, which works only once, and only in never, readOnly and tripwires"
                              : "must begin with /, ${WORKDIR}/ or ${HOME}/";
    if (mistake)
        return problem_at(problem, at, "the path " QUOTED " %s", written, mistake);
    if (!base)
        return problem_at(problem, at, "the variable in " QUOTED " has no value here; write the path out", written);
    if (*base != '/' || path_append(&path, base) < 0)
        return problem_at(problem, at, "the variable in " QUOTED " is " QUOTED ", which is not a plain absolute path",
                          written, base);

    int r = append_pattern(&path, rest);
    if (r == -ENAMETOOLONG)
        return problem_at(problem, at, "the path " QUOTED " is too long: the limit is %d bytes, and %d for a component",
                          written, MAX_PATH_BYTES - 1, MAX_COMPONENT_BYTES);
    if (r == -E2BIG)
        return problem_at(problem, at, "the pattern " QUOTED " is too long: the limit is %d bytes after its first *",
                          written, MAX_PATTERN_BYTES);
    if (r < 0)
        return problem_at(problem, at, "the path " QUOTED " has a .. in it; name the directory itself", written);
    *ret = path;
    return 0;
}

static bool move_path(const struct path *path, const char *from, const char *to, struct path *ret) {
    if (!path_within(path->text, from))
        return false;
    ret->is_prefix = path->is_prefix;
    snprintf(ret->rest, sizeof(ret->rest), "%s", path->is_prefix ? path->rest : "");
    return (size_t)snprintf(ret->text, sizeof(ret->text), "%s%s", to, path->text + strlen(from)) < sizeof(ret->text);
}

bool path_twin(const struct path *path, struct path *ret) {
    static const char *const merged[] = {"/usr/bin",   "/usr/sbin",  "/usr/lib",
                                         "/usr/lib32", "/usr/lib64", "/usr/libx32"};

    for (size_t i = 0; i < COUNT_OF(merged); i++) {
        const char *outer = merged[i] + strlen("/usr");

        if (move_path(path, outer, merged[i], ret) || move_path(path, merged[i], outer, ret))
            return true;
    }
    return move_path(path, "/var/run", "/run", ret);
}
