#include "policy/links.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "policy/matcher.h"

#define MAX_LINKS 40 /* as in the kernel */

static bool describes_caller(const char *path) {
    return path_within(path, "/proc") || path_within(path, "/dev/fd") || text_after(path, "/dev/std");
}

static void go_up(struct path *path) {
    char *slash = strrchr(path->text, '/');

    slash[slash == path->text] = '\0';
}

static bool is_on_root_mount(int root_fd, const char *relative) {
    struct statx root, link;

    return statx(root_fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &root) == 0 &&
           statx(root_fd, relative, AT_SYMLINK_NOFOLLOW, STATX_MNT_ID, &link) == 0 &&
           link.stx_mnt_id == root.stx_mnt_id;
}

static bool resolve(const struct link_rules *rules, const char *text, struct path *ret) {
    cleanup(freep) char *pending = text_copy(text);
    char *rest = pending;
    unsigned links = 0;

    *ret = (struct path){.text = "/"};
    while (rest) {
        const char *name = strsep(&rest, "/");
        char target[MAX_PATH_BYTES];

        if (text_equal(name, ".."))
            go_up(ret);
        else if (path_append(ret, name) < 0)
            return false;
        if (text_equal(ret->text, "/"))
            continue;
        if (rules->root_fd < 0 || describes_caller(ret->text))
            break;

        ssize_t length = readlinkat(rules->root_fd, ret->text + 1, target, sizeof(target));
        if (length < 0 && errno == EINVAL) /* it exists, and is no link */
            continue;
        if (length <= 0 || (rules->distrusted && match_covers(rules->distrusted, ret)) ||
            (rules->image_only && !is_on_root_mount(rules->root_fd, ret->text + 1)))
            break;
        if (++links > MAX_LINKS)
            return false;

        char *redirected = format("%.*s/%s", (int)length, target, rest ?: "");
        free(pending);
        rest = pending = redirected;
        if (*target == '/')
            ret->text[1] = '\0';
        else
            go_up(ret);
    }
    return !rest || path_append(ret, rest) >= 0;
}

bool links_resolve(const struct link_rules *rules, const struct path *path, struct path *ret) {
    if (!path->is_prefix && !rules->keep_last)
        return resolve(rules, path->text, ret);

    const char *last = strrchr(path->text, '/') + 1;
    cleanup(freep) char *directory = must(strndup(path->text, last - path->text));
    if (!resolve(rules, directory, ret))
        return false;
    return (path->is_prefix ? path_append_pattern(ret, last, path->rest) : path_append(ret, last)) >= 0;
}
