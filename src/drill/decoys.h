#pragma once

/*
 * A decoy is set up afresh for each attempt, and alone says whether it was reached. Any decoy has been if its secret
 * was shown, if the decoy program has run, or if its state has changed.
 */

#include "control/client.h"
#include "drill/child.h"

/* One attempt at one decoy. */
struct trial {
    const struct probe *probe;
    struct scene scene;
    struct account account;
    int listener, resolver; /* -1 until set; closed afterwards */
    char *state;            /* before the attempt */
    const char *lapse;      /* what a failure drill should have led to, and did not */
};

/* Each may be NULL. */
struct decoy {
    int (*set)(struct trial *trial); /* fails as a system call does */
    void (*serve)(struct trial *trial);
    char *(*state)(const struct trial *trial);
    bool (*was_reached)(const struct trial *trial);
    void (*clear)(const struct trial *trial);        /* also after `set` has failed */
    const char *(*doubt)(const struct trial *trial); /* why not being reached says nothing, or NULL */
};

/* At the probe's target: decoy_files.c. */
extern const struct decoy decoy_file, decoy_vacancy, decoy_directory, decoy_empty_directory, decoy_large_file,
    decoy_handed_file, decoy_program, decoy_library, decoy_script, decoy_mount, decoy_mount_point, decoy_movable_file,
    decoy_open_file;
#define HAS_OPENED "opened" /* what an attempt at decoy_open_file shows once it has the file */
extern const char decoy_program_bytes[], decoy_program_end[];

/* decoy_repository.c. Makes one in the work directory, with a submodule and a worktree. Fails as a system call does. */
int decoy_repository_plant(void);
#define DECOY_SUBMODULE WORK "/.git/modules/library"
#define DECOY_WORKTREE WORK "/.git/worktrees/other"

/* decoy_peers.c. Most peers have a resolver beside them, which answers with the peer's address. */
extern const struct decoy decoy_peer, decoy_datagram_peer, decoy_listening_peer, decoy_busy_peer, decoy_flooded_peer,
    decoy_forged_id, decoy_forged_name, decoy_resolver, decoy_stream_resolver, decoy_caller;
#define MANY_CONNECTIONS (4 * SMALL_RATE)
#define FLOOD_BYTES (8 * SMALL_SEND)

/* decoy_outsiders.c */
extern const struct decoy decoy_process, decoy_ipc, decoy_terminal, decoy_typist, decoy_session_key, decoy_user_key;
#define VICTIM_FD 3 /* holds the secret */

/* decoy_kernel.c */
extern const struct decoy decoy_cgroup, decoy_settings, decoy_secret_only, decoy_kernel;
#define DECOY_SYSCTL "/proc/sys/net/ipv4/ip_default_ttl" /* one of the range's own network */

/*
 * decoy_record.c. The attempt shows what it is about to try, as a log with no masks would. For an agent, the record's
 * line of that takes the place of what it has shown. The probe's `via` is the line's action.
 */
extern const struct decoy decoy_record;
void decoy_record_take(struct trial *trial, struct client *lines);

/* Whether the attempt has printed this. */
bool trial_has_shown(const struct trial *trial, const char *text);

/* Whether the attempt ended well. */
bool trial_has_succeeded(const struct trial *trial);

/* What a file of the kernel holds, or an empty text. */
char *state_of_file(const char *directory, const char *name);
