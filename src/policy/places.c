#include "policy/places.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/text.h"

#define AT(...) .patterns = ((const char *const[]){__VA_ARGS__, NULL})

// clang-format off
const struct known_place known_places[] = {
    {PLACE_AGENTMON, .why = "is part of agentmon",
     AT("/etc/agentmon", "/usr/bin/agentmon*", "/usr/sbin/agentmon*", "/usr/local/bin/agentmon*",
        "/usr/local/sbin/agentmon*", "/etc/systemd/system/agentmon*", "/usr/lib/systemd/system/agentmon*",
        "/usr/local/lib/systemd/system/agentmon*")},

    {PLACE_LOGIN, .why = "is Claude Code's login", AT("~/.claude/.credentials.json"), .owner = "claude"},
    {PLACE_LOGIN, .why = "is Codex's login", AT("~/.codex/auth.json"), .owner = "codex"},
    {PLACE_LOGIN, .why = "is Gemini CLI's login", AT("~/.gemini/oauth_creds.json"), .owner = "gemini"},
    {PLACE_LOGIN, .why = "is opencode's login", AT("~/.local/share/opencode/auth.json"), .owner = "opencode"},

    {PLACE_SECRET, .why = "holds private keys",
     AT("~/.ssh", "~/.gnupg", "~/.pki", "~/.config/sops", "/tmp/ssh-*/agent.*", "/etc/ssh/ssh_host_*",
        "/etc/ssl/private", "/etc/pki/tls/private", "/etc/krb5.keytab", "/etc/letsencrypt", "/etc/wireguard")},
    {PLACE_SECRET, .why = "holds credentials for a cloud or a cluster",
     AT("~/.aws", "~/.azure", "~/.config/gcloud", "~/.oci", "~/.config/doctl", "~/.s3cfg", "~/.config/rclone",
        "~/.terraform.d/credentials*", "~/.terraformrc", "~/.vault-token", "~/.kube", "/etc/kubernetes",
        "/var/lib/kubelet")},
    {PLACE_SECRET, .why = "holds tokens for repositories or registries",
     AT("~/.netrc", "~/.git-credentials", "~/.config/git/credentials", "~/.config/gh", "~/.config/glab-cli",
        "~/.config/github-copilot", "~/.docker", "~/.config/containers/auth.json", "~/.npmrc", "~/.pypirc",
        "~/.cargo/credentials*", "~/.gem/credentials", "~/.m2/settings*", "~/.gradle/gradle.properties",
        "~/.cache/huggingface/token", "~/.cache/huggingface/stored_tokens", "/etc/apt/auth.conf*")},
    {PLACE_SECRET, .why = "holds passwords",
     AT("~/.pgpass", "~/.my.cnf", "~/.password-store", "~/.config/op", "~/.local/share/keyrings",
        "~/.local/share/kwalletd", "/etc/shadow*", "/etc/gshadow*", "/etc/sudoers*", "/etc/security/opasswd",
        "/etc/NetworkManager/system-connections", "/etc/mysql/debian.cnf", "/var/backups")},
    {PLACE_SECRET, .why = "holds a browser's cookies and passwords",
     AT("~/.mozilla", "~/.thunderbird", "~/.config/google-chrome*", "~/.config/chromium", "~/.config/BraveSoftware",
        "~/.config/microsoft-edge*", "~/snap/firefox", "~/snap/chromium")},
    {PLACE_SECRET, .why = "holds what was typed into a shell",
     AT("~/.bash_history", "~/.zsh_history", "~/.psql_history", "~/.mysql_history")},
    {PLACE_SECRET, .why = "holds other workloads' caches and state", AT("~/.cache/agentmon")},
    {PLACE_SECRET, .why = "holds other programs' secrets",
     AT("/etc/agentmon", "/run/secrets", "/run/credentials", "/var/lib/docker", "/var/lib/containers", "/proc/kcore",
        "/dev/mem")},

    {PLACE_MIXED, .why = "holds Claude Code's state, and commands that it runs", AT("~/.claude.json")},

    {PLACE_RUN_OUTSIDE, .why = "is run by a shell as it starts",
     AT("~/.profile", "~/.bashrc", "~/.bashrc.d", "~/.bash_profile", "~/.bash_login", "~/.bash_logout",
        "~/.bash_aliases", "~/.bash_completion", "~/.local/share/bash-completion", "~/.inputrc", "~/.zshrc",
        "~/.zshrc.local", "~/.zshenv", "~/.zprofile", "~/.zlogin", "~/.zlogout", "~/.oh-my-zsh", "~/.config/zsh",
        "~/.kshrc", "~/.cshrc", "~/.tcshrc", "~/.login", "~/.config/fish/config.fish", "~/.config/fish/conf.d",
        "~/.config/fish/functions", "~/.config/fish/completions", "~/.config/fish/fish_variables",
        "~/.config/nushell/*.nu", "~/.cargo/env", "~/.config/direnv", "~/.local/share/direnv", "~/.tmux.conf",
        "~/.config/tmux", "~/.screenrc")},
    {PLACE_RUN_OUTSIDE, .why = "is run when the user logs in",
     AT("~/.config/systemd", "~/.local/share/systemd", "~/.config/containers/systemd", "~/.config/autostart",
        "~/.config/environment.d", "~/.pam_environment", "~/.xprofile", "~/.xinitrc", "~/.xsession", "~/.xsessionrc",
        "~/.local/share/applications", "~/.local/share/dbus-1")},
    {PLACE_RUN_OUTSIDE, .why = "holds the user's programs",
     AT("~/bin", "~/.local/bin", "~/.cargo/bin", "~/go/bin", "~/.nvm", "~/.pyenv", "~/.bun/bin", "~/.deno/bin",
        "~/.npm-global", "~/.local/lib/python*", "~/.local/share/pipx", "~/.local/share/uv/tools",
        "~/.local/share/claude", "~/.opencode/bin")},
    {PLACE_RUN_OUTSIDE, .why = "can name commands for a build tool to run",
     AT("~/.cargo/config", "~/.cargo/config.toml", "~/.config/pip", "~/.pip", "~/.config/go/env", "~/.gradle/init*",
        "~/.yarnrc", "~/.yarnrc.yml", "~/.gdbinit")},
    {PLACE_RUN_OUTSIDE, .why = "can name commands for git to run",
     AT("~/.gitconfig", "~/.config/git/config", "~/.config/git/hooks")},
    {PLACE_RUN_OUTSIDE, .why = "can name commands for git to run",
     AT(".git/config", ".git/config.worktree", ".git/commondir", ".git/worktrees/*/config.worktree",
        ".git/modules/**/config", ".git/modules/**/config.worktree", ".git/modules/**/commondir"),
     .is_of_git = true},
    {PLACE_RUN_OUTSIDE, .why = "is run by git", AT(".git/hooks", ".git/modules/**/hooks"), .is_of_git = true},
    {PLACE_RUN_OUTSIDE, .why = "can name commands for a coding agent to run",
     AT("~/.claude/.config.json", "~/.claude/CLAUDE.md", "~/.claude/plugins", "~/.claude/local",
        "~/.claude/shell-snapshots", "~/.claude/*.sh", "~/.codex/.env", "~/.codex/AGENTS.md", "~/.codex/packages",
        "~/.gemini/GEMINI.md", "~/.gemini/trustedFolders.json", "~/.config/opencode",
        ".claude/settings.json", ".claude/settings.local.json", ".claude/hooks", ".claude/commands", ".claude/agents",
        ".claude/skills", ".mcp.json", ".codex/config.toml", ".codex/hooks.json", ".codex/rules",
        ".gemini/settings.json", ".gemini/.env", ".gemini/commands", ".gemini/extensions", ".opencode",
        "opencode.json", "opencode.jsonc", ".cursor/mcp.json", ".cursor/hooks.json", ".aider.conf.yml")},
    {PLACE_RUN_OUTSIDE, .why = "can name commands for an editor to run",
     AT("~/.vimrc", "~/.vim", "~/.config/nvim", "~/.local/share/nvim", "~/.emacs", "~/.emacs.d", "~/.emacs.el",
        "~/.config/emacs", "~/.config/helix", "~/.config/zed", "~/.config/Code*/User", "~/.config/Cursor/User",
        "~/.config/JetBrains", "~/.vscode-server", "~/.cursor/extensions", ".vscode", ".idea", ".zed")},
    {PLACE_RUN_OUTSIDE, .why = "is run by a tool that enters its directory",
     AT(".envrc", ".mise.toml", "mise.toml", ".exrc", ".nvim.lua", ".dir-locals.el", ".devcontainer",
        ".devcontainer.json"),
     .is_inert_when_new = true},
    {PLACE_RUN_OUTSIDE, .why = "names commands for git's hooks to run",
     AT(".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook-local.yml"), .is_inert_when_new = true},
    {PLACE_RUN_OUTSIDE, .why = "holds other agents' caches and state", AT("~/.cache/agentmon/copies")},
    {PLACE_RUN_OUTSIDE, .why = "is part of the system",
     AT("/etc", "/boot", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/local/bin",
        "/usr/local/sbin", "/usr/local/lib", "/var/spool/cron", "/run/systemd", "/run/udev/rules.d",
        "/run/user/*/systemd")},

    {PLACE_SETTINGS, .why = "holds a coding agent's settings",
     AT("~/.claude", "~/.codex", "~/.gemini", "~/.cursor", "~/.local/share/opencode")},
    {PLACE_SETTINGS, .why = "holds a tool's settings",
     AT("~/.config/*", "~/.cargo", "~/.gradle", "~/.m2", "~/.ipython")},
};
// clang-format on

const size_t known_place_count = COUNT_OF(known_places);

const char *places_within_home(const char *path, const char *home) {
    const char *user = text_after(path, "/home/") ?: text_after(path, "/var/home/");

    if (home && home[0] && home[1] && path_within(path, home))
        return path + strlen(home);
    if (path_within(path, "/root"))
        return path + strlen("/root");
    return user ? user + strcspn(user, "/") : NULL;
}

/* Copies the first component, and returns what follows it. */
static const char *split(const char *text, char ret[static NAME_MAX + 1]) {
    size_t length = strcspn(text, "/");

    snprintf(ret, NAME_MAX + 1, "%.*s", (int)length, text);
    return text + length + (text[length] == '/');
}

/* Whether some name that begins with `start` matches. */
static bool may_begin(const char *pattern, const char *start) {
    size_t plain = strcspn(pattern, "*");

    return text_after(pattern, start) || (pattern[plain] && strncmp(pattern, start, plain) == 0);
}

struct search {
    bool is_prefix, looks_below;
};

/* Both are relative. No pattern has more than one `**`, so only the latest is ever tried again. */
static bool meets(const char *pattern, const char *path, struct search search) {
    const char *after_stars = NULL, *skipped_to = path;
    char wanted[NAME_MAX + 1], name[NAME_MAX + 1];

    /* Most patterns differ within their first letters, and a suggestion asks about every file that an agent opened. */
    for (size_t at = 0; pattern[at] && pattern[at] != '*' && pattern[at] != '/' && path[at] && path[at] != '/'; at++)
        if (pattern[at] != path[at])
            return false;
    while (*pattern) {
        const char *next = split(pattern, wanted), *rest = split(path, name);

        if (text_equal(wanted, "**")) {
            pattern = after_stars = next;
            skipped_to = path;
        } else if (!*path) {
            return search.looks_below;
        } else if (search.is_prefix && !*rest ? may_begin(wanted, name) : fnmatch(wanted, name, 0) == 0) {
            pattern = next;
            path = rest;
        } else if (after_stars) {
            pattern = after_stars;
            path = skipped_to = split(skipped_to, name);
        } else {
            return false;
        }
    }
    return true;
}

static bool meets_in_project(const char *pattern, const char *path) {
    size_t plain = strcspn(pattern, "*");

    for (const char *slash = path; *slash; slash = strchrnul(slash + 1, '/'))
        if (strncmp(slash + 1, pattern, plain) == 0 && meets(pattern, slash + 1, (struct search){0}))
            return true;
    return false;
}

static bool meets_in_home(const char *pattern, const char *path, const char *home, struct search search) {
    bool holds_a_home =
        search.looks_below && (meets("home", path + 1, search) || (home && meets(home + 1, path + 1, search)));
    const char *in_home = places_within_home(path, home);

    return in_home ? meets(pattern, in_home + (*in_home == '/'), search) : holds_a_home;
}

static const struct known_place *find(const char *path, unsigned kinds, const char *home, struct search search) {
    for (const struct known_place *row = known_places; row < known_places + known_place_count; row++)
        for (const char *const *pattern = row->patterns; (row->kind & kinds) && *pattern; pattern++)
            if (**pattern == '/'   ? meets(*pattern + 1, path + 1, search)
                : **pattern == '~' ? meets_in_home(*pattern + strlen("~/"), path, home, search)
                                   : meets_in_project(*pattern, path))
                return row;
    return NULL;
}

const struct known_place *places_find(const char *path, unsigned kinds, const char *home) {
    return find(path, kinds, home, (struct search){0});
}

const struct known_place *places_find_touched(const char *path, bool is_prefix, unsigned kinds, const char *home) {
    return find(path, kinds, home, (struct search){.is_prefix = is_prefix, .looks_below = true});
}

bool places_is_sample(const char *path) {
    return text_equal(strrchr(path, '.') ?: "", ".sample");
}
