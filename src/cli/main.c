#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"

static void list_commands(FILE *out, const char *prefix) {
    fputs("Usage: agentmon COMMAND [OPTIONS]\n\n", out);
    for (size_t i = 0; commands[i]; i++)
        if (text_after(commands[i]->name, prefix))
            fprintf(out, "  %-18s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`agentmon COMMAND --help` describes one command; `agentmon --version` names the release.\n", out);
}

static bool asks_for_help(const char *word) {
    return word && (text_equal(word, "--help") || text_equal(word, "-h") || text_equal(word, "help"));
}

static int dispatch(int argc, char **argv) {
    const struct command *one_word = NULL;
    bool is_family = false;

    if (argc < 2 || asks_for_help(argv[1])) {
        list_commands(argc < 2 ? stderr : stdout, "");
        return argc < 2 ? EXIT_USAGE : EXIT_DONE;
    }
    if (text_equal(argv[1], "--version")) {
        puts("agentmon " AGENTMON_VERSION);
        return EXIT_DONE;
    }
    for (size_t i = 0; commands[i]; i++) {
        const char *rest = text_after(commands[i]->name, argv[1]);

        if (rest && *rest == '\0')
            one_word = commands[i];
        if (rest && *rest == ' ') {
            if (argc > 2 && text_equal(rest + 1, argv[2]))
                return command_run(commands[i], argc - 2, argv + 2);
            is_family = true;
        }
    }
    if (one_word)
        return command_run(one_word, argc - 1, argv + 1);
    if (is_family && (argc == 2 || asks_for_help(argv[2]))) {
        list_commands(argc == 2 ? stderr : stdout, argv[1]);
        return argc == 2 ? EXIT_USAGE : EXIT_DONE;
    }
    return log_error(EXIT_USAGE, "unknown command '%s%s%s'; see `agentmon --help`", argv[1], is_family ? " " : "",
                     is_family ? argv[2] : "");
}

int main(int argc, char **argv) {
    int code = dispatch(argc, argv);

    if (fflush(stdout) != 0 || ferror(stdout))
        return log_error(EXIT_NO, "cannot write the output: %s", strerror(errno));
    return code;
}
