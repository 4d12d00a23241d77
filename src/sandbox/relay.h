#pragma once

/*
 * Copies between the caller's terminal and one that is made for the agent. The agent never holds the caller's, so once
 * the relay is closed it reads nothing more.
 */

#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/types.h>
#include <termios.h>

struct relay {
    int keyboard, screen; /* the caller's terminal; there may be a screen alone */
    int master;           /* of the agent's terminal; -1 if there is none, or once the caller's has hung up */
    bool has_job_control; /* the keyboard is this process's controlling terminal */
    bool shares_screen;   /* the output goes through another program, which may use the terminal too */
    bool has_keyboard;    /* it is in raw mode, and is being read */
    struct termios given, original, raw;
    struct winsize size;
    char typed[PIPE_BUF];
    size_t typed_size;
};

#define RELAY_CLOSED .keyboard = -1, .screen = -1, .master = -1
#define RELAY_SOURCES 2

/* Sets `ret_terminal` to the agent's end, which `user` owns, unless the caller has no terminal. Logs why it failed. */
int relay_open(struct relay *relay, uid_t user, int *ret_terminal);

bool relay_is_in_foreground(struct relay *relay);

/* Whether a whole line has been typed, which nobody has read yet. */
bool relay_has_unread_line(const struct relay *relay);

void relay_take_keyboard(struct relay *relay);
void relay_return_keyboard(struct relay *relay);

/* Returns whether the size had changed. */
bool relay_resize(struct relay *relay);

/* Before and after a poll. */
void relay_watch(const struct relay *relay, struct pollfd sources[static RELAY_SOURCES]);
void relay_copy(struct relay *relay, const struct pollfd sources[static RELAY_SOURCES]);

/* Shows what the agent has written so far. */
void relay_drain(struct relay *relay);

/* Drains it, returns the keyboard, and hangs the agent's terminal up. */
void relay_close(struct relay *relay);
