#include "survey/git_commands.h"

#include <fnmatch.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

#define SEPARATORS " \t\n'\";|&"

// clang-format off
static const char *const command_keys[] = {
    "core.fsmonitor", "core.editor", "core.pager", "core.sshcommand", "core.askpass", "core.gitproxy",
    "core.alternaterefscommand", "sequence.editor", "filter.clean", "filter.smudge", "filter.process", "diff.external",
    "diff.command", "diff.textconv", "merge.driver", "difftool.cmd", "difftool.path", "mergetool.cmd", "mergetool.path",
    "credential.helper", "gpg.program", "gpg.defaultkeycommand", "interactive.difffilter", "remote.uploadpack",
    "remote.receivepack", "trailer.cmd", "trailer.command", "hook.command", "pager.*",
};
// clang-format on

static const char *const interpreters[] = {"sh", "bash", "dash", "zsh", "python*", "node", "perl", "ruby"};

static bool is_among(const char *text, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}

char *git_setting_script(const struct git_setting *setting) {
    const char *for_shell = text_after(setting->value, "!");

    if (!is_among(setting->key, command_keys, COUNT_OF(command_keys)) &&
        !(for_shell && (text_after(setting->key, "alias.") || text_equal(setting->key, "submodule.update"))))
        return NULL;
    cleanup(freep) char *words = text_copy(for_shell ?: setting->value);
    char *rest, *word = strtok_r(words, SEPARATORS, &rest);
    bool is_interpreted = word && is_among(basename(word), interpreters, COUNT_OF(interpreters));

    if (is_interpreted)
        word = strtok_r(NULL, SEPARATORS, &rest);
    if (!word || *word == '-' || strpbrk(word, "$`=%") || (!is_interpreted && !strchr(word, '/')))
        return NULL;
    return text_copy(word);
}

bool git_steps_have_command(const char *steps) {
    for (const char *line = steps; *line; line = strchrnul(line, '\n')) {
        line += strspn(line, " \t\r\n");
        const char *rest = text_after(line, "exec") ?: text_after(line, "x");

        if (rest && (*rest == ' ' || *rest == '\t'))
            return true;
    }
    return false;
}
