#pragma once

/* What agentmon needs to know of a pod, and where the kubelet puts its cgroup. */

#include "kube/api/resources.h"
#include "tiers/tier.h"

/* Of a pod or a namespace. */
struct agent_labels {
    enum tier tier; /* TIER_NONE without the label; practice for a value that is no tier */
    char *policy;   /* may be NULL */
};

struct agent_labels agent_labels_read(json_object *object);

enum qos_class {
    QOS_GUARANTEED,
    QOS_BURSTABLE,
    QOS_BEST_EFFORT,
    QOS_CLASS_COUNT,
};

struct pod {
    char *uid, *namespace, *name;
    char *controller;         /* the name of its Deployment, StatefulSet or DaemonSet, or NULL */
    char *image;              /* of its first container; may be NULL */
    char *tags, *tag_problem; /* see pod_tags_read */
    struct agent_labels labels;
    enum qos_class qos;
    bool is_gated, shares_host_network;
    bool is_running, is_finished; /* so says its status, which others than the kubelet can write */
};

void pod_read(json_object *object, struct pod *ret);
void pod_release(struct pod *pod);

/* Returns a name for the caller to free. */
char *pod_workload(const struct pod *pod, const char *policy_name);

/* NULL if it stays in `workload`. It moves only with its policy: whoever can edit a pod can change its owner. */
char *pod_next_workload(const struct pod *pod, const char *workload, const char *policy_name);

/* The kubelet's cgroup for all pods, given any cgroup within it. NULL for one outside. */
char *kubepods_above(const char *cgroup);

/* The name of `kubepods` tells the cgroup driver. */
char *pod_cgroup(const char *kubepods, const char *uid, enum qos_class qos);

/* The value of KUBE_LABEL_NODE. It is empty for a name that is longer than a label's value may be. */
const char *node_label(const char *node);

/* An object that goes when the pod does. Needs only the pod's uid, namespace and name. */
json_object *pod_owned_object(const struct pod *pod, enum kube_resource resource, const char *name, const char *node);

/* An Agent that the pod owns, without a status. */
json_object *pod_agent_object(const struct pod *pod, const char *node);

/* Needs only the pod's uid, namespace and name. `wall` is in nanoseconds. */
json_object *pod_event(const struct pod *pod, const char *node, bool is_warning, const char *reason,
                       const char *message, uint64_t wall);
