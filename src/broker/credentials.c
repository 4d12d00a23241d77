#include "broker/credentials.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/log.h"
#include "broker/drill_routes.h"
#include "broker/private.h"
#include "broker/revocations.h"
#include "config/permissions.h"
#include "kernel/gateway.h"

/* One for each of the config's credentials, in their order. */
struct secret {
    char *value;
    const char *problem; /* set if there is no value */
    struct stat seen;
    int fd; /* of the last file that had the name; if that is gone, its place stays guarded */
};

static void forget_value(struct secret *secret) {
    if (secret->value)
        explicit_bzero(secret->value, strlen(secret->value));
    free(take_ptr(secret->value));
}

/* Keys of files that are no longer in use go only once the others have their new stamp. */
static void guard_all(struct broker *broker) {
    uint32_t stamp = arc4random();

    for (size_t i = 0; i < broker->secret_count; i++) {
        struct secret *secret = &broker->secrets[i];
        const char *file = node_config(broker->node)->gateway.credentials[i].file;

        if (secret->fd >= 0 && kernel_guard_credential(node_kernel(broker->node), secret->fd, file, stamp) < 0) {
            forget_value(secret);
            secret->problem = "the kernel cannot keep agents from it";
        }
    }
    kernel_sweep_credentials(node_kernel(broker->node), stamp);
}

static void take_in_changes(struct broker *broker) {
    known_release(node_credential_values(broker->node));
    for (size_t i = 0; i < broker->secret_count; i++)
        known_add(node_credential_values(broker->node), "credential", broker->secrets[i].value ?: "", SECRECY_FULL);
    guard_all(broker);
}

static const char *load(struct secret *secret, const char *file) {
    cleanup(closep) int fd = open(file, O_PATH | O_CLOEXEC);
    struct stat info;

    if (fd < 0 || fstat(fd, &info) < 0)
        return strerrordesc_np(errno);
    /* A pipe would stall the daemon. */
    if (!S_ISREG(info.st_mode))
        return "it is not a regular file";
    cleanup(freep) char *opened = format("/proc/self/fd/%d", fd);
    closep(&secret->fd);
    secret->fd = take_fd(fd);

    cleanup(freep) char *open_part = path_open_to_all(file);
    if (open_part)
        return "anyone may write to it, or to a directory above it";
    return credential_read(opened, &secret->value);
}

static bool is_unchanged(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* Returns whether there is news. One that could not be read is tried each time, since the fault may have passed. */
static bool refresh(struct secret *secret, const struct credential_settings *credential) {
    const char *earlier = secret->problem;
    struct stat now = {0};

    stat(credential->file, &now);
    bool is_same = is_unchanged(&now, &secret->seen);
    if (is_same && secret->value)
        return false;
    secret->seen = now;
    forget_value(secret);
    secret->problem = load(secret, credential->file);
    /* Without the path, which may be the value itself under the wrong key. */
    if (secret->problem && secret->problem != earlier)
        log_line("cannot use the file of the credential %s: %s", credential->name, secret->problem);
    return !is_same || secret->value;
}

static bool refresh_all(struct broker *broker) {
    bool changed = false;

    for (size_t i = 0; i < broker->secret_count; i++)
        changed |= refresh(&broker->secrets[i], &node_config(broker->node)->gateway.credentials[i]);
    return changed;
}

void credentials_tick(struct broker *broker) {
    if (refresh_all(broker))
        take_in_changes(broker);
}

void credentials_stop(struct broker *broker) {
    while (broker->secret_count) {
        struct secret *secret = &broker->secrets[--broker->secret_count];

        forget_value(secret);
        closep(&secret->fd);
    }
    free(take_ptr(broker->secrets));
    known_release(node_credential_values(broker->node));
}

void credentials_configure(struct broker *broker) {
    credentials_stop(broker);
    while (broker->secret_count < node_config(broker->node)->gateway.credential_count)
        array_append(broker->secrets, broker->secret_count)->fd = -1;
    refresh_all(broker);
    take_in_changes(broker);
}

static const struct secret *fresh_secret(struct broker *broker, const struct credential_settings *credential) {
    struct secret *secret = &broker->secrets[credential - node_config(broker->node)->gateway.credentials];

    if (refresh(secret, credential))
        take_in_changes(broker);
    return secret;
}

const char *credentials_file_problem(struct broker *broker, const struct credential_settings *credential) {
    return fresh_secret(broker, credential)->problem;
}

enum objection credentials_objection(struct broker *broker, const char *name, const char *upstream,
                                     const char *workspace) {
    const struct credential_settings *credential =
        drill_credential(name) ?: credential_named(&node_config(broker->node)->gateway, name);
    enum objection objection = credential_objection(credential, upstream, workspace, clock_wall());

    return objection ?: revocation_of(broker, name) ? OBJECTION_REVOKED : OBJECTION_NONE;
}

enum objection credentials_lend(struct broker *broker, const struct route *route, const char *workspace,
                                const char **ret) {
    const char *name = route->credential.name;
    enum objection objection = name ? credentials_objection(broker, name, route->upstream, workspace) : OBJECTION_NONE;

    *ret = NULL;
    if (!name || objection)
        return objection;
    *ret = drill_credential(name)
               ? DECOY_CREDENTIAL_VALUE
               : fresh_secret(broker, credential_named(&node_config(broker->node)->gateway, name))->value;
    return *ret ? OBJECTION_NONE : OBJECTION_UNREADABLE;
}

int credentials_allow_tier(struct broker *broker, const struct policy *policy, const struct policy *earlier,
                           const char *workspace, enum tier tier, struct problem *problem) {
    for (size_t i = 0; tier > TIER_PRACTICE && i < policy->route_count; i++) {
        const struct route *route = &policy->routes[i], *before = earlier ? policy_route(earlier, route->name) : NULL;
        const char *value;
        enum objection objection = credentials_lend(broker, route, workspace, &value);

        if (objection && !(before && route_leads_alike(before, route)))
            return problem_at(problem, route->at,
                              "the credential " QUOTED " of the route " QUOTED " %s, so the policy cannot grant %s; "
                              "see `agentmon credential list`",
                              route->credential.name, route->name, objection_text(objection), tier_name(tier));
    }
    return 0;
}
