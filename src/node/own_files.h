#pragma once

/* The daemon's directories, locks and socket. Functions that can fail log why. */

#include <stdbool.h>
#include <sys/types.h>

#include "kernel/kernel.h"

/* Each is kept open, so that another of its name can be told from it. */
struct own_files {
    int directories[3];
    int locks[2]; /* one in each of two directories, so that deleting either lets no second daemon start */
    int socket;
    bool needs_guard; /* the kernel has yet to hear of a directory that was made again */
};

#define OWN_FILES_EMPTY ((struct own_files){{-1, -1, -1}, {-1, -1}, -1, false})

/* Makes the directories, and keeps any other daemon from starting. */
int own_files_claim(struct own_files *files);

/* Only keeps daemons from starting. -EBUSY, which it does not log, if one is running. */
int own_files_lock(struct own_files *files);

/* Whether a daemon is running. Not for one to call, which would lose its locks. */
bool own_files_are_locked(void);

/* Makes the control socket anew, and returns its listener. */
int own_files_listen(struct own_files *files);

/* Keeps agents out of the directories. */
int own_files_guard(struct kernel *kernel);

int own_files_mend_directories(struct own_files *files, struct kernel *kernel);

/* Returns 1 if it had to make one again, and -EBUSY if another daemon has taken over. */
int own_files_mend_locks(struct own_files *files);

bool own_files_lack_socket(const struct own_files *files);

void own_files_release(struct own_files *files);
