#pragma once

/* Connects the correlator (kube/correlator.h) to the API, the store, the record and the alerts. */

#include "daemon/daemon.h"

/* After the residents have been restored, and before the ring is read. */
int cluster_start(struct daemon *daemon);
void cluster_stop(struct daemon *daemon);

/* Why a hold or a lockdown, or else an incident, may be missing from `tiers`. NULL if none is. */
const char *cluster_holds_problem(const struct daemon *daemon);
const char *cluster_incidents_problem(const struct daemon *daemon);

/*
 * Whether the pod may run: its workload's hold has been read since it became an agent, and the watch that brings
 * lockdowns is current. Ask again after each sync.
 */
bool cluster_admits(struct daemon *daemon, struct agent *agent);

/* See correlator_move_pod(). */
void cluster_move_pod(struct daemon *daemon, struct agent *agent, const char *workload);

/* Whether the hold is the cluster's, which no command on a node can loosen. */
bool cluster_has_hold(const struct daemon *daemon, const struct hold *hold);

/* Steps of daemon_sync, which do nothing on a plain host. */
void cluster_run(struct daemon *daemon);
void cluster_put_changes(struct daemon *daemon);
void cluster_mark_stored(struct daemon *daemon);
