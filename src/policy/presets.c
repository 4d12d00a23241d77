#include "policy/presets.h"

#include "base/text.h"

/* One entry for each file: a symbol, and the file's name. Where several cover an action, the first is advised. */
// clang-format off
#define EACH_PRESET(action) \
    action(preset_base, "base") \
    action(preset_shell, "shell") \
    action(preset_git, "git") \
    action(preset_python, "python") \
    action(preset_node, "node") \
    action(preset_c_build, "c-build") \
    action(preset_go, "go") \
    action(preset_rust, "rust") \
    action(preset_java, "java") \
    action(preset_ssh, "ssh") \
    action(preset_chromium, "chromium") \
    action(preset_anthropic, "anthropic") \
    action(preset_gemini, "gemini") \
    action(preset_github, "github") \
    action(preset_huggingface, "huggingface") \
    action(preset_openai, "openai")
// clang-format on

#define EMBED(symbol, name)                                                                                            \
    __asm__(".pushsection .rodata\n" #symbol ":\n.incbin \"policy/presets/" name ".yaml\"\n.byte 0\n.popsection");     \
    extern const char(symbol)[] __attribute__((visibility("hidden")));
#define ENTRY(symbol, name) {name, symbol},

EACH_PRESET(EMBED)

const struct preset presets[] = {EACH_PRESET(ENTRY){0}};

#define LISTED(symbol, name) ", " name

int preset_find(const char *name, struct position at, struct problem *problem) {
    static const char names[] = EACH_PRESET(LISTED);

    for (int i = 0; presets[i].name; i++)
        if (text_equal(presets[i].name, name))
            return i;
    return problem_at(problem, at, "unknown preset " QUOTED "; this release has: %s", name, names + strlen(", "));
}
