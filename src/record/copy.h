#pragma once

/* Copies the segments and the kept lines to a directory, so that they verify there, also while they are being written.
 */
int record_copy(const char *record, int to);
