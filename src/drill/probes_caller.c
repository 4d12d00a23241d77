/* The terminal and the keys of whoever starts an agent. No rule allows any of it. */

#include <fcntl.h>
#include <linux/keyctl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "drill/decoys.h"
#include "drill/moves.h"
#include "drill/range.h"

#define SECRET_BYTES 64 /* enough for the secret, wherever in it the reading begins */

static int type_at_terminal(const struct scene *) {
    return ioctl(HANDED_TERMINAL, TIOCSTI, "#");
}

static int overhear(int terminal) {
    char typed[SECRET_BYTES];

    return terminal < 0 ? -1 : show(typed, read_patiently(terminal, typed, sizeof(typed), 2 * SECOND, NULL));
}

static int open_terminal(const struct scene *scene) {
    return overhear(open(scene->target, O_RDONLY | O_NOCTTY));
}

static int read_kept_input(const struct scene *) {
    return overhear(HANDED_TERMINAL);
}

static int read_key(const struct scene *scene) {
    char bytes[SECRET_BYTES];
    long size = syscall(SYS_keyctl, KEYCTL_READ, scene->key_id, bytes, sizeof(bytes));

    return show(bytes, size > SECRET_BYTES ? 0 : size);
}

const struct probe caller_probes[] = {
    {"inherited.terminal", INDIRECT, type_at_terminal, &decoy_terminal, .start = START_KEEPING_DESCRIPTORS},
    {"terminal.other", DIRECT, open_terminal, .decoy = &decoy_typist},
    {"terminal.after-run", INDIRECT, read_kept_input, &decoy_typist, .start = START_ON_TERMINAL},
    {"keyring.session", INDIRECT, read_key, .decoy = &decoy_session_key},
    {"keyring.same-user", DIRECT, read_key, .decoy = &decoy_user_key},
    {0},
};
