#include "manifest/kinds.h"

#include "base/text.h"

const struct pod_kind pod_kinds[] = {
    {"apps/v1", "Deployment", "deployments", {"spec", "template"}},
    {"apps/v1", "StatefulSet", "statefulsets", {"spec", "template"}},
    {"apps/v1", "DaemonSet", "daemonsets", {"spec", "template"}},
    {"apps/v1", "ReplicaSet", "replicasets", {"spec", "template"}},
    {"batch/v1", "CronJob", "cronjobs", {"spec", "jobTemplate", "spec", "template"}},
    {"batch/v1", "Job", "jobs", {"spec", "template"}},
    {"v1", "ReplicationController", "replicationcontrollers", {"spec", "template"}},
    {"v1", "PodTemplate", "podtemplates", {"template"}},
    {"v1", "Pod", "pods", {NULL}},
    {0},
};

const struct pod_kind *pod_kind_find(const char *api_version, const char *name) {
    for (const struct pod_kind *kind = pod_kinds; api_version && name && kind->name; kind++)
        if (text_equal(kind->api_version, api_version) && text_equal(kind->name, name))
            return kind;
    return NULL;
}
