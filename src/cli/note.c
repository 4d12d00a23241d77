#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "agentmon/gate.h"
#include "base/log.h"
#include "base/memory.h"
#include "cli/handout.h"
#include "cli/history.h"
#include "cli/request.h"
#include "cli/tag_options.h"

/* Asking is harmless, where connecting to the daemon would cost the agent a tier. */
static bool is_inside_agent(void) {
    return prctl(GATE_QUESTION, 0L, 0L, 0L, 0L) < 0 &&
           (errno == GATE_OPEN || errno == GATE_NOT_YET || errno == GATE_NO_POLICY);
}

static int note_from_inside(const struct invocation *invocation, const char *kind) {
    const char *path = getenv(NOTES_VARIABLE);
    cleanup(freep) char *line = format("%s: %s\n", kind, invocation->operands[0]);

    if (option_value(invocation, "agent") || option_value(invocation, "tag"))
        return log_error(EXIT_USAGE, "an agent's note is about itself: leave out --agent and --tag");
    if (!path)
        return log_error(EXIT_NO, "this agent has no " NOTES_VARIABLE ", which only `agentmon run` sets; write the "
                                  "note from outside, with --agent");
    for (char *newline; (newline = strchr(line, '\n'))[1];)
        *newline = ' ';
    signal(SIGPIPE, SIG_IGN);
    cleanup(closep) int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write(fd, line, strlen(line)) < 0)
        return log_error(EXIT_NO, "cannot write to " NOTES_VARIABLE ": %s",
                         errno == EPIPE ? "`agentmon run` has ended" : strerror(errno));
    return EXIT_DONE;
}

struct search {
    const struct filter *filter;
    json_object *latest; /* an `agent` line */
    bool is_ambiguous;
};

static void search_release(struct search *search) {
    json_object_put(search->latest);
}

static void consider(void *context, const struct entry *entry) {
    struct search *search = context;
    const struct filter *filter = search->filter;

    if (entry->type != ENTRY_AGENT || !entry->run || !filter_keeps(filter, entry) ||
        (!filter->tags && !text_is(entry->agent, basename(filter->agent))))
        return;
    search->is_ambiguous |= filter->tags && search->latest && !text_is(entry_of(search->latest).run, entry->run);
    json_object_put(take_value(search->latest, json_object_get(entry->json)));
}

/* The daemon forgets an agent that has ended, and a judge often reads the transcript only then. */
static int name_recorded_run(json_object *request, const struct filter *filter) {
    cleanup(search_release) struct search search = {.filter = filter};

    ask_daemon_to_flush();
    int code = history_read(RECORD_DIRECTORY, filter, consider, &search);
    if (code != EXIT_DONE)
        return code;
    if (!search.latest)
        return log_error(EXIT_NO, "the record has no such agent; see `agentmon log`");
    if (search.is_ambiguous)
        return log_error(EXIT_USAGE, "several runs have those tags; add a --tag that only one has");
    json_object_object_add(request, "subject", json_object_get(search.latest));
    return EXIT_DONE;
}

static bool is_running(const char *name) {
    scoped_json *request = request_new("status");
    cleanup(call_release) struct call call = {0};

    json_set_text(request, "name", name);
    return client_call(request, &call) == EXIT_DONE && json_object_array_length(call.items) > 0 &&
           field_is(json_object_array_get_idx(call.items, 0), "kind", "agent") &&
           field_is(json_object_array_get_idx(call.items, 0), "name", basename(name));
}

static int run(const struct invocation *invocation) {
    const char *kind = option_value(invocation, "kind") ?: "other", *text = invocation->operands[0];
    cleanup(freep) char *problem = claim_problem(kind, text);
    scoped_json *request = request_from(invocation, "text");
    scoped_json *tags = NULL;

    if (problem)
        return log_error(EXIT_USAGE, "%s", problem);
    if (is_inside_agent())
        return note_from_inside(invocation, claim_kind(kind));
    if (tags_wanted(invocation, &tags) < 0)
        return EXIT_USAGE;

    struct filter filter = {.agent = option_value(invocation, "agent"), .tags = tags};
    if (filter.agent ? !*filter.agent : !tags)
        return log_error(EXIT_USAGE, "outside an agent, note needs --agent NAME or --tag KEY=VALUE");
    int code = !tags && is_running(filter.agent) ? EXIT_DONE : name_recorded_run(request, &filter);
    return code == EXIT_DONE ? (int)request_perform(request) : code;
}

const struct command note_command = {
    .name = "note",
    .operands = "TEXT",
    .summary = "Record what a model believes of its situation, as a claim; no tier changes",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        {
            {.name = "kind", .value = "KIND", .help = "What it takes this for: " CLAIM_KINDS " (default: other)"},
            {.name = "agent", .value = "NAME", .help = "From outside: the latest agent of this name"},
            {.name = "tag", .value = "KEY=VALUE", .help = "From outside: the one run with this tag", .repeats = true},
        },
    .run = run,
};
