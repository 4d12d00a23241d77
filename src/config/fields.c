/* The keys of the config, but for those in alerts.c, gateway.c and kubernetes.c. The tables are the schema. */

#include <string.h>

#include "agentmon/limits.h"
#include "base/memory.h"
#include "config/reading.h"
#include "host/network.h"
#include "policy/domain.h"
#include "schema/number.h"

static int read_resolver(struct reading *reading, const struct field *field, const struct value *value) {
    struct network_settings *network = &reading->config->network;

    if (!address_parse(value->text, array_append(network->resolvers, network->resolver_count)))
        return refuse_value(reading, field, value, "IP addresses");
    return 0;
}

static int read_search(struct reading *reading, const struct field *field, const struct value *value) {
    struct network_settings *network = &reading->config->network;
    char *suffix = must(strdup(value->text));

    *array_append(network->search, network->search_count) = suffix;
    return domain_normalize(suffix) ? refuse_value(reading, field, value, "domain names such as corp.example.com") : 0;
}

static int read_address_grace(struct reading *reading, const struct field *field, const struct value *value) {
    uint64_t *grace = &reading->config->network.address_grace;

    if (duration_parse(value->text, grace) < 0 || *grace > MAX_ADDRESS_GRACE)
        return refuse_value(reading, field, value, "a time such as 10m, up to 7d");
    return 0;
}

static int read_arguments(struct reading *reading, const struct field *field, const struct value *value) {
    bool recorded = true;
    int r = read_flag(reading, field, value, &recorded);

    reading->config->hides_arguments = !recorded;
    return r;
}

static int read_budget(struct reading *reading, const struct field *field, const struct value *value) {
    if (!number_parse(value->text, 60, 1000000000, &reading->config->records_per_minute))
        return refuse_value(reading, field, value, "a whole number from 60 to 1000000000");
    return 0;
}

/* Tools that turn YAML into JSON write `off` as false. */
static bool is_off(const struct value *value) {
    return strcasecmp(value->text, "off") == 0 || strcasecmp(value->text, "false") == 0;
}

static int read_max_size(struct reading *reading, const struct field *field, const struct value *value) {
    uint64_t *bytes = &reading->config->retention.bytes;

    if (!is_off(value) && (!size_parse(value->text, INT64_MAX, bytes) || *bytes < 1 << 20))
        return refuse_value(reading, field, value, "a size such as 10Gi, from 1Mi, or off");
    return 0;
}

/* The least keeps `6m`, meant as months, from deleting the record. */
static int read_max_age(struct reading *reading, const struct field *field, const struct value *value) {
    uint64_t *age = &reading->config->retention.age;

    if (!is_off(value) && (duration_parse(value->text, age) < 0 || *age < HOUR))
        return refuse_value(reading, field, value, "a time such as 90d, from 1h, or off");
    return 0;
}

static int read_swarm_agents(struct reading *reading, const struct field *field, const struct value *value) {
    _Static_assert(MAX_AGENTS == 1024, "the message names it");
    if (!number_parse(value->text, 2, MAX_AGENTS, &reading->config->swarm_agents))
        return refuse_value(reading, field, value, "a whole number from 2 to 1024");
    return 0;
}

static int read_swarm_within(struct reading *reading, const struct field *field, const struct value *value) {
    uint64_t *within = &reading->config->swarm_within;

    if (duration_parse(value->text, within) < 0 || *within < SECOND || *within > DAY)
        return refuse_value(reading, field, value, "a time such as 5m, from 1s to 24h");
    return 0;
}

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
    if (is_off(value))
        reading->config->metrics_listen = (struct endpoint){0};
    else if (!listen_parse(value->text, &reading->config->metrics_listen))
        return refuse_value(reading, field, value,
                            "an IP address and a port, as in 127.0.0.1:9477 or [::]:9477, or off");
    return 0;
}

static const struct field network_fields[] = {
    {.key = "resolvers", .shape = FIELD_LIST, .read = read_resolver},
    {.key = "search", .shape = FIELD_LIST, .read = read_search},
    {.key = "addressGrace", .shape = FIELD_TEXT, .read = read_address_grace},
    {0},
};

static const struct field record_fields[] = {
    {.key = "arguments", .shape = FIELD_TEXT, .read = read_arguments},
    {.key = "budgetPerMinute", .shape = FIELD_TEXT, .read = read_budget},
    {.key = "maxSize", .shape = FIELD_TEXT, .read = read_max_size},
    {.key = "maxAge", .shape = FIELD_TEXT, .read = read_max_age},
    {0},
};

static const struct field swarm_fields[] = {
    {.key = "agents", .shape = FIELD_TEXT, .read = read_swarm_agents},
    {.key = "within", .shape = FIELD_TEXT, .read = read_swarm_within},
    {0},
};

static const struct field metrics_fields[] = {
    {.key = "listen", .shape = FIELD_TEXT, .read = read_listen},
    {0},
};

static const struct field config_fields[] = {
    {.key = "network", .shape = FIELD_MAP, .fields = network_fields},
    {.key = "record", .shape = FIELD_MAP, .fields = record_fields},
    {.key = "swarm", .shape = FIELD_MAP, .fields = swarm_fields},
    {.key = "workspaces", .shape = FIELD_NAMED_MAPS, .read = enter_workspace, .fields = workspace_fields},
    {.key = "alerts", .shape = FIELD_MAP, .fields = alert_fields},
    {.key = "credentials",
     .shape = FIELD_NAMED_MAPS,
     .read = enter_credential,
     .finish = finish_config_credential,
     .fields = credential_config_fields},
    {.key = "gateway", .shape = FIELD_MAP, .fields = gateway_fields},
    {.key = "metrics", .shape = FIELD_SHORT_MAP, .fields = metrics_fields},
    {.key = "kubernetes", .shape = FIELD_MAP, .fields = kubernetes_fields, .finish = finish_kubernetes},
    {0},
};

const struct field config_schema = {.key = "the top level", .shape = FIELD_MAP, .fields = config_fields};
