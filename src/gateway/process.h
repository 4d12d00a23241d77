#pragma once

/* The gateway's first thread. It reads the daemon's messages, and passes each to its agent's worker. */

/* Takes the channel's socket, and returns once that and every worker have ended. */
int gateway_serve(int channel_fd);
