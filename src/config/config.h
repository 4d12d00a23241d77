#pragma once

/* The daemon's settings: its defaults, then the file, then its flags. */

#include "agentmon/endpoint.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "config/credential.h"
#include "kube/api/settings.h"
#include "outbox/settings.h"
#include "record/retention.h"
#include "schema/problem.h"

#define DEFAULT_CONFIG_FILE "/etc/agentmon/config.yaml"
#define MAX_ADDRESS_GRACE (7 * DAY)

struct network_settings {
    struct endpoint *resolvers; /* trusted beside the host's own */
    char **search;
    size_t resolver_count, search_count;
    uint64_t address_grace;
};

struct config {
    char *file; /* NULL if none was read */
    char *text; /* of that file */
    size_t size;
    bool is_makeshift; /* it stands in for one that was refused, and of which there is no good copy */
    struct network_settings network;
    bool hides_arguments;
    unsigned records_per_minute; /* of each agent */
    struct retention_limits retention;
    unsigned swarm_agents;
    uint64_t swarm_within;
    struct alert_settings alerts;
    struct gateway_settings gateway;
    struct kube_settings kubernetes;
    struct endpoint metrics_listen; /* port 0 when it is off */
};

/* What the command line says. A list that it gives replaces the file's. */
struct config_flags {
    const char *file; /* NULL for DEFAULT_CONFIG_FILE, which need not exist */
    struct network_settings network;
    bool has_address_grace, hides_arguments;
};

/* `ret_error` is one line with the file and the place, and never quotes a secret. */
int config_load(const struct config_flags *flags, struct config **ret, char **ret_error);

/* As if the file held this text. */
int config_load_text(const struct config_flags *flags, const char *text, size_t size, struct config **ret);

/* `file` is where the text is from: the files that it names are found from there. */
int config_parse(const char *text, size_t size, const char *file, struct config **ret, struct problem *problem);

void config_free(struct config *config);
DEFINE_CLEANUP(struct config *, config_free)

void network_settings_release(struct network_settings *settings);

/* Whether the text has that key, however valid the rest is. */
bool config_has_kubernetes(const char *text, size_t size);
