#include "cli/request.h"

#include <inttypes.h>

#include "base/log.h"
#include "cli/tag_options.h"
#include "cluster/records.h"
#include "record/print.h"

static void print_node_line(void *context, json_object *line, const char *text) {
    const struct print_options *options = context;
    struct entry entry = entry_of(line);
    cleanup(freep) char *node = text_printable(entry.node ?: "-");

    if (text && !filter_keeps(&options->filter, &entry))
        return;
    if (!text) {
        log_line("warning: %" PRId64 " lines of the record of node %s are no longer in its pod's log", entry.count,
                 node);
    } else if (options->json) {
        puts(text);
    } else {
        printf("%s  ", node);
        record_print_for_person(&entry, stdout);
    }
}

static void warn(void *, const char *problem) {
    log_line("%s", problem ?: "the records can be read again");
}

static int print_records(const struct kubectl *cluster, struct print_options *options) {
    struct subscriber printer = {
        .since = options->filter.since, .take = print_node_line, .warn = warn, .context = options};

    return (options->follow ? records_follow : records_read)(cluster, &printer) ? EXIT_DONE : EXIT_NO;
}

static int run(const struct invocation *invocation) {
    const char *since = option_value(invocation, "since");
    struct print_options options = {
        .filter = {.agent = option_value(invocation, "agent"), .denied = option_value(invocation, "denied")},
        .json = option_value(invocation, "json"),
        .follow = option_value(invocation, "follow"),
    };
    scoped_json *tags = NULL;

    if (tags_wanted(invocation, &tags) < 0)
        return EXIT_USAGE;
    options.filter.tags = tags;
    if (since && since_parse(since, clock_wall(), &options.filter.since) < 0)
        return log_error(EXIT_USAGE,
                         "--since '%s' is not a duration or time like 10m, 2026-03-01 or 2026-03-01T09:30:00Z", since);
    if (options.filter.agent && !*options.filter.agent)
        return log_error(EXIT_USAGE, "--agent needs a name");
    if (destination_cluster())
        return print_records(destination_cluster(), &options);
    ask_daemon_to_flush();
    return record_print(RECORD_DIRECTORY, &options, stdout) < 0 ? EXIT_NO : EXIT_DONE;
}

const struct command log_command = {
    .name = "log",
    .summary = "Print the record, oldest line first",
    .options =
        {
            {.name = "follow", .help = "Keep printing lines as they are written"},
            {.name = "agent", .value = "NAME", .help = "Only this agent or workload; WORKSPACE/NAME also works"},
            TAG_FILTER_OPTION,
            {.name = "denied", .help = "Only refusals"},
            {.name = "since", .value = "TIME", .help = "Only from then on: 10m, 2026-03-01, 2026-03-01T09:30:00Z"},
            {.name = "json", .help = "Print the lines as they are stored"},
            CLUSTER_OPTIONS,
            NODE_OPTION,
        },
    .run = run,
};
