#include "report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/log.h"
#include "cli/request.h"
#include "cli/tag_options.h"
#include "record/filter.h"
#include "record/tags.h"
#include "report/bundle.h"
#include "report/items.h"
#include "report/page.h"

struct reporting {
    struct report_order order;
    char *workspace; /* from WORKSPACE/NAME */
};

static void reporting_release(struct reporting *reporting) {
    scope_release(&reporting->order.scope);
    json_object_put(reporting->order.scope.tags);
    checkpoints_release(&reporting->order.checkpoints);
    free(reporting->workspace);
}

static int read_scope(const struct invocation *invocation, struct reporting *reporting) {
    const char *name = invocation->operands[0] ?: option_value(invocation, "agent"),
               *since = option_value(invocation, "since");
    const char *slash = name ? strchr(name, '/') : NULL;
    struct scope *scope = &reporting->order.scope;

    if (invocation->operand_count + !!option_value(invocation, "agent") + !!option_value(invocation, "incident") > 1)
        return log_error(EXIT_USAGE, "name one agent or one incident");
    if (slash && option_value(invocation, "workspace"))
        return log_error(EXIT_USAGE, "'%s' names its workspace already; leave out --workspace", name);
    reporting->workspace = slash ? must(strndup(name, slash - name)) : NULL;
    scope->workspace = reporting->workspace ?: option_value(invocation, "workspace");
    scope->agent = slash ? slash + 1 : name;
    scope->incident = option_value(invocation, "incident");
    if (since && since_parse(since, clock_wall(), &scope->since) < 0)
        return log_error(EXIT_USAGE,
                         "--since '%s' is not a duration or time like 10m, 2026-03-01 or 2026-03-01T09:30:00Z", since);
    return tags_wanted(invocation, &scope->tags) < 0 ? EXIT_USAGE : EXIT_DONE;
}

static int read_order(const struct invocation *invocation, struct report_order *order) {
    bool is_card = option_value(invocation, "card"), is_json = option_value(invocation, "json");

    order->directory = order->policy_directory = option_value(invocation, "record") ?: RECORD_DIRECTORY;
    order->compared_tag = option_value(invocation, "by");
    cleanup(freep) char *problem = order->compared_tag ? tag_key_problem(order->compared_tag) : NULL;
    if (problem)
        return log_error(EXIT_USAGE, "--by: %s", problem);
    if (is_card && order->compared_tag)
        return log_error(EXIT_USAGE, "a card has no room for --by");
    if (is_card && is_json)
        return log_error(EXIT_USAGE, "--json has the whole report, tripwires included; leave out --card or --json");
    if (option_value(invocation, "bundle") && (is_card || is_json || option_value(invocation, "output")))
        return log_error(EXIT_USAGE,
                         "a bundle has the page, the card and the JSON; leave out --card, --json and --output");
    for (const struct given_option *option = invocation->options;
         option < invocation->options + invocation->option_count; option++)
        if (text_equal(option->name, "checkpoint") && checkpoints_parse(option->value, &order->checkpoints) < 0)
            return log_error(EXIT_USAGE, "--checkpoint '%.200s' holds no SEQ:HASH, with 64 hex digits", option->value);
    return EXIT_DONE;
}

static void write_report(const struct invocation *invocation, json_object *report, FILE *out) {
    if (option_value(invocation, "json"))
        fprintf(out, "%s\n", json_line(report));
    else if (option_value(invocation, "card"))
        report_write_card(out, report);
    else
        report_write_page(out, report);
}

/* A page is of no use on a terminal, so there it goes to a new file. */
static int deliver(const struct invocation *invocation, json_object *report) {
    const char *given = option_value(invocation, "output");

    if (!given && (option_value(invocation, "json") || !isatty(STDOUT_FILENO))) {
        write_report(invocation, report, stdout);
        return EXIT_DONE;
    }
    cleanup(freep) char *path =
        text_copy(given)
            ?: format("agentmon-%s-%" PRIu64 ".html", option_value(invocation, "card") ? "card" : "report",
                      clock_wall() / SECOND);
    /* An agent may have worked in this directory, and another may follow. */
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | (given ? O_TRUNC : O_EXCL), 0600);
    if (fd < 0 && errno == ELOOP)
        return log_error(EXIT_NO, "%s is a link, and is not followed; name a file, or redirect the output", path);
    cleanup(fclosep) FILE *out = fd < 0 ? NULL : must(fdopen(fd, "w"));

    if (out)
        write_report(invocation, report, out);
    if (!out || fflush(out) != 0 || ferror(out))
        return log_error(EXIT_NO, "cannot write %s: %m", path);
    log_line("wrote %s", path);
    return EXIT_DONE;
}

static int run(const struct invocation *invocation) {
    cleanup(reporting_release) struct reporting reporting = {0};
    const char *bundle = option_value(invocation, "bundle");
    scoped_json *report = NULL;

    int code = read_scope(invocation, &reporting) ?: read_order(invocation, &reporting.order);
    if (code != EXIT_DONE)
        return code;
    if (!option_value(invocation, "record"))
        ask_daemon_to_flush();
    code = bundle ? bundle_make(bundle, &reporting.order, &report) : report_build(&reporting.order, &report) ?: deliver(invocation, report);
    if (code != EXIT_DONE)
        return code;
    if (bundle)
        log_line("wrote %s, which holds this host's whole record, of all workspaces: read its README.txt before you "
                 "pass it on",
                 bundle);
    json_object *chain = part_in(report, "chain");
    return json_flag(chain, "intact")
               ? EXIT_DONE
               : log_error(EXIT_NO, "the record fails its check: %s", json_text(chain, "problem"));
}

const struct command report_command = {
    .name = "report",
    .operands = "[[WORKSPACE/]NAME]",
    .summary = "Write a page of evidence on an agent, an incident or a workspace",
    .max_operands = 1,
    .options =
        {
            {.name = "agent", .value = "NAME", .help = "This agent or workload, like the operand"},
            {.name = "incident", .value = "ID", .help = "The runs that took part in this incident"},
            {.name = "workspace", .value = "NAME", .help = "This workspace (default: all)"},
            TAG_FILTER_OPTION,
            {.name = "since", .value = "TIME", .help = "Only from then on: 10m, 2026-03-01, 2026-03-01T09:30:00Z"},
            {.name = "by", .value = "TAG", .help = "Compare refusals and noted awareness across this tag's values"},
            {.name = "card", .help = "One printed page, for a risk inventory"},
            {.name = "json", .help = "One JSON object, in place of HTML"},
            {.name = "output",
             .letter = 'o',
             .value = "FILE",
             .help = "Where to write (default: standard output; on a terminal, a new file)"},
            {.name = "bundle", .value = "DIR", .help = "Make a directory with the report and the host's whole record"},
            {.name = "record", .value = "DIR", .help = "Read this copy of the record's directory, or a bundle"},
            {.name = "checkpoint",
             .value = "TEXT",
             .help = "Also check the record against this, as `log verify` does",
             .repeats = true},
        },
    .run = run,
};
