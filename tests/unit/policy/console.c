#include "policy/console.h"

#include <criterion/criterion.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/directory.h"
#include "base/memory.h"

char printed[16384], logged[16384];
static char directory[] = "/var/tmp/agentmon-console-XXXXXX";

void console_enter(void) {
    cr_assert_eq(chdir(must(mkdtemp(directory))), 0);
}

void console_leave(void) {
    directory_remove(directory);
}

void put_file(const char *name, const char *text) {
    cleanup(fclosep) FILE *file = must(fopen(name, "we"));

    fputs(text, file);
}

/* Returns the descriptor that `stream` had. */
static int capture(FILE *stream) {
    cleanup(closep) int memory = memfd_create("output", MFD_CLOEXEC);
    int earlier = dup(fileno(stream));

    dup2(memory, fileno(stream));
    return earlier;
}

static void collect(FILE *stream, int earlier, char text[static sizeof(printed)]) {
    fflush(stream);
    ssize_t size = pread(fileno(stream), text, sizeof(printed) - 1, 0);
    text[size > 0 ? size : 0] = '\0';
    dup2(earlier, fileno(stream));
    close(earlier);
}

int console_run(const struct command *command, char **words) {
    int count = 0, out = capture(stdout), errors = capture(stderr);

    while (words[count])
        count++;
    int code = command_run(command, count, words);
    collect(stdout, out, printed);
    collect(stderr, errors, logged);
    return code;
}
