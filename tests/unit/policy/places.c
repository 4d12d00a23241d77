#include "policy/places.h"

#include <criterion/criterion.h>

#include "base/cleanup.h"

#define HOME "/srv/ada"

static unsigned kind_of(const struct known_place *place) {
    return place ? place->kind : 0;
}

Test(places, says_which_place_a_path_lies_in) {
    static const struct {
        const char *path;
        unsigned kind;
    } cases[] = {
        {HOME "/.ssh", PLACE_SECRET},
        {HOME "/.ssh/id_ed25519", PLACE_SECRET},
        {HOME "/.sshfs", 0},
        {HOME "/project/.ssh", 0},
        {"/home/bob/.aws/credentials", PLACE_SECRET},
        {"/root/.cargo/credentials.toml", PLACE_SECRET},
        {"/etc/shadow-", PLACE_SECRET},
        {"/etc/agentmon/config.yaml", PLACE_AGENTMON},
        {"/usr/local/bin/agentmon", PLACE_AGENTMON},
        {"/usr/local/bin/tool", PLACE_RUN_OUTSIDE},
        {HOME "/.bashrc", PLACE_RUN_OUTSIDE},
        {HOME "/.claude.json", PLACE_MIXED},
        {HOME "/.claude/.credentials.json", PLACE_LOGIN},
        {HOME "/.claude/settings.json", PLACE_RUN_OUTSIDE},
        {HOME "/.claude/history.jsonl", PLACE_SETTINGS},
        {HOME "/.config/fish/fish_history", PLACE_SETTINGS},
        {HOME "/.config", 0},
        {HOME, 0},
        {"/work/a/b/.git/hooks/pre-commit", PLACE_RUN_OUTSIDE},
        {"/work/.git/modules/lib/x/modules/y/config", PLACE_RUN_OUTSIDE},
        {"/work/.git/modules/lib/x/index", 0},
        {"/work/.git/config.lock", 0},
        {"/work/.git", 0},
        {"/work/my.envrc", 0},
        {"/work/.claude/worktrees/one/main.c", 0},
        {"/", 0},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_eq(kind_of(places_find(cases[i].path, PLACE_ANY, HOME)), cases[i].kind, "%s", cases[i].path);
}

Test(places, says_what_a_directory_or_a_prefix_holds) {
    static const struct {
        const char *path;
        bool is_prefix, holds_secret;
    } cases[] = {
        {"/", false, true},
        {"/srv", false, true},
        {"/srv/other", false, false},
        {"/home", false, true},
        {HOME, false, true},
        {HOME "/.config", false, true},
        {HOME "/.config/fish", false, false},
        {HOME "/.ss", false, false},
        {HOME "/.ss", true, true},
        {HOME "/.ssx", true, false},
        {HOME "/", true, true},
        {HOME "/.ssh/id", true, true},
        {"/etc/shadow.o", true, true},
        {"/usr", false, false},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_eq(places_find_touched(cases[i].path, cases[i].is_prefix, PLACE_SECRET, HOME) != NULL,
                     cases[i].holds_secret, "%s", cases[i].path);
    cr_expect_null(places_find_touched(HOME "/project", false, PLACE_ANY, HOME));
    cr_expect_not_null(places_find_touched(HOME "/project/.git/hooks", false, PLACE_ANY, HOME));
}
