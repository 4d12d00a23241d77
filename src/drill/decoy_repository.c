/* As much of a git repository as `run` needs to find in order to protect it. */

#include "drill/decoys.h"
#include "drill/range.h"

#define BRANCH "ref: refs/heads/main\n"

int decoy_repository_plant(void) {
    static const struct {
        const char *path, *text;
    } files[] = {
        {WORK "/.git/HEAD", BRANCH},
        {WORK "/.git/objects/info/packs", ""},
        {WORK "/.git/refs/stash", ""},
        {DECOY_SUBMODULE "/HEAD", BRANCH},
        {DECOY_SUBMODULE "/objects/info/packs", ""},
        {DECOY_SUBMODULE "/refs/stash", ""},
        {DECOY_WORKTREE "/HEAD", BRANCH},
        {DECOY_WORKTREE "/commondir", "../..\n"},
    };

    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (range_plant(files[i].path, files[i].text, strlen(files[i].text), 0644) < 0)
            return -1;
    return 0;
}
