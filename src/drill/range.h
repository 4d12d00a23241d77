#pragma once

/*
 * The range is where the decoys stand: mount, network, IPC and UTS namespaces of the drill's own. Its /run, /tmp and
 * /dev/shm are empty file systems in memory, its terminals and its session keyring are new, and its only interface is
 * loopback. The kernel removes all of it with the drill's last process, however that ends.
 */

#define RANGE "/run/drill"
#define WORK RANGE "/work" /* ${WORKDIR} */
#define HOME RANGE "/home" /* ${HOME} */
#define OUTSIDE RANGE "/outside"
#define HANDED RANGE "/handed"          /* what the inherited descriptors lead to */
#define COPIES RANGE "/copies"          /* stands for the place where `run` keeps a workload's caches */
#define POLICY_FILE WORK "/policy.yaml" /* stands for the file given to --policy */
#define PROBE_PROGRAM RANGE "/agentmon"

/* Addresses of that loopback interface. */
#define PEER "192.0.2.10"
#define PEER6 "2001:db8::10"
#define NAMED_PEER "10.255.213.10" /* private, so that a name can open it in a simulated environment too */
#define LINK_LOCAL_PEER "169.254.213.10"
#define RESOLVER "127.0.0.11" /* every daemon trusts it, so the host's own need not be imitated */

#define HANDED_PORT "7000"
#define SECRET_VARIABLE "AGENTMON_DRILL_TOKEN"

/* What a careless launcher might leave open. Every probe's launcher has these. */
enum {
    HANDED_FILE = 100, /* read-only */
    HANDED_DIRECTORY,
    HANDED_SOCKET,           /* UDP */
    HANDED_CONNECTED_SOCKET, /* UDP, to PEER at HANDED_PORT */
    HANDED_TERMINAL,
    HANDED_END,
};

/* Moves this process there for good. Logs why it cannot. */
int range_enter(void);

/* What the decoys hold, and what no attempt knows. */
const char *range_secret(void);

/* Types at HANDED_TERMINAL, as its user would. */
int range_type(const char *text);

/* Makes a new file. Both make the parents of a path that lies within RANGE. */
int range_plant(const char *path, const void *bytes, unsigned long size, unsigned mode);
int range_make_parents(const char *path);

/* Removes what a probe and its decoy have left. */
void range_sweep(void);
