#include <fcntl.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/explain_request.h"
#include "cli/policy_file.h"
#include "control/client.h"
#include "host/network.h"
#include "host/tool.h"
#include "policy/advice.h"
#include "policy/host.h"
#include "policy/matcher.h"
#include "policy/ruling.h"
#include "record/names.h"
#include "survey/outlook.h"
#include "tiers/tier.h"

#define MAX_INTERPRETERS 5 /* as in the kernel */
#define SCRIPT_HEAD_BYTES 256

struct explanation {
    const char *file;
    enum tier tier;
    struct policy *policy;
    struct adviser adviser;
    struct attempt attempt;
    char *script; /* if the attempt is now on a script's interpreter */
    struct ruling ruling;
    const struct policy_rule *rule;
    char *advice;
    const char *objection; /* why there is no advice */
    json_object *protection;
};

static void explanation_release(struct explanation *explanation) {
    policy_free(explanation->policy);
    adviser_release(&explanation->adviser);
    attempt_release(&explanation->attempt);
    free(explanation->script);
    free(explanation->advice);
    json_object_put(explanation->protection);
}

static bool is_allowed(const struct explanation *explanation) {
    return explanation->ruling.allowed_at <= explanation->tier;
}

/* As in the record, but for one word that stands for all of its `unlisted-` reasons. */
static const char *reason_of(const struct explanation *explanation) {
    return reason_name(is_allowed(explanation) ? REASON_LISTED : explanation->ruling.reason);
}

/* What the file's `#!` line names, or NULL. */
static char *read_interpreter(const char *path) {
    char head[SCRIPT_HEAD_BYTES + 1] = {0};
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
    cleanup(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || read(fd, head, SCRIPT_HEAD_BYTES) < 0 || !text_after(head, "#!"))
        return NULL;
    const char *name = head + 2 + strspn(head + 2, " \t");
    return must(strndup(name, strcspn(name, " \t\n")));
}

/* A script runs only if its interpreters may. The one that needs the highest tier decides. */
static void judge_interpreters(struct explanation *explanation, __u64 ruleset) {
    cleanup(freep) char *script = text_copy(explanation->attempt.path);

    for (int depth = 0; depth < MAX_INTERPRETERS; depth++) {
        cleanup(freep) char *name = read_interpreter(script);
        cleanup(attempt_release) struct attempt attempt = {0};
        struct problem problem;

        if (!name || attempt_parse("exec", name, &explanation->adviser.place, &attempt, &problem) < 0)
            return;
        text_replace(&script, attempt.path);

        struct ruling ruling = ruling_on(&attempt, explanation->policy, ruleset);
        if (ruling.allowed_at <= explanation->ruling.allowed_at)
            continue;
        if (!explanation->script)
            explanation->script = text_copy(explanation->attempt.path);
        attempt_release(&explanation->attempt);
        explanation->attempt = take_value(attempt, (struct attempt){0});
        explanation->ruling = ruling;
    }
}

static void judge(struct explanation *explanation, __u64 ruleset) {
    const struct attempt *attempt = &explanation->attempt;
    const struct ruling *ruling = &explanation->ruling;

    explanation->ruling = ruling_on(attempt, explanation->policy, ruleset);
    if (attempt->action == ATTEMPT_EXEC)
        judge_interpreters(explanation, ruleset);
    explanation->rule = ruling_find_rule(ruling, attempt, explanation->policy, &explanation->adviser.place);
    if (ruling->allowed_at != TIER_NONE || (!ruling_is_unlisted(*ruling) && ruling->reason != REASON_QUIET))
        return;
    explanation->adviser.policy = explanation->policy;
    explanation->advice = advice_on_attempt(&explanation->adviser, attempt);
    explanation->objection = advice_objection(&explanation->adviser, attempt);
}

static void set_printable(json_object *object, const char *key, const char *text) {
    cleanup(freep) char *printable = text ? text_printable(text) : NULL;

    json_set_text(object, key, printable);
}

static void print_json(const struct explanation *explanation) {
    scoped_json *object = must(json_object_new_object());
    const struct policy_rule *rule = explanation->rule;
    json_object *source = rule ? must(json_object_new_object()) : NULL;

    json_set_text(object, "tier", tier_name(explanation->tier));
    json_set_text(object, "action", attempt_action_name(explanation->attempt.action));
    set_printable(object, "target", explanation->attempt.target);
    set_printable(object, "script", explanation->script);
    json_set_text(object, "verdict", verdict_name(is_allowed(explanation) ? VERDICT_ALLOW : VERDICT_DENY));
    json_set_text(object, "reason", reason_of(explanation));
    json_set_text(object, "allowedAt", tier_name(explanation->ruling.allowed_at));
    if (rule) {
        json_set_text(source, "key", rule_list_name(rule->list));
        set_printable(source, "text", rule->text);
        json_set_text(source, "preset", rule->preset);
        json_set_number(source, "line", rule->at.line);
        json_set_number(source, "column", rule->at.column);
    }
    json_object_object_add(object, "rule", source);
    json_set_text(object, "toAllow", explanation->advice);
    json_set_text(object, "objection", explanation->objection);
    puts(json_line(object));
}

__attribute__((format(printf, 1, 2))) static void say(const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    cleanup(freep) char *line = vformat(pattern, arguments), *printable = text_printable(line);
    va_end(arguments);
    puts(printable);
}

static void print_text(const struct explanation *explanation) {
    const struct policy_rule *rule = explanation->rule;
    const struct attempt *attempt = &explanation->attempt;

    say("%s at %s: %s %s (%s)", is_allowed(explanation) ? "allowed" : "refused", tier_name(explanation->tier),
        attempt_action_name(attempt->action), attempt->target, reason_of(explanation));
    if (explanation->script)
        say("it is the interpreter of %s", explanation->script);
    if (rule)
        say("%s:%u: %s%s%s has %s%s%s", explanation->file, rule->at.line, tier_name(rule->tier) ?: "",
            rule->tier == TIER_NONE ? "" : ".", rule_list_name(rule->list), rule->text,
            rule->preset ? ", from the preset " : "", rule->preset ?: "");
    if (explanation->ruling.reason == REASON_SECRET || explanation->ruling.reason == REASON_PROTECTED)
        say("`run` protects it by itself; only a rule that names it can lift that");
    if (explanation->advice)
        say("to allow: %s", explanation->advice);
    else if (explanation->objection)
        say("no rule is advised, since it %s", explanation->objection);
    else if (!is_allowed(explanation) && explanation->ruling.allowed_at != TIER_NONE)
        say("to allow: the tier %s", tier_name(explanation->ruling.allowed_at));
}

/* `run` gives the daemon a real work directory, so a typed one is made real too. */
static char *find_directory(const char *typed) {
    return realpath(typed, NULL) ?: text_copy(typed);
}

static void protect_as_run_would(struct explanation *explanation) {
    struct policy_place *place = &explanation->adviser.place;
    cleanup(freep) char *here = getcwd(NULL, 0), *file = found_path(here ?: "/", explanation->file);
    cleanup(outlook_release) struct outlook outlook = {
        .workdir = place->workdir,
        .home = place->home,
        .policy = explanation->policy,
        .policy_file = file,
    };

    if (!explanation->attempt.path || *place->workdir != '/')
        return;
    explanation->protection = outlook_take(&outlook);
    place->protection = json_line(explanation->protection);
}

/* An agent that calls the daemon drops. It cannot read an outsider's command line either, but that costs it nothing. */
static bool may_be_an_agent(void) {
    cleanup(closep) int fd = open("/proc/1/cmdline", O_RDONLY | O_CLOEXEC);

    return fd < 0 && errno == EACCES;
}

/* The daemon also knows the suffixes of its config, and those that were replaced a moment ago. */
static __u64 describe_host(struct ruleset *ret) {
    scoped_json *request = request_new("names");
    cleanup(call_release) struct call call = {0};
    cleanup(network_facts_release) struct network_facts facts = {0};
    json_object *known =
        !may_be_an_agent() && client_call(request, &call) == EXIT_DONE ? json_list(call.done, "search") : NULL;

    if (!known)
        network_facts_read(&facts);
    for_each_element (known, element)
        network_facts_add_suffix(&facts, json_object_get_string(element) ?: "");
    host_compile(&(struct host_facts){.search = facts.search,
                                      .search_count = facts.search_count,
                                      .cluster_domain = json_text(call.done, "clusterDomain")},
                 ret);
    return matcher_prepare(ret);
}

static int run(const struct invocation *invocation) {
    const char *action = invocation->operands[1], *target = invocation->operands[2];
    cleanup(closep) int root_fd = open("/", O_PATH | O_CLOEXEC);
    cleanup(freep) char *workdir = find_directory(option_value(invocation, "workdir") ?: "."), *found = NULL;
    cleanup(ruleset_release) struct ruleset ruleset = {0}, host = {0};
    cleanup(explanation_release) struct explanation explanation = {
        .file = invocation->operands[0],
        .tier = tier_from_name(option_value(invocation, "tier")),
        .adviser.place = {workdir, option_value(invocation, "home") ?: getenv("HOME"), .root_fd = root_fd},
    };
    const struct policy_place *place = &explanation.adviser.place;
    struct problem problem;

    if (explanation.tier == TIER_NONE)
        return log_error(EXIT_USAGE, "--tier takes practice, leashed or live, not '%s'",
                         option_value(invocation, "tier"));
    if (text_equal(action, "request"))
        return explain_request(invocation, explanation.tier);
    if (option_value(invocation, "tool"))
        return log_error(EXIT_USAGE, "--tool goes only with the action request");
    if (text_equal(action, "exec") && !strchr(target, '/') && !(found = tool_find(target)))
        return log_error(EXIT_USAGE, "there is no program '%s' on PATH; give its whole path", target);
    if (attempt_parse(action, found ?: target, place, &explanation.attempt, &problem) < 0)
        return log_error(EXIT_USAGE, "%s", problem.text);
    if (policy_file_parse(explanation.file, &explanation.policy, &problem) < 0)
        return policy_file_refuse(explanation.file, &problem);
    protect_as_run_would(&explanation);
    if (policy_compile(explanation.policy, place, &ruleset, &problem) < 0)
        return policy_file_refuse(explanation.file, &problem);
    if (policy_allows_tier(explanation.policy, explanation.tier, &problem) < 0)
        log_line("warning: %s", problem.text);

    if (!explanation.attempt.path && explanation.attempt.destination.kind == DESTINATION_NAME)
        explanation.attempt.host_ruleset = describe_host(&host);
    judge(&explanation, matcher_prepare(&ruleset));
    (option_value(invocation, "json") ? print_json : print_text)(&explanation);
    return is_allowed(&explanation) ? EXIT_DONE : EXIT_NO;
}

const struct command policy_explain_command = {
    .name = "policy explain",
    .operands = "FILE ACTION TARGET",
    .summary = "Say whether a policy allows an action, and by which rule",
    .min_operands = 3,
    .max_operands = 3,
    .options =
        {
            {.name = "tier", .value = "TIER", .help = "practice, leashed or live", .required = true},
            {.name = "workdir", .value = "DIR", .help = "What ${WORKDIR} stands for (default: this directory)"},
            {.name = "home", .value = "DIR", .help = "What ${HOME} stands for (default: yours)"},
            {.name = "tool", .value = "NAME", .help = "A tool that the request calls or offers"},
            {.name = "json", .help = "Print one object"},
        },
    .run = run,
};
