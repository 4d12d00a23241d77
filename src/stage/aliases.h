#pragma once

/*
 * Other mounts may show the work directory or a part of it, as a bind mount of /home does. This lays the overlay, which
 * is the current directory, over each of them too. `real` is what lies under it, at `directory`. Logs why it failed.
 */
int aliases_cover(int real, const char *directory);
