/* The input is a git config, the steps of a rebase, or the path in a `.git` file. An agent writes it, and root reads
 * it. */

#include "inputs.h"
#include "survey/found.h"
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

    cleanup(freep) char *path = found_path("/usr/lib", text), *closed = format("%s/", path ?: "/none");
    assert(*closed == '/' && !strstr(closed, "/../") && !strstr(closed, "/./"));
    return 0;
}
