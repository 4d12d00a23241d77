/*
 * Usage: crowd POLICY CGROUP [POLICY CGROUP]...
 *
 * Makes each cgroup, with a sleeping process, and labels it. A process of agentmon for each would take many minutes.
 */

#include <err.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/commands.h"

static const struct command *find_label(void) {
    size_t i = 0;

    while (!text_equal(commands[i]->name, "label"))
        i++;
    return commands[i];
}

static void populate(const char *cgroup) {
    cleanup(freep) char *members = format("%s/cgroup.procs", cgroup);
    pid_t sleeper = fork();

    if (sleeper == 0)
        _exit(pause());
    cleanup(freep) char *number = format("%d", sleeper);
    if (sleeper < 0 || mkdir(cgroup, 0755) < 0 || file_write(members, number) < 0)
        err(1, "cannot put a process in %s", cgroup);
}

int main(int argc, char **argv) {
    for (int i = 1; i + 1 < argc; i += 2) {
        char *cgroup = argv[i + 1];
        char *words[] = {"label", cgroup, "--policy", argv[i], "--tier", "live", "--name", basename(cgroup), NULL};

        populate(cgroup);
        if (command_run(find_label(), COUNT_OF(words) - 1, words) != EXIT_DONE)
            return 1;
    }
    return 0;
}
