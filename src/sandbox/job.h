#pragma once

/*
 * The agent's command, as its caller's job. With a terminal it runs in a session of its own, behind a relay, and
 * mirrors this process: it is in the foreground only while this one is, and when it stops, so does this one. With none
 * it is a plain child.
 */

#include <signal.h>
#include <sys/signalfd.h>

#include "sandbox/relay.h"

struct job {
    struct relay relay;
    pid_t child;
    int leader; /* the channel to it, or -1 */
    bool wants_keyboard, is_in_foreground, saw_unread_line;
    uint64_t next_look;
    bool has_ended;
    int status; /* as from wait, once it has ended */
};

#define JOB_EMPTY ((struct job){.relay = {RELAY_CLOSED}, .leader = -1})
#define JOB_SOURCES (RELAY_SOURCES + 1)

/* Returns 0 in the process that is to run the command. `user` gets its terminal. Logs why it failed. */
pid_t job_fork(struct job *job, uid_t user);

/* Those that the caller must block, and give to job_take_signal. */
void job_list_signals(const struct job *job, sigset_t *ret);
void job_take_signal(struct job *job, const struct signalfd_siginfo *received);

/* Once those are blocked, and just before the command starts. */
void job_begin(struct job *job);

/* Before and after a poll. The first returns the longest that it may wait, in milliseconds, or -1. */
int job_watch(struct job *job, struct pollfd sources[static JOB_SOURCES]);
void job_tend(struct job *job, const struct pollfd sources[static JOB_SOURCES]);

void job_release(struct job *job);
