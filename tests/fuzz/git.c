/* The input is a git config, or the steps of a rebase. An agent may have written either, and root reads them. */

#include "inputs.h"
#include "survey/git_commands.h"

static void check_setting(void *text, const struct git_setting *setting) {
    cleanup(freep) char *script = git_setting_script(setting);

    /* Protection goes by the key, so another letter case must not hide one. */
    assert(!strpbrk(setting->key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ\n"));
    assert(strlen(setting->value) <= strlen(text) + strlen("true"));
    assert(!script || *script);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    cleanup(freep) char *text = must(strndup((const char *)bytes, size)), *with_command = format("%s\nexec id\n", text);

    git_config_parse(text, check_setting, text);
    git_steps_have_command(text);
    assert(git_steps_have_command(with_command));
    return 0;
}
