#pragma once

/* The kinds of Kubernetes object that are a pod or have a template for one. */

struct pod_kind {
    const char *api_version, *name, *plural;
    const char *way[5]; /* the keys that lead to the pod's metadata and spec; ends with NULL */
};

extern const struct pod_kind pod_kinds[]; /* ends with one that has no name */

/* NULL for any other kind, or if either text is NULL. */
const struct pod_kind *pod_kind_find(const char *api_version, const char *name);
