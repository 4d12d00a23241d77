#pragma once

/*
 * The process that leads the session of the agent's terminal, as a shell would. It stays outside the agent. The command
 * cannot lead the session itself: the kernel would not let Ctrl-Z stop it.
 */

#include <stdbool.h>

enum order_kind {
    ORDER_SIGNAL_COMMAND,
    ORDER_SIGNAL_JOB, /* as the terminal would */
    ORDER_FOREGROUND,
    ORDER_BACKGROUND,
};

struct order {
    enum order_kind kind;
    int signal;
};

/*
 * Makes this process the leader, and returns only in the child that is to run the command, where `terminal` has
 * replaced each standard stream that was a terminal. On `channel` the leader takes orders, and sends the command's wait
 * status each time that it stops or ends. It exits when the command has ended, or the channel has closed.
 */
void leader_become(int terminal, int channel, bool starts_in_foreground);
