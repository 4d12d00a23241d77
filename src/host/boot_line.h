#pragma once

#include <stdio.h>

/*
 * Writes the commands that add `argument`, such as lsm=yama,bpf, to the kernel's command line. They are for the way in
 * which the system below `root` boots, or for each way if that cannot be seen, as from a container.
 */
void boot_line_advise(FILE *out, const char *root, const char *kernel_release, const char *argument);
