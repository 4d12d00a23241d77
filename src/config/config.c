#include "config/config.h"

#include <arpa/inet.h>

#include "base/file.h"
#include "base/memory.h"
#include "config/permissions.h"
#include "config/reading.h"
#include "schema/settings.h"

static const struct document_kind config_document = {.noun = "config", .may_be_empty = true, .holds_secrets = true};

void network_settings_release(struct network_settings *settings) {
    texts_free(settings->search, settings->search_count);
    free(settings->resolvers);
}

static void kube_settings_release(struct kube_settings *settings) {
    free(settings->cluster_domain);
    free(settings->resolvers);
    free(settings->server);
    free(settings->token_file);
    free(settings->ca_file);
    free(settings->node);
    free(settings->namespace);
}

void config_free(struct config *config) {
    kube_settings_release(&config->kubernetes);
    network_settings_release(&config->network);
    alert_settings_release(&config->alerts);
    gateway_settings_release(&config->gateway);
    free(config->file);
    free(config->text);
    free(config);
}

static struct config *config_new(void) {
    struct config *config = allocate(struct config);

    settings_default(config_schema.fields, config);
    config->metrics_listen =
        (struct endpoint){.address = {0, 0, IPV4_MAPPED_WORD, htonl(INADDR_LOOPBACK)}, .port = 9477};
    return config;
}

static bool mail_has_recipients(const struct alert_settings *alerts) {
    size_t count = alerts->email.to.count;

    for (size_t i = 0; i < alerts->workspace_count; i++)
        count += alerts->workspaces[i].owners.count;
    return count > 0;
}

int config_parse(const char *text, size_t size, const char *file, struct config **ret, struct problem *problem) {
    cleanup(document_release) struct document document = {0};
    cleanup(config_freep) struct config *config = config_new();
    struct reading reading = {.kind = &config_document, .problem = problem, .object = config, .context = config};

    config->file = text_copy(file);
    int r = document_parse(&config_document, text, size, &document, problem);
    if (r >= 0 && document.root)
        r = schema_read(&config_schema, document.root, reading);
    if (r < 0)
        return r;
    if (config->alerts.email.server && !mail_has_recipients(&config->alerts))
        return problem_at(problem, NOWHERE, "email would reach nobody; give it `to`, or give a workspace `owners`");
    config->text = memcpy(must(malloc(size + 1)), text, size);
    config->size = size;
    *ret = take_ptr(config);
    return 0;
}

static int read_file(const struct config_flags *flags, const char *file, struct config **ret, struct problem *problem) {
    cleanup(freep) char *text = NULL;
    size_t size;

    int r = file_read(file, MAX_POLICY_BYTES, &text, &size);
    if (r == -ENOENT && !flags->file) {
        *ret = config_new();
        return 0;
    }
    if (r == -EFBIG)
        return problem_at(problem, NOWHERE, "the config is larger than %d MiB", MAX_POLICY_BYTES >> 20);
    if (r < 0)
        return problem_at(problem, NOWHERE, "cannot read the config: %s", strerror(-r));

    cleanup(freep) char *open_part = path_open_to_all(file);
    if (open_part)
        return problem_at(problem, NOWHERE,
                          "anyone could change the config, since anyone may write to %s; run chmod o-w on that",
                          open_part);
    return config_parse(text, size, file, ret, problem);
}

static void apply_flags(const struct config_flags *flags, struct config *config) {
    const struct network_settings *given = &flags->network;
    struct network_settings *network = &config->network;

    if (given->resolver_count > 0) {
        free(take_ptr(network->resolvers));
        network->resolver_count = 0;
    }
    for (size_t i = 0; i < given->resolver_count; i++)
        *array_append(network->resolvers, network->resolver_count) = given->resolvers[i];
    if (given->search_count > 0)
        texts_free(take_ptr(network->search), take_value(network->search_count, 0));
    for (size_t i = 0; i < given->search_count; i++)
        *array_append(network->search, network->search_count) = text_copy(given->search[i]);
    if (flags->has_address_grace)
        network->address_grace = given->address_grace;
    config->hides_arguments |= flags->hides_arguments;
}

bool config_has_kubernetes(const char *text, size_t size) {
    cleanup(document_release) struct document document = {0};
    struct problem problem;
    const struct value *root =
        document_parse(&config_document, text, size, &document, &problem) < 0 ? NULL : document.root;

    for (size_t i = 0; root && root->type == VALUE_MAP && i < root->count; i += 2)
        if (strcasecmp(root->items[i]->text ?: "", "kubernetes") == 0)
            return true;
    return false;
}

int config_load_text(const struct config_flags *flags, const char *text, size_t size, struct config **ret) {
    struct problem problem;
    int r = config_parse(text, size, flags->file ?: DEFAULT_CONFIG_FILE, ret, &problem);

    if (r >= 0)
        apply_flags(flags, *ret);
    return r;
}

int config_load(const struct config_flags *flags, struct config **ret, char **ret_error) {
    const char *file = flags->file ?: DEFAULT_CONFIG_FILE;
    struct problem problem;

    int r = read_file(flags, file, ret, &problem);
    if (r < 0)
        *ret_error = problem_format(file, &problem);
    else
        apply_flags(flags, *ret);
    return r;
}
