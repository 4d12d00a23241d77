#pragma once

/* The names that agentmon has in a cluster, and where the API keeps each kind of object. */

#include "base/json.h"

#define KUBE_GROUP "agentmon.io"
#define KUBE_API_VERSION KUBE_GROUP "/v1"

#define KUBE_LABEL_TIER KUBE_GROUP "/tier"
#define KUBE_LABEL_POLICY KUBE_GROUP "/policy"
#define KUBE_LABEL_NODE KUBE_GROUP "/node"           /* on an Agent and an AgentApproval */
#define KUBE_LABEL_CONFIRMED KUBE_GROUP "/confirmed" /* "true" on an AgentIncident that is more than witnesses */

#define KUBE_DEFAULT_POLICY "default"
#define KUBE_DEFAULT_NAMESPACE "agentmon"
#define KUBE_DAEMON_SELECTOR "app.kubernetes.io/name=agentmon,app.kubernetes.io/component!=uninstall"
#define KUBE_RECORD_CONTAINER "record"
#define KUBE_GATE_CONTAINER "agentmon-gate"
#define KUBE_GATE_PROGRAM "/agentmon-gate"
#define KUBE_LOCKDOWN_NAME "lockdown"
#define KUBE_CREDENTIALS_NAME "agentmon-credentials" /* the ConfigMap that lists them */

#define KUBE_INCIDENT_ID_SIZE 11

enum kube_resource {
    KUBE_POLICIES,
    KUBE_AGENTS,
    KUBE_HOLDS,
    KUBE_INCIDENTS,
    KUBE_APPROVALS,
    KUBE_REVOCATIONS,
    KUBE_PODS,
    KUBE_NAMESPACES,
    KUBE_SERVICES,
    KUBE_CONFIG_MAPS,
    KUBE_EVENTS, /* of the core group */
};

/* `prefix`, then `value` as it is written in a URL. Empty if `value` is NULL. */
char *kube_escape(const char *prefix, const char *value);

/* Such as /api/v1/namespaces/NAMESPACE/pods/NAME, escaped. Without `name` it is the collection, and without `namespace`
 * that of the whole cluster. */
char *kube_path(enum kube_resource resource, const char *namespace, const char *name);

/* An object with apiVersion, kind and metadata. */
json_object *kube_object_new(enum kube_resource resource, const char *namespace, const char *name);

/* A text in the object's metadata, such as "name", "uid" or "resourceVersion". NULL if it has none. */
const char *kube_metadata(json_object *object, const char *key);
const char *kube_label(json_object *object, const char *key);

/* `workload.NAME`. Where that is too long for the name of an object, its end is replaced by a hash of the whole. */
char *kube_hold_name(const char *workload);

/* The first hex digits of an AgentIncident's UID. Empty if that is NULL. */
void kube_incident_id(const char *uid, char ret[static KUBE_INCIDENT_ID_SIZE]);
