/* A config gets a clear refusal, or can be described, and neither shows what a secret's file holds. */

#include "config/describe.h"
#include "inputs.h"

#define TOKEN "5ecre7-0f-a-fi1e"
#define SECRET "https://hooks.test/" TOKEN

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's name for a stand-in, so that no input opens a real file */
int __wrap_file_read(const char *path, size_t limit, char **ret, size_t *ret_size);
int __wrap_file_read(const char *path, size_t limit, char **ret, size_t *ret_size) {
    (void)path, (void)limit;
    *ret = must(strdup(SECRET));
    *ret_size = strlen(SECRET);
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    cleanup(config_freep) struct config *config = NULL;
    cleanup(freep) char *said = NULL;
    struct problem problem = {0};
    size_t said_size;
    FILE *out = must(open_memstream(&said, &said_size));

    if (config_parse((const char *)bytes, size, "/etc/config.yaml", &config, &problem) < 0) {
        require_clear_message(problem.text);
        fputs(problem.text, out);
    } else {
        config_describe(out, config);
    }
    fclose(out);
    /* The fuzzer learns the secret from comparisons, and then puts it where it is none. */
    assert(!strstr(said, TOKEN) || memmem(bytes, size, TOKEN, strlen(TOKEN)));
    assert(!strchr(said, '\033'));
    return 0;
}
