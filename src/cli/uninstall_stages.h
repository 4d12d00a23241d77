#pragma once

/* What `uninstall` does about stages. Each logs why it failed. */

#include <stdbool.h>

/* Fails while deleting a stage would pull files from under an agent, or leave a directory half committed. */
int uninstall_check_stages(void);

/* Names each stage, as deleted or as kept. */
int uninstall_stages(bool purges);
