#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The name of whoever logged in to start this process, also through sudo; failing that, the name of `uid`. */
char *process_person(pid_t pid, uid_t uid);

/* -1 if there is no such process. */
pid_t process_parent(pid_t pid);

/* A boot time, or 0 if there is no such process or thread. */
uint64_t process_started_at(pid_t pid);
