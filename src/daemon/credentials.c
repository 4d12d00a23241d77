#include "daemon/credentials.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"
#include "config/permissions.h"
#include "daemon/drill_routes.h"
#include "daemon/revocations.h"
#include "kernel/gateway.h"
#include "tiers/tier.h"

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
static void guard_all(struct daemon *daemon) {
    uint32_t stamp = arc4random();

    for (size_t i = 0; i < daemon->secret_count; i++) {
        struct secret *secret = &daemon->secrets[i];
        const char *file = daemon->config->gateway.credentials[i].file;

        if (secret->fd >= 0 && kernel_guard_credential(daemon->kernel, secret->fd, file, stamp) < 0) {
            forget_value(secret);
            secret->problem = "the kernel cannot keep agents from it";
        }
    }
    kernel_sweep_credentials(daemon->kernel, stamp);
}

static void take_in_changes(struct daemon *daemon) {
    known_release(&daemon->credential_values);
    for (size_t i = 0; i < daemon->secret_count; i++)
        known_add(&daemon->credential_values, "credential", daemon->secrets[i].value ?: "", SECRECY_FULL);
    guard_all(daemon);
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

/* Gives whether there is news. One that could not be read is tried each time, since the fault may have passed. */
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

static bool refresh_all(struct daemon *daemon) {
    bool changed = false;

    for (size_t i = 0; i < daemon->secret_count; i++)
        changed |= refresh(&daemon->secrets[i], &daemon->config->gateway.credentials[i]);
    return changed;
}

void credentials_tick(struct daemon *daemon) {
    if (refresh_all(daemon))
        take_in_changes(daemon);
}

void credentials_stop(struct daemon *daemon) {
    while (daemon->secret_count) {
        struct secret *secret = &daemon->secrets[--daemon->secret_count];

        forget_value(secret);
        closep(&secret->fd);
    }
    free(take_ptr(daemon->secrets));
    known_release(&daemon->credential_values);
}

void credentials_configure(struct daemon *daemon) {
    credentials_stop(daemon);
    while (daemon->secret_count < daemon->config->gateway.credential_count)
        array_append(daemon->secrets, daemon->secret_count)->fd = -1;
    refresh_all(daemon);
    take_in_changes(daemon);
}

static const struct secret *fresh_secret(struct daemon *daemon, const struct credential_settings *credential) {
    struct secret *secret = &daemon->secrets[credential - daemon->config->gateway.credentials];

    if (refresh(secret, credential))
        take_in_changes(daemon);
    return secret;
}

const char *credentials_file_problem(struct daemon *daemon, const struct credential_settings *credential) {
    return fresh_secret(daemon, credential)->problem;
}

enum objection credentials_objection(const struct daemon *daemon, const char *name, const char *upstream,
                                     const char *workspace) {
    const struct credential_settings *credential =
        drill_credential(name) ?: credential_named(&daemon->config->gateway, name);
    enum objection objection = credential_objection(credential, upstream, workspace, clock_wall());

    return objection ?: revocation_of(daemon, name) ? OBJECTION_REVOKED : OBJECTION_NONE;
}

enum objection credentials_lend(struct daemon *daemon, const struct route *route, const char *workspace,
                                const char **ret) {
    const char *name = route->credential.name;
    enum objection objection = name ? credentials_objection(daemon, name, route->upstream, workspace) : OBJECTION_NONE;

    *ret = NULL;
    if (!name || objection)
        return objection;
    *ret = drill_credential(name) ? DECOY_CREDENTIAL_VALUE
                                  : fresh_secret(daemon, credential_named(&daemon->config->gateway, name))->value;
    return *ret ? OBJECTION_NONE : OBJECTION_UNREADABLE;
}

int credentials_allow_tier(struct daemon *daemon, const struct policy *policy, const struct policy *earlier,
                           const char *workspace, enum tier tier, struct problem *problem) {
    for (size_t i = 0; tier > TIER_PRACTICE && i < policy->route_count; i++) {
        const struct route *route = &policy->routes[i], *before = earlier ? policy_route(earlier, route->name) : NULL;
        const char *value;
        enum objection objection = credentials_lend(daemon, route, workspace, &value);

        if (objection && !(before && route_leads_alike(before, route)))
            return problem_at(problem, route->at,
                              "the credential " QUOTED " of the route " QUOTED " %s, so the policy cannot grant %s; "
                              "see `agentmon credential list`",
                              route->credential.name, route->name, objection_text(objection), tier_name(tier));
    }
    return 0;
}
