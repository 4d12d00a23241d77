/* The keys of the config, but for those in alerts.c, gateway.c and kubernetes.c. The tables are the schema. */

#include "base/memory.h"
#include "config/reading.h"
#include "host/network.h"
#include "schema/number.h"
#include "tiers/tiers.h"

/* No host is every address, as Go programs have it. */
static bool listen_parse(const char *text, struct endpoint *ret) {
    const char *colon = strrchr(text, ':');
    unsigned port;

    if (!colon || !number_parse(colon + 1, 1, UINT16_MAX, &port))
        return false;
    bool in_brackets = text[0] == '[' && colon[-1] == ']';
    cleanup(freep) char *host = must(strndup(text + in_brackets, colon - text - (in_brackets ? 2 : 0)));
    const char *address = !*host ? "::" : strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host;

    if (in_brackets != (strchr(host, ':') != NULL) || strchr(host, '%') || !address_parse(address, ret))
        return false;
    ret->port = port;
    return true;
}

static int read_listen(struct reading *reading, const struct field *field, const struct value *value) {
    struct endpoint *endpoint = scalar_target(reading, field);

    if (scalar_is_off(value->text))
        *endpoint = (struct endpoint){0};
    else if (!listen_parse(value->text, endpoint))
        return scalar_refuse(reading, field, value,
                             "an IP address and a port, as in 127.0.0.1:9477 or [::]:9477, or off");
    return 0;
}

// clang-format off
static const struct field network_fields[] = {
    {.key = "resolvers", LIST_IN(network.resolvers, network.resolver_count), .read = read_ip_address},
    {.key = "search", LIST_IN(network.search, network.search_count), .read = read_domain,
     .wanted = "domain names such as corp.example.com"},
    {.key = "addressGrace", IN(network.address_grace), DURATION(0, MAX_ADDRESS_GRACE), .initial = 10 * MINUTE,
     .wanted = "a time such as 10m, up to 7d"},
    {0},
};

static const struct field record_fields[] = {
    {.key = "arguments", IN(hides_arguments), FLAG(false)},
    {.key = "budgetPerMinute", IN(records_per_minute), COUNT(60, 1000000000), .initial = 500000},
    {.key = "maxSize", IN(retention.bytes), SIZE(1 << 20, INT64_MAX), .may_be_off = true,
     .wanted = "a size such as 10Gi, from 1Mi, or off"},
    /* The least keeps `6m`, meant as months, from deleting the record. */
    {.key = "maxAge", IN(retention.age), DURATION(HOUR, UINT64_MAX), .may_be_off = true,
     .wanted = "a time such as 90d, from 1h, or off"},
    {0},
};

static const struct field swarm_fields[] = {
    {.key = "agents", IN(swarm_agents), COUNT(2, MAX_AGENTS), .initial = DEFAULT_SWARM_AGENTS},
    {.key = "within", IN(swarm_within), DURATION(SECOND, DAY), .initial = DEFAULT_SWARM_WITHIN,
     .wanted = "a time such as 5m, from 1s to 24h"},
    {0},
};

static const struct field metrics_fields[] = {
    {.key = "listen", IN(metrics_listen), .read = read_listen},
    {0},
};

static const struct field config_fields[] = {
    {.key = "network", .shape = FIELD_MAP, .fields = network_fields},
    {.key = "record", .shape = FIELD_MAP, .fields = record_fields},
    {.key = "swarm", .shape = FIELD_MAP, .fields = swarm_fields},
    {.key = "workspaces", .shape = FIELD_NAMED_MAPS, .read = enter_workspace, .fields = workspace_fields},
    {.key = "alerts", .shape = FIELD_MAP, .fields = alert_fields},
    {.key = "credentials", .shape = FIELD_NAMED_MAPS, .read = enter_credential, .finish = finish_config_credential,
     .fields = credential_config_fields},
    {.key = "gateway", .shape = FIELD_MAP, .fields = gateway_fields},
    {.key = "metrics", .shape = FIELD_SHORT_MAP, .fields = metrics_fields},
    {.key = "kubernetes", .shape = FIELD_MAP, .fields = kubernetes_fields, .finish = finish_kubernetes},
    {0},
};
// clang-format on

const struct field config_schema = {.key = "the top level", .shape = FIELD_MAP, .fields = config_fields};
