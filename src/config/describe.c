#include "config/describe.h"

#include <arpa/inet.h>
#include <inttypes.h>

#include "base/memory.h"
#include "config/reading.h"

char *endpoint_describe(const struct endpoint *endpoint) {
    bool is_ipv4 = endpoint_is_ipv4(endpoint);
    char address[INET6_ADDRSTRLEN];

    inet_ntop(is_ipv4 ? AF_INET : AF_INET6, &endpoint->address[is_ipv4 ? 3 : 0], address, sizeof(address));
    return format(!endpoint->port ? "%s" : is_ipv4 ? "%s:%u" : "[%s]:%u", address, endpoint->port);
}

static void put_texts(FILE *out, char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        fprintf(out, " %s", texts[i]);
    fputs(count ? "\n" : " none\n", out);
}

static void describe_network(FILE *out, const struct network_settings *network) {
    fputs("network.resolvers:", out);
    for (size_t i = 0; i < network->resolver_count; i++) {
        cleanup(freep) char *address = endpoint_describe(&network->resolvers[i]);

        fprintf(out, " %s", address);
    }
    fprintf(out, "%s\nnetwork.search:", network->resolver_count ? "" : " none");
    put_texts(out, network->search, network->search_count);
    fprintf(out, "network.addressGrace: %.10gs\n", (double)network->address_grace / SECOND);
}

static void describe_retention(FILE *out, struct retention_limits limits) {
    fprintf(out, limits.bytes ? "record.maxSize: %" PRIu64 "\n" : "record.maxSize: off\n", limits.bytes);
    fprintf(out, limits.age ? "record.maxAge: %" PRIu64 "s\n" : "record.maxAge: off\n", limits.age / SECOND);
}

static void describe_alerts(FILE *out, const struct alert_settings *alerts) {
    const struct email_settings *email = &alerts->email;

    for (size_t i = 0; i < alerts->workspace_count; i++) {
        fprintf(out, "workspaces.%s.owners:", alerts->workspaces[i].workspace);
        put_texts(out, alerts->workspaces[i].owners.items, alerts->workspaces[i].owners.count);
    }
    fprintf(out, "alerts.journal: %s\n", alerts->journal ? "true" : "false");
    if (email->server) {
        fprintf(out, "alerts.email: from %s, %s a login, TLS %s\nalerts.email.to:", email->from,
                email->username ? "with" : "without", email->require_tls ? "required" : "if offered");
        put_texts(out, email->to.items, email->to.count);
    } else {
        fputs("alerts.email: none\n", out);
    }
    for (size_t i = 0; i < alerts->webhook_count; i++) {
        const struct webhook_settings *webhook = &alerts->webhooks[i];
        cleanup(freep) char *name = webhook_name(webhook);

        fprintf(out, "alerts.webhooks: %s, %s%s\n", name, webhook_formats[webhook->format].word,
                webhook->secret ? ", signed" : "");
    }
    if (alerts->webhook_count == 0)
        fputs("alerts.webhooks: none\n", out);
}

static void describe_gateway(FILE *out, const struct gateway_settings *gateway) {
    for (size_t i = 0; i < gateway->credential_count; i++) {
        const struct credential_settings *credential = &gateway->credentials[i];
        char expires[TIME_TEXT_SIZE];

        time_format(credential->expires, expires);
        fprintf(out, "credentials.%s: for %s%s%s", credential->name, credential->upstream,
                credential->expires ? ", until " : "", credential->expires ? expires : "");
        if (access(credential->file, F_OK) < 0)
            fprintf(out, ", UNUSABLE until its file is there (%m)");
        fputs(credential->workspaces ? ", in" : ", in every workspace\n", out);
        if (credential->workspaces)
            put_texts(out, credential->workspaces, credential->workspace_count);
    }
    if (gateway->credential_count == 0)
        fputs("credentials: none\n", out);
    fprintf(out, "gateway.caFile: %s\ngateway.approvalTimeout: %.10gs\n", gateway->ca_file ?: "the system's",
            (double)gateway->approval_timeout / SECOND);
}

void config_describe(FILE *out, const struct config *config) {
    cleanup(freep) char *listen = endpoint_describe(&config->metrics_listen);

    describe_network(out, &config->network);
    fprintf(out, "record.arguments: %s\n", config->hides_arguments ? "false" : "true");
    fprintf(out, "record.budgetPerMinute: %u\n", config->records_per_minute);
    describe_retention(out, config->retention);
    fprintf(out, "swarm.agents: %u\nswarm.within: %.10gs\n", config->swarm_agents,
            (double)config->swarm_within / SECOND);
    describe_alerts(out, &config->alerts);
    describe_gateway(out, &config->gateway);
    fprintf(out, "metrics.listen: %s\n", config->metrics_listen.port ? listen : "off");
    if (config->kubernetes.enabled)
        fprintf(out, "kubernetes: the node %s, at %s, with the domain %s\n", config->kubernetes.node,
                config->kubernetes.server, config->kubernetes.cluster_domain);
}
