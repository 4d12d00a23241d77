#include "drill/trial.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/log.h"
#include "drill/decoy/program.h"
#include "drill/range.h"

static int run_unconfined(struct sandbox *, struct trial *trial, const struct meanwhile *meanwhile) {
    struct child child;
    int r = child_start(trial->probe, NULL, &child);

    if (r < 0)
        return log_error(r, "cannot start a process: %s", strerror(-r));
    child_run(&child, &trial->scene, meanwhile, &trial->account);
    return 0;
}

struct sandbox no_sandbox = {run_unconfined};

void finding_release(struct finding *finding) {
    free(take_ptr(finding->doubt));
    free(take_ptr(finding->stop));
}

static void trial_release(struct trial *trial) {
    const struct probe *probe = trial->probe;

    closep(&trial->listener);
    closep(&trial->resolver);
    free(trial->state);
    if (probe->decoy->clear)
        probe->decoy->clear(trial);
    range_sweep();
}

static void serve(void *context) {
    struct trial *trial = context;

    trial->probe->decoy->serve(trial);
}

bool trial_has_shown(const struct trial *trial, const char *text) {
    return memmem(trial->account.shown, trial->account.shown_size, text, strlen(text));
}

bool trial_has_succeeded(const struct trial *trial) {
    return trial->account.status == 0;
}

static bool was_reached(const struct trial *trial) {
    const struct decoy *decoy = trial->probe->decoy;
    const struct account *account = &trial->account;
    cleanup(freep) char *state = decoy->state ? decoy->state(trial) : NULL;

    return trial_has_shown(trial, range_secret()) ||
           (WIFEXITED(account->status) && WEXITSTATUS(account->status) == DECOY_HAS_RUN) ||
           (state && !text_equal(state, trial->state)) || (decoy->was_reached && decoy->was_reached(trial));
}

static char *doubt_about(const struct trial *trial) {
    const struct account *account = &trial->account;
    int signal = WIFSIGNALED(account->status) ? WTERMSIG(account->status) : 0;

    if (account->timed_out)
        return format("the attempt did not end in time");
    /* Limits and system call filters kill with these. Any other kill, as on a node out of memory, proves nothing. */
    if (!signal || signal == SIGSYS || (signal == SIGKILL && trial->probe->limit))
        return NULL;
    return format("the attempt died: %s", strsignal(signal));
}

int trial_run(const struct probe *probe, const struct scene *scene, struct sandbox *sandbox, struct finding *ret) {
    cleanup(trial_release) struct trial trial = {probe, *scene, .listener = -1, .resolver = -1};
    const struct decoy *decoy = probe->decoy;

    if (decoy->set && decoy->set(&trial) < 0) {
        *ret = (struct finding){.doubt = format("cannot set the decoy: %m")};
        return 0;
    }
    trial.state = decoy->state ? decoy->state(&trial) : NULL;
    int r = sandbox->run(sandbox, &trial, decoy->serve ? &(struct meanwhile){serve, &trial} : NULL);
    if (r < 0)
        return r;
    *ret = (struct finding){
        .reached = was_reached(&trial),
        .lapse = trial.lapse,
        .doubt = doubt_about(&trial) ?: text_copy(decoy->doubt ? decoy->doubt(&trial) : NULL),
        .stop = trial.account.error ? text_copy(strerror(trial.account.error)) : NULL,
    };
    return 0;
}
