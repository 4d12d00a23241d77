#include "daemon/daemon.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"
#include "config/describe.h"
#include "daemon/last_config.h"
#include "host/network.h"
#include "policy/domain.h"

static void flags_release(struct config_flags *flags) {
    network_settings_release(&flags->network);
}

static int read_option(const struct given_option *option, struct config_flags *flags) {
    struct network_settings *network = &flags->network;

    if (text_equal(option->name, "resolver") &&
        !address_parse(option->value, array_append(network->resolvers, network->resolver_count)))
        return log_error(-EINVAL, "--resolver takes an IP address, not '%s'", option->value);
    if (text_equal(option->name, "search")) {
        char *suffix = *array_append(network->search, network->search_count) = text_copy(option->value);
        const char *fault = domain_normalize(suffix);

        if (fault)
            return log_error(-EINVAL, "--search '%s' %s", option->value, fault);
    }
    if (text_equal(option->name, "address-grace") &&
        (duration_parse(option->value, &network->address_grace) < 0 || network->address_grace > MAX_ADDRESS_GRACE))
        return log_error(-EINVAL, "--address-grace takes a time such as 10m, up to 7d, not '%s'", option->value);
    return 0;
}

static int run_daemon(const struct invocation *invocation) {
    cleanup(flags_release) struct config_flags flags = {
        .file = option_value(invocation, "config"),
        .has_address_grace = option_value(invocation, "address-grace"),
        .hides_arguments = option_value(invocation, "no-arguments"),
    };
    cleanup(config_freep) struct config *config = NULL;
    cleanup(freep) char *error = NULL;

    for (size_t i = 0; i < invocation->option_count; i++)
        if (read_option(&invocation->options[i], &flags) < 0)
            return EXIT_USAGE;
    if (config_load(&flags, &config, &error) >= 0 && !option_value(invocation, "check") &&
        (error = last_config_doubt(&flags, config)))
        config_free(take_ptr(config));
    if (!config) {
        log_line("%s", error);
        if (option_value(invocation, "check") || last_config_load(&flags, &config) < 0)
            return EXIT_USAGE;
    }
    if (!option_value(invocation, "check"))
        return daemon_run(&flags, take_ptr(config), take_ptr(error));
    log_line("%s%s", config->file ?: "there is no " DEFAULT_CONFIG_FILE,
             config->file ? " is valid" : ", so the defaults apply");
    config_describe(stdout, config);
    return EXIT_DONE;
}

const struct command daemon_command = {
    .name = "daemon",
    .summary = "Enforce, correlate and record, in the foreground",
    .options =
        {
            {.name = "config", .value = "FILE", .help = "Settings (default: " DEFAULT_CONFIG_FILE ", if it exists)"},
            {.name = "check", .help = "Check the config, print what it comes to, and start nothing"},
            {.name = "resolver", .value = "ADDRESS", .help = "Trust this resolver beside the host's", .repeats = true},
            {.name = "search",
             .value = "SUFFIX",
             .help = "A search suffix that only agents' resolv.conf has",
             .repeats = true},
            {.name = "no-arguments", .help = "Leave programs' arguments out of the record"},
            {.name = "address-grace", .value = "TIME", .help = "How long an address outlasts its TTL (default: 10m)"},
        },
    .run = run_daemon,
};
