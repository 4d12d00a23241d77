#pragma once

/*
 * The file, or a directory on the way to it, by which any user could change what the path holds; or NULL. It looks
 * along the path as it is written, and along what that resolves to.
 */
char *path_open_to_all(const char *path);
