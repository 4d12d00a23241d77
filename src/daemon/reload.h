#pragma once

#include "daemon/daemon.h"

/* Puts the config in force, and reads it again at each SIGHUP. */
int reload_start(struct daemon *daemon);
