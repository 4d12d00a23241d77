#pragma once

/* What a command would otherwise inherit of its caller. Each is for the process that is to run it, and logs. */

#include <stddef.h>

/* No descriptor above 2 outlasts the exec, but for those in `kept`. */
int inheritance_close_descriptors(const int *kept, size_t count);

/* Once it has become the agent's user, who is to own the new one. */
int inheritance_replace_keyring(void);

/* While it is still root. */
int inheritance_give_up_file_handles(void);
