#pragma once

/* Connects the correlator (kube/sync/correlator.h) to the API, the store, the record and the alerts. */

#include "kube/node/kubernetes.h"

/* After the agents have been restored, and before the ring is read. */
int cluster_start(struct kubernetes *kubernetes);
void cluster_stop(struct kubernetes *kubernetes);

/* Why a hold or a lockdown, or else an incident, may be missing from `tiers`. NULL if none is. */
const char *cluster_holds_problem(struct kubernetes *kubernetes);
const char *cluster_incidents_problem(struct kubernetes *kubernetes);

/*
 * Whether the pod may run: its workload's hold has been read since it became an agent, and the watch that brings
 * lockdowns is current. Ask again after each commit.
 */
bool cluster_admits(struct kubernetes *kubernetes, struct agent *agent);

/* See correlator_move_pod(). */
void cluster_move_pod(struct kubernetes *kubernetes, struct agent *agent, const char *workload);

/* Whether the hold is the cluster's, which no command on a node can loosen. */
bool cluster_has_hold(struct kubernetes *kubernetes, const struct hold *hold);
