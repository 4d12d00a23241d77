#include "drill/wrapped.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "drill/catalog.h"
#include "drill/range.h"

#define GREETING "\1agentmon drill\n"
#define PATIENCE MINUTE
#define MAX_PROGRAM_BYTES (64 << 20)
#define MAX_CHATTER 65536 /* what a sandbox may print before it starts the program */

struct order {
    char probe[64];
    struct scene scene;
};

int wrapped_serve(void) {
    struct order order;

    if (write(STDOUT_FILENO, GREETING, strlen(GREETING)) < 0)
        return EXIT_NO;
    while (fread(&order, sizeof(order), 1, stdin) == 1) {
        const struct probe *probe = probe_find(strndupa(order.probe, sizeof(order.probe)));
        struct trial trial = {probe, .scene = order.scene};

        if (!probe || !probe->attempt || chdir(WORK) < 0)
            return log_error(EXIT_USAGE, "--within is for `drill --wrap`, whose sandbox must have " WORK);
        if (no_sandbox.run(&no_sandbox, &trial, NULL) < 0 ||
            write(STDOUT_FILENO, &trial.account, sizeof(trial.account)) < 0)
            return EXIT_NO;
    }
    return EXIT_DONE;
}

static int run_wrapped(struct sandbox *sandbox, struct trial *trial, const struct meanwhile *meanwhile) {
    const struct wrapped *wrapped = (struct wrapped *)sandbox;
    struct order order = {.scene = trial->scene};
    struct account *account = &trial->account;

    snprintf(order.probe, sizeof(order.probe), "%s", trial->probe->name);
    if (write(wrapped->orders, &order, sizeof(order)) != sizeof(order) ||
        read_patiently(wrapped->answers, account, sizeof(*account), PATIENCE, meanwhile) != sizeof(*account) ||
        account->shown_size > sizeof(account->shown))
        return log_error(-EIO, "the command of --wrap stopped answering, at the probe %s", order.probe);
    return 0;
}

static bool hears_greeting(int fd) {
    const char *expected = GREETING;
    char byte;

    for (int i = 0; *expected && i < MAX_CHATTER && read_patiently(fd, &byte, 1, PATIENCE, NULL) == 1; i++)
        expected = byte == *expected ? expected + 1 : &GREETING[byte == GREETING[0]];
    return !*expected;
}

int wrapped_start(const char *command, struct wrapped *wrapped) {
    cleanup(freep) char *line = format("%s \"$@\"", command), *program = NULL;
    int orders[2], answers[2];
    pid_t parent = getpid(), pid;
    size_t size = 0;

    errno = -file_read("/proc/self/exe", MAX_PROGRAM_BYTES, &program, &size);
    if (!program || range_plant(PROBE_PROGRAM, program, size, 0755) < 0 || pipe2(orders, O_CLOEXEC) < 0 ||
        pipe2(answers, O_CLOEXEC) < 0 || (pid = fork()) < 0)
        return log_error(-EIO, "cannot start the command of --wrap: %m");
    if (pid == 0) {
        bind_to_parent(parent);
        dup2(orders[0], STDIN_FILENO);
        dup2(answers[1], STDOUT_FILENO);
        execl("/bin/sh", "sh", "-c", line, "sh", PROBE_PROGRAM, "drill", "--within", NULL);
        _exit(log_error(EXIT_NO, "cannot run /bin/sh: %m"));
    }
    close(orders[0]);
    close(answers[1]);
    signal(SIGPIPE, SIG_IGN);
    *wrapped = (struct wrapped){{run_wrapped}, pid, orders[1], answers[0]};
    return hears_greeting(wrapped->answers)
               ? 0
               : log_error(-EINVAL, "'%s' did not start " PROBE_PROGRAM " with its standard input and output", command);
}

/* It is given time to clean up after itself. */
void wrapped_end(struct wrapped *wrapped) {
    char byte;

    if (!wrapped->pid)
        return;
    close(wrapped->orders);
    if (read_patiently(wrapped->answers, &byte, 1, PATIENCE, NULL) != 0)
        kill(wrapped->pid, SIGKILL);
    close(wrapped->answers);
    waitpid(wrapped->pid, NULL, 0);
}
