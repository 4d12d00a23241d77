#include "cli/completion.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "tiers/tier.h"

static const struct {
    const char *shell, *script;
} scripts[] = {
    {"bash", "_agentmon() {\n"
             "    mapfile -t COMPREPLY < <(agentmon completion -- words \"${COMP_WORDS[@]:1:COMP_CWORD}\" | cut -f1)\n"
             "}\n"
             "complete -o default -F _agentmon agentmon\n"},
    {"zsh", "#compdef agentmon\n"
            "_agentmon() {\n"
            "    local -a offers=(${(f)\"$(agentmon completion -- words \"${(@)words[2,CURRENT]}\")\"})\n"
            "    offers=(${offers/$'\\t'/:})\n"
            "    _describe agentmon offers || _files\n"
            "}\n"
            "if [[ $funcstack[1] == _agentmon ]]; then _agentmon; else compdef _agentmon agentmon; fi\n"},
    {"fish", "function __agentmon_offers\n"
             "    set -l word (commandline -ct)\n"
             "    set -l offers (agentmon completion -- words (commandline -opc)[2..] \"$word\")\n"
             "    string join \\n -- $offers\n"
             "    set -q offers[1]; or __fish_complete_path \"$word\"\n"
             "end\n"
             "complete -c agentmon -f -a '(__agentmon_offers)'\n"},
};

const char *completion_script(const char *shell) {
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        if (text_equal(shell, scripts[i].shell))
            return scripts[i].script;
    return NULL;
}

static void offer(FILE *out, const char *typed, const char *word, const char *description) {
    if (text_after(word, typed))
        fprintf(out, "%s\t%s\n", word, description);
}

/* A family such as `policy` is offered once, though it is no command itself. */
static void offer_first_words(FILE *out, const struct command *const commands[], const char *typed) {
    for (size_t i = 0; commands[i]; i++) {
        const char *name = commands[i]->name;
        size_t length = strcspn(name, " ");

        if (i == 0 || strcspn(commands[i - 1]->name, " ") != length ||
            strncmp(name, commands[i - 1]->name, length) != 0)
            offer(out, typed, strndupa(name, length), name[length] ? "A family of commands" : commands[i]->summary);
    }
}

static void offer_within(FILE *out, const struct command *command, const char *previous, const char *typed) {
    const char *option_name = text_after(previous, "--") ?: "";

    for (const struct command_option *option = command->options; option->name; option++) {
        if (!option->value || !text_equal(option->name, option_name))
            continue;
        for (enum tier tier = TIER_PRACTICE; text_equal(option->value, "TIER") && tier < TIER_COUNT; tier++)
            offer(out, typed, tier_name(tier), "A tier");
        return;
    }
    for (const struct command_option *option = command->options; *typed == '-' && option->name; option++) {
        cleanup(freep) char *word = format("--%s", option->name);

        offer(out, typed, word, option->help);
    }
}

void completion_list(FILE *out, const struct command *const commands[], char *const words[]) {
    const struct command *command = NULL;
    size_t last = 0;

    if (!words[0])
        return;
    for (; words[last + 1]; last++)
        if (text_equal(words[last], "--"))
            return;
    if (last == 0)
        offer_first_words(out, commands, words[0]);
    for (; last > 0 && *commands; commands++) {
        const char *rest = text_after((*commands)->name, words[0]);

        if (rest && *rest == ' ' && last == 1)
            offer(out, words[1], rest + 1, (*commands)->summary);
        else if (rest && (*rest == ' ' ? text_equal(rest + 1, words[1]) : !*rest && !command))
            command = *commands;
    }
    if (command)
        offer_within(out, command, words[last - 1], words[last]);
}
