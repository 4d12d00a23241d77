#pragma once

/*
 * Moves this process into `root`, as a container runtime would, then into `cgroup`, and then under `confinement`: none,
 * landlock, apparmor or agentmon. Ends the process unless a forbidden file is then refused, or with none, opens.
 */
void confine(const char *root, const char *cgroup, const char *confinement);
