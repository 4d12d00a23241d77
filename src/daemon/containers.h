#pragma once

/* Keeps each label on the container that has its name, and its rules true to that container's links. */

#include "daemon/daemon.h"

/* From now on the kernel binds the next container of its name. Each does nothing for any other kind of agent. */
int containers_follow_name(struct daemon *daemon, const struct placement *placement);
void containers_forget_name(struct daemon *daemon, const struct placement *placement);

/* Follows the engines that have labelled containers, and no others. Never waits for one. */
void containers_tick(struct daemon *daemon);
void containers_stop(struct daemon *daemon);
