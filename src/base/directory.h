#pragma once

/* Removes a file, or a directory with all below it, following no link. What is not there is no failure, and a
 * directory that is a mount point is left empty. */
int directory_remove(const char *path);
