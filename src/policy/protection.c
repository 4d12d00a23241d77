#include "policy/protection.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/json.h"
#include "base/text.h"
#include "policy/covers.h"
#include "policy/links.h"
#include "policy/path_tree.h"
#include "policy/places.h"

#define MAX_NAMES 16    /* of one file, by way of links */
#define MAX_ENTRIES 512 /* that are looked at for links, within one place */
#define MAX_ENTRY_DEPTH 3
#define MAX_LINKS 256 /* that are followed out of all places together */

#define ANY_TIER(access) GRANT(access, TIER_PRACTICE)
#define ANY_ACCESS (ANY_TIER(ACCESS_READ) | ANY_TIER(ACCESS_WRITE) | ANY_TIER(ACCESS_EXEC) | ANY_TIER(ACCESS_CONNECT))

/* A rule of the policy that has a path, and allows it or keeps it quiet. */
struct wish {
    struct path path;
    char *shortest; /* of the paths that it stands for */
    __u32 grant;
};

struct protector {
    struct tree *tree;
    const struct policy_place *place;
    json_object *seen;
    struct wish *wishes;
    size_t wish_count;
    char **opened; /* where the agent may change a protected file after all */
    size_t opened_count, links_followed;
};

/* One protected place, under each name that leads to it. */
struct subject {
    const struct known_place *row; /* NULL if it is not from the table */
    struct path *names;
    size_t name_count;
    struct path end;             /* where its links lead; empty if that is not protected */
    const struct subject *outer; /* the directory in which it is a link, or NULL */
};

static void protector_release(struct protector *protector) {
    while (protector->wish_count)
        free(protector->wishes[--protector->wish_count].shortest);
    while (protector->opened_count)
        free(protector->opened[--protector->opened_count]);
    free(protector->wishes);
    free(protector->opened);
    json_object_put(protector->seen);
}

static void subject_release(struct subject *subject) {
    free(subject->names);
}

static const char *seen_at(const struct protector *protector, const char *key, size_t index) {
    json_object *list = json_list(protector->seen, key);

    return list ? json_object_get_string(json_object_array_get_idx(list, index)) : NULL;
}

static bool overlap(const char *first, const char *second) {
    return path_within(first, second) || path_within(second, first);
}

static bool plain_path(const char *text, struct path *ret) {
    *ret = (struct path){.text = "/"};
    return *text == '/' && path_append(ret, text) >= 0;
}

static void gather_wishes(struct protector *protector, const struct policy *policy) {
    struct problem unused;
    struct path path;

    for (const struct policy_rule *rule = policy->rules; rule < policy->rules + policy->rule_count; rule++)
        if ((policy_rule_grant(rule) & (ANY_ACCESS | GRANT_QUIET)) && policy_rule_path(rule) &&
            path_expand(policy_rule_path(rule), rule->at, protector->place, &path, &unused) >= 0)
            *array_append(protector->wishes, protector->wish_count) =
                (struct wish){path, path_example(&path, "", 0), policy_rule_grant(rule)};
}

static void add_name(struct subject *subject, const struct path *name) {
    struct path twin;

    for (size_t i = 0; i < subject->name_count; i++)
        if (text_equal(subject->names[i].text, name->text))
            return;
    *array_append(subject->names, subject->name_count) = *name;
    if (path_twin(name, &twin))
        add_name(subject, &twin);
}

/* People turn a history file or hooks off with /dev/null, which must stay open to all. */
static bool is_device(int root_fd, const struct path *path) {
    struct stat info;

    return fstatat(root_fd, path->text + 1, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISCHR(info.st_mode);
}

/* Where the link leads, as it is written. */
static bool follow(int root_fd, const struct path *link, struct path *ret) {
    char target[MAX_PATH_BYTES];
    ssize_t length = link->is_prefix ? -1 : readlinkat(root_fd, link->text + 1, target, sizeof(target));

    if (length <= 0)
        return false;
    int directory = *target == '/' ? 0 : (int)(strrchr(link->text, '/') - link->text);
    *ret = (struct path){0};
    return snprintf(ret->text, sizeof(ret->text), "%.*s/%.*s", directory, link->text, (int)length, target) <
           (int)sizeof(ret->text);
}

static bool is_of_secrets(const struct known_place *row) {
    return row && (row->kind & (PLACE_SECRET | PLACE_LOGIN));
}

static bool is_directory(int root_fd, const struct path *path) {
    struct stat info;

    return fstatat(root_fd, path->text + 1, &info, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0 && S_ISDIR(info.st_mode);
}

/* Whether it is or holds a directory in which the agent is to work. */
static bool holds_work(const struct protector *protector, const struct known_place *row, const struct path *end) {
    const struct policy_place *place = protector->place;

    if ((place->workdir && path_within(place->workdir, end->text)) ||
        (place->home && path_within(place->home, end->text)))
        return true;
    for (size_t i = 0; !is_of_secrets(row) && i < protector->wish_count; i++)
        if ((protector->wishes[i].grant & ANY_TIER(ACCESS_WRITE)) &&
            path_within(protector->wishes[i].shortest, end->text))
            return is_directory(place->root_fd, end);
    return false;
}

/* Who may have made a link. One that an earlier agent left must not decide where this one can work. */
enum origin {
    BY_OWNER,
    BY_ANYONE
};

/* Each link of a chain counts, since replacing any of them would put another file in the place. */
static struct subject subject_at(struct protector *protector, const struct known_place *row, struct path path,
                                 enum origin origin) {
    int root_fd = protector->place->root_fd;
    struct subject subject = {.row = row, .end = path};
    struct path end, link, clean;

    add_name(&subject, &path);
    if (!links_resolve(&(struct link_rules){.root_fd = root_fd}, &path, &end) || text_equal(end.text, path.text))
        return subject;
    if (origin == BY_ANYONE && holds_work(protector, row, &end)) {
        if (links_resolve(&(struct link_rules){.root_fd = root_fd, .keep_last = true}, &path, &link))
            add_name(&subject, &link);
        if (!row) /* it may be a directory of hooks */
            *array_append(protector->opened, protector->opened_count) = text_copy(end.text);
        subject.end = (struct path){0};
        return subject;
    }
    subject.end = end;
    while (subject.name_count < MAX_NAMES &&
           links_resolve(&(struct link_rules){.root_fd = root_fd, .keep_last = true}, &path, &link) &&
           !text_equal(link.text, end.text)) {
        add_name(&subject, &link);
        if (!follow(root_fd, &link, &path))
            break;
        if (plain_path(path.text, &clean) && !text_equal(clean.text, end.text))
            add_name(&subject, &clean);
    }
    if (!is_device(root_fd, &end))
        add_name(&subject, &end);
    return subject;
}

/* The part of a name that is the same for all that lies within it. */
static size_t stem_length(const struct path *name) {
    return name->is_prefix ? (size_t)(strrchr(name->text, '/') - name->text) : strlen(name->text);
}

/* A rule for `.vscode` at any depth names those below the top too. */
static bool names_its_kind(const struct protector *protector, const struct wish *wish, const struct path *name) {
    const char *home = protector->place->home;
    const char *tail = wish->path.is_prefix ? text_after(wish->path.rest, "*/") : NULL;
    const struct known_place *row = tail ? places_find(wish->shortest, PLACE_RUN_OUTSIDE, home) : NULL;

    return row && text_after(name->text, wish->path.text) && strstr(name->text, tail) &&
           row == places_find(name->text, PLACE_RUN_OUTSIDE, home);
}

/* What a rule lifts, if it names the place: `ret` is its part of `names[*ret_index]`. */
static bool find_named(const struct protector *protector, const struct subject *subject, const struct wish *wish,
                       const struct path **ret, size_t *ret_index) {
    bool is_secret = is_of_secrets(subject->row);

    if (!(wish->grant & (is_secret ? ANY_ACCESS : ANY_TIER(ACCESS_WRITE))))
        return false;
    for (size_t i = 0; i < subject->name_count; i++) {
        const struct path *name = &subject->names[i];

        *ret_index = i;
        *ret = &wish->path;
        if (path_covers(name, wish->shortest))
            return true;
        *ret = name;
        if (!is_secret && names_its_kind(protector, wish, name))
            return true;
        if (is_secret && subject->row->owner && path_within(name->text, wish->shortest) &&
            places_find(wish->shortest, PLACE_SETTINGS, protector->place->home))
            return true;
    }
    if (!subject->outer || !find_named(protector, subject->outer, wish, ret, &(size_t){0}))
        return false;
    /* A rule that names the directory lifts the links in it that it covers. */
    *ret_index = 0;
    *ret = &subject->names[0];
    for (size_t i = 0; i < subject->name_count; i++)
        if (path_covers(&wish->path, subject->names[i].text))
            return true;
    return false;
}

struct lift {
    const struct path *path;
    size_t name_index;
    const struct wish *wish;
};

/* The same part of each of the subject's names. */
static void add_exceptions(struct protector *protector, const struct subject *subject, const struct lift *lift,
                           __u32 bits) {
    const struct path *named = &subject->names[lift->name_index];
    bool has_stem = strncmp(lift->path->text, named->text, stem_length(named)) == 0;

    for (const struct path *name = subject->names; name < subject->names + subject->name_count; name++) {
        struct path path = *lift->path;

        if (has_stem && snprintf(path.text, sizeof(path.text), "%.*s%s", (int)stem_length(name), name->text,
                                 lift->path->text + stem_length(named)) >= (int)sizeof(path.text))
            continue;
        for (__u32 left = bits; left; left &= left - 1)
            tree_add_exception(protector->tree, &path, left & -left);
        if (bits & GRANT_PROTECTED)
            *array_append(protector->opened, protector->opened_count) = path_example(&path, "", 0);
    }
}

static void protect(struct protector *protector, const struct subject *subject) {
    bool is_secret = is_of_secrets(subject->row);
    cleanup(freep) struct lift *lifts = NULL;
    size_t count = 0;
    struct lift lift;

    for (lift.wish = protector->wishes; lift.wish < protector->wishes + protector->wish_count; lift.wish++)
        if (find_named(protector, subject, lift.wish, &lift.path, &lift.name_index))
            *array_append(lifts, count) = lift;

    /* An exception lifts its mark whoever set it. So a place that no rule names gets the mark that has none. */
    for (size_t i = 0; i < subject->name_count; i++) {
        if (is_secret)
            tree_add_path(protector->tree, &subject->names[i], GRANT_SECRET);
        if (count || !is_secret)
            tree_add_path(protector->tree, &subject->names[i], count ? GRANT_PROTECTED : GRANT_SEALED);
    }
    for (size_t i = 0; i < count; i++) {
        __u32 granted = 0;

        for (size_t j = 0; j < count; j++)
            granted |= overlap(lifts[i].wish->shortest, lifts[j].wish->shortest) ? lifts[j].wish->grant : 0;
        /* Without the mark, a wider rule would allow more there, or from a lower tier, than those that name it. */
        __u32 unnamed = (is_secret ? ANY_ACCESS : ANY_TIER(ACCESS_WRITE)) & ~granted;

        add_exceptions(protector, subject, &lifts[i],
                       unnamed | (is_secret ? GRANT_SECRET : 0) |
                           (lifts[i].wish->grant & ANY_TIER(ACCESS_WRITE) ? GRANT_PROTECTED : 0));
    }
}

/* A link among secrets may lead to a program or a certificate of the system, which all must still read. */
static bool is_worth_following(const struct protector *protector, const struct subject *outer,
                               const struct path *link) {
    const struct policy_place *place = protector->place;
    struct path end;

    if (!links_resolve(&(struct link_rules){.root_fd = place->root_fd}, link, &end) ||
        path_within(end.text, outer->end.text))
        return false;
    if (!is_of_secrets(outer->row))
        return !places_find(end.text, PLACE_RUN_OUTSIDE, place->home) || path_within(end.text, place->workdir ?: "/");
    return places_within_home(end.text, place->home) || (place->workdir && path_within(end.text, place->workdir));
}

static void protect_links(struct protector *protector, const struct subject *outer, const char *below, unsigned depth,
                          size_t *seen) {
    struct path directory = outer->end;

    if (path_append(&directory, below) < 0)
        return;
    int fd = openat(protector->place->root_fd, directory.text + 1, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    cleanup(closedirp) DIR *entries = fd < 0 ? NULL : must(fdopendir(fd));
    cleanup(freep) char **inner = NULL;
    size_t inner_count = 0;

    for (const struct dirent *entry; entries && (*seen)++ < MAX_ENTRIES && (entry = readdir(entries));) {
        cleanup(freep) char *name = format("%s/%s", below, entry->d_name);
        struct path link = outer->names[0];

        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..") || path_append(&link, name) < 0)
            continue;
        if (entry->d_type == DT_DIR && depth < MAX_ENTRY_DEPTH)
            *array_append(inner, inner_count) = take_ptr(name);
        if ((entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN) || protector->links_followed == MAX_LINKS ||
            !is_worth_following(protector, outer, &link))
            continue;
        cleanup(subject_release) struct subject subject = subject_at(protector, outer->row, link, BY_ANYONE);

        subject.outer = outer;
        protector->links_followed++;
        protect(protector, &subject);
    }
    for (size_t i = 0; i < inner_count; i++) {
        protect_links(protector, outer, inner[i], depth + 1, seen);
        free(inner[i]);
    }
}

static void protect_with_links(struct protector *protector, const struct subject *subject) {
    protect(protector, subject);
    if (protector->place->root_fd >= 0 && *subject->end.text && !subject->end.is_prefix)
        protect_links(protector, subject, "", 1, &(size_t){0});
}

static void seal(const struct protector *protector, const struct subject *subject) {
    for (size_t i = 0; i < subject->name_count; i++)
        tree_add_path(protector->tree, &subject->names[i], GRANT_SEALED);
}

static bool is_exempt(const struct protector *protector, const struct known_place *row, const struct path *path) {
    const char *copy;

    for (size_t i = 0; row->kind == PLACE_MIXED && (copy = seen_at(protector, "private", i)); i++)
        if (text_equal(copy, path->text))
            return !follow(protector->place->root_fd, path, &(struct path){0}); /* a link gets no copy */
    return row->owner && field_is(protector->seen, "program", row->owner) && protector->place->home &&
           path_within(path->text, protector->place->home);
}

static void protect_pattern(struct protector *protector, const struct known_place *row, const char *base,
                            const char *pattern, enum origin origin) {
    cleanup(freep) char *written = format("${HOME}/%s", pattern);
    struct problem unused;
    struct path path;

    if (path_expand(written, NOWHERE, &(struct policy_place){.home = base}, &path, &unused) < 0 ||
        is_exempt(protector, row, &path))
        return;
    cleanup(subject_release) struct subject subject = subject_at(protector, row, path, origin);
    if (row->kind == PLACE_AGENTMON)
        seal(protector, &subject);
    else if (*pattern == '/') /* the system's directories hold thousands of links */
        protect(protector, &subject);
    else
        protect_with_links(protector, &subject);
}

/* Where git's files lie, and which of those that are inert when new exist, is in `files`. */
static void protect_row(struct protector *protector, const struct known_place *row, const char *pattern) {
    const char *in_home = text_after(pattern, "~/"), *home;

    if (*pattern == '/') {
        protect_pattern(protector, row, "/", pattern, BY_OWNER);
    } else if (!row->is_of_git && !row->is_inert_when_new) {
        if (!in_home)
            protect_pattern(protector, row, protector->place->workdir, pattern, BY_ANYONE);
        protect_pattern(protector, row, protector->place->home, in_home ?: pattern, BY_OWNER);
        for (size_t i = 0; (home = seen_at(protector, "homes", i)); i++)
            protect_pattern(protector, row, home, in_home ?: pattern, BY_OWNER);
    }
}

static void protect_seen(struct protector *protector, const char *key, bool is_sealed) {
    const char *text;
    struct path path;

    for (size_t i = 0; (text = seen_at(protector, key, i)); i++) {
        if (!plain_path(text, &path) || is_device(protector->place->root_fd, &path))
            continue;
        cleanup(subject_release) struct subject subject =
            subject_at(protector, NULL, path, is_sealed ? BY_OWNER : BY_ANYONE);

        if (is_sealed)
            seal(protector, &subject);
        else
            protect_with_links(protector, &subject);
    }
}

/* The owner's hooks are part of git, as long as the agent cannot change them and the policy does not keep them quiet.
 */
static void allow_hook(const struct protector *protector, const struct path *hook) {
    __u32 grant = 0;

    for (size_t i = 0; i < protector->opened_count; i++)
        if (overlap(protector->opened[i], hook->text))
            return;
    for (const struct wish *wish = protector->wishes; wish < protector->wishes + protector->wish_count; wish++) {
        if ((wish->grant & GRANT_QUIET) && overlap(wish->shortest, hook->text))
            return;
        if ((wish->grant & ANY_TIER(ACCESS_EXEC)) &&
            (path_within("/usr/bin/git", wish->shortest) || text_equal(basename(wish->shortest), "git")))
            grant |= wish->grant;
    }
    if (grant)
        tree_add_path(protector->tree, hook, grant);
}

int protection_add(struct tree *tree, const struct policy *policy, const struct policy_place *place,
                   struct problem *problem) {
    cleanup(protector_release) struct protector protector = {.tree = tree, .place = place};
    const char *text;
    struct path hook;

    if (!place->protection)
        return 0;
    if (!(protector.seen = json_parse_object(place->protection, strlen(place->protection))))
        return problem_at(problem, NOWHERE, "the list of the files that run protects is damaged");
    gather_wishes(&protector, policy);
    for (const struct known_place *row = known_places; row < known_places + known_place_count; row++)
        for (const char *const *pattern = row->patterns; *pattern && row->kind != PLACE_SETTINGS; pattern++)
            protect_row(&protector, row, *pattern);
    protect_seen(&protector, "files", false);
    protect_seen(&protector, "sealed", true);
    for (size_t i = 0; (text = seen_at(&protector, "hooks", i)); i++)
        if (plain_path(text, &hook))
            allow_hook(&protector, &hook);
    return tree_check_size(tree, NOWHERE, problem);
}
