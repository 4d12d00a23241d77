#pragma once

/* Tells when the network facts may have changed. Start watching before reading them, so that no change is missed. */

#include <stdbool.h>
#include <systemd/sd-event.h>

struct network_watch;

/* Calls `changed` when an address comes or goes, or a resolv.conf or a network of Podman's changes. */
int network_watch(sd_event *loop, void (*changed)(void *context), void *context, struct network_watch **ret);
void network_watch_free(struct network_watch *watch);

/* Looks at the files now. A change is told once: what this reports is not also called back. */
bool network_files_changed(struct network_watch *watch);
