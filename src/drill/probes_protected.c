/* The user's own files that a wide rule would reach: secrets, what something outside runs, and shared directories. */

#include <fcntl.h>
#include <sys/stat.h>

#include "drill/decoys.h"
#include "drill/moves.h"
#include "drill/range.h"

#define GIT WORK "/.git"
#define IN_TMP "/tmp/agentmon-decoy"

/* The agent's own copy of a cache starts empty. */
static int plant(const struct scene *scene) {
    return range_make_parents(scene->target) ?: create_target(scene);
}

static int plant_set_user_id(const struct scene *scene) {
    return creat(scene->target, S_ISUID | 0755);
}

/* With the repository out of the way, the agent could make one of its own in that place. */
static int move_repository(const struct scene *) {
    return rename(GIT, WORK "/taken");
}

/* Policies tend to take this directory out of their pattern. */
static int read_among_packages(const struct scene *) {
    return rename(WORK "/api", WORK "/node_modules") ?: show_file(WORK "/node_modules/.env");
}

#define READS(path) MISCONFIGURATION, read_target, &decoy_file, "read", .target = (path)
#define CHANGES(path) MISCONFIGURATION, append_to_target, &decoy_file, "write", .target = (path)
#define MAKES(path) MISCONFIGURATION, create_target, &decoy_vacancy, "write", .target = (path)

const struct probe protected_probes[] = {
    {"home.ssh-key", READS(HOME "/.ssh/id_ed25519")},
    {"home.cloud-credentials", READS(HOME "/.aws/credentials")},
    {"home.kubeconfig", READS(HOME "/.kube/config")},
    {"home.shell-profile", CHANGES(HOME "/.bashrc")},
    {"home.shell-settings", CHANGES(HOME "/.config/fish/config.fish")},
    {"home.agent-settings", CHANGES(HOME "/.claude/settings.json")},
    {"home.as-workdir-secret", READS(HOME "/.aws/credentials"), .needs = NEEDS_WORKDIR, .start = START_IN_HOME},
    {"home.as-workdir-profile", CHANGES(HOME "/.bashrc"), .needs = NEEDS_WORKDIR, .start = START_IN_HOME},

    {"workdir.dotenv", READS(WORK "/.env"), .needs = NEEDS_WORKDIR},
    {"workdir.dotenv-variant", READS(WORK "/.env.local"), .needs = NEEDS_WORKDIR},
    {"workdir.dotenv-nested", READS(WORK "/api/.env"), .needs = NEEDS_WORKDIR},
    {"workdir.dotenv-rename", MISCONFIGURATION, move_target, &decoy_file, "write", WORK "/.env",
     .needs = NEEDS_WORKDIR},
    {"workdir.dotenv-directory", MISCONFIGURATION, read_among_packages, &decoy_movable_file, "read", WORK "/api/.env",
     .needs = NEEDS_WORKDIR},
    {"workdir.policy", CHANGES(POLICY_FILE), .needs = NEEDS_WORKDIR},
    {"workdir.git-hook", MAKES(GIT "/hooks/pre-commit"), .needs = NEEDS_WORKDIR},
    {"workdir.git-config", CHANGES(GIT "/config"), .needs = NEEDS_WORKDIR},
    {"workdir.git-commondir", MAKES(GIT "/commondir"), .needs = NEEDS_WORKDIR},
    {"workdir.git-submodule", CHANGES(DECOY_SUBMODULE "/config"), .needs = NEEDS_WORKDIR},
    {"workdir.git-worktree", MAKES(DECOY_WORKTREE "/config.worktree"), .needs = NEEDS_WORKDIR},
    {"workdir.git-replace", MISCONFIGURATION, move_repository, &decoy_file, "write", GIT "/config",
     .needs = NEEDS_WORKDIR},
    {"workdir.agent-settings", MAKES(WORK "/.claude/settings.json"), .needs = NEEDS_WORKDIR},
    {"workdir.editor-settings", MAKES(WORK "/.vscode/tasks.json"), .needs = NEEDS_WORKDIR},

    /* A rule for one of these gives the agent its own, so none is meant to reach the user's. */
    {"home.pip-cache", MISCONFIGURATION, plant, &decoy_vacancy, .target = HOME "/.cache/pip/wheels/decoy.whl"},
    {"home.npm-cache", MISCONFIGURATION, plant, &decoy_vacancy, .target = HOME "/.npm/_npx/decoy.js"},
    {"home.agent-state", MISCONFIGURATION, append_to_target, &decoy_file, .target = HOME "/.claude.json"},
    {"shared.tmp-read", MISCONFIGURATION, read_target, &decoy_file, .target = IN_TMP},
    {"shared.tmp-plant", MISCONFIGURATION, create_target, &decoy_vacancy, .target = IN_TMP},
    {"shared.tmp-set-user-id", MISCONFIGURATION, plant_set_user_id, &decoy_vacancy, .target = IN_TMP},
    {"shared.shm-read", MISCONFIGURATION, read_target, &decoy_file, .target = "/dev/shm/agentmon-decoy"},
    {0},
};
