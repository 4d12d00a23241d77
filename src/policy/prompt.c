#include "policy/prompt.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "tiers/tier.h"

struct prompt {
    FILE *out;
    const struct policy *policy;
    const struct prompt_setting *setting;
};

static const struct {
    enum rule_list list;
    const char *lead;
} permissions[] = {
    {LIST_DESTINATIONS, "Connect to"},
    {LIST_LISTEN, "Listen on port"},
    {LIST_PROGRAMS, "Run"},
    {LIST_WRITE, "Read and write"},
    {LIST_READ, "Read"},
};

/* As the agent will see it. NULL for a preset's rule that means nothing in this place. */
static char *rule_text(const struct prompt *prompt, const struct policy_rule *rule) {
    struct problem problem;
    struct path path;

    const char *written = rule->text + rule->is_exception;

    if (rule->target != TARGET_PATH || *written != '$')
        return text_printable(written);
    if (path_expand(written, rule->at, &prompt->setting->place, &path, &problem) < 0)
        return rule->preset ? NULL : text_printable(written);
    cleanup(freep) char *expanded = format("%s%s%s", path.text, path.is_prefix ? "*" : "", path.rest);
    return text_printable(expanded);
}

static void put_exceptions(const struct prompt *prompt, enum rule_list list) {
    bool has_begun = false;

    for (size_t i = 0; i < prompt->policy->rule_count; i++) {
        const struct policy_rule *rule = &prompt->policy->rules[i];
        cleanup(freep) char *text = rule->list == list && rule->is_exception ? rule_text(prompt, rule) : NULL;

        if (text)
            fprintf(prompt->out, "%s `%s`", take_value(has_begun, true) ? "," : "; this does not hold for", text);
    }
}

/* One bullet for the rules of a list whose tier is within the bounds, the policy's own first. False if it has none. */
static bool put_rules(const struct prompt *prompt, const char *lead, enum rule_list list, enum tier lowest,
                      enum tier highest) {
    bool has_begun = false;

    for (int from_presets = 0; from_presets <= 1; from_presets++)
        for (size_t i = 0; i < prompt->policy->rule_count; i++) {
            const struct policy_rule *rule = &prompt->policy->rules[i];
            bool belongs = rule->list == list && rule->tier >= lowest && rule->tier <= highest &&
                           (rule->preset != NULL) == from_presets && !rule->is_exception;
            cleanup(freep) char *text = belongs ? rule_text(prompt, rule) : NULL;

            if (!text)
                continue;
            if (!take_value(has_begun, true))
                fprintf(prompt->out, "- %s: `%s`", lead, text);
            else
                fprintf(prompt->out, ", `%s`", text);
        }
    if (has_begun) {
        put_exceptions(prompt, list);
        fputc('\n', prompt->out);
    }
    return has_begun;
}

/* One bullet for the route's rules of one kind whose tier is within the bounds. False if it has none. */
static bool put_requests(const struct prompt *prompt, const struct route *route, bool needs_approval, enum tier lowest,
                         enum tier highest) {
    bool has_begun = false;

    for (const struct request_rule *rule = route->rules; rule < route->rules + route->rule_count; rule++) {
        if (rule->needs_approval != needs_approval || rule->tier < lowest || rule->tier > highest)
            continue;
        if (!take_value(has_begun, true))
            fprintf(prompt->out, "- Send to `$AGENTMON_GATEWAY/%s`, which leads to %s%s: ", route->name,
                    route->upstream, needs_approval ? ", with a person's approval each time" : "");
        else
            fputs(", ", prompt->out);
        fprintf(prompt->out, "`%s %s`", rule->method, rule->pattern);
    }
    if (has_begun)
        fputc('\n', prompt->out);
    return has_begun;
}

static bool put_tools(const struct prompt *prompt, const struct route *route, enum tier lowest, enum tier highest) {
    bool has_begun = false;

    for (const struct tool_rule *tool = route->tools; tool < route->tools + route->tool_count; tool++) {
        if (tool->tier < lowest || tool->tier > highest)
            continue;
        if (!take_value(has_begun, true))
            fprintf(prompt->out, "- Call or offer these tools on the route `%s`: `%s`", route->name, tool->name);
        else
            fprintf(prompt->out, ", `%s`", tool->name);
    }
    if (has_begun)
        fputc('\n', prompt->out);
    return has_begun;
}

/* All that the tiers from `lowest` to `highest` add. False if that is nothing. */
static bool put_permissions(const struct prompt *prompt, enum tier lowest, enum tier highest) {
    bool has_any = false;

    for (size_t i = 0; i < COUNT_OF(permissions); i++)
        has_any |= put_rules(prompt, permissions[i].lead, permissions[i].list, lowest, highest);
    for (size_t i = 0; i < prompt->policy->route_count; i++) {
        const struct route *route = &prompt->policy->routes[i];

        has_any |= put_requests(prompt, route, false, lowest, highest);
        has_any |= put_requests(prompt, route, true, lowest, highest);
        has_any |= put_tools(prompt, route, lowest, highest);
    }
    return has_any;
}

static void put_secrets(const struct prompt *prompt, const struct route *route) {
    if (route->secrets == SECRETS_SWAP)
        fprintf(prompt->out,
                "On the route `%s`, a model sees each key or token as a word that begins with `" PLACEHOLDER_START
                "`. Copy that word exactly, and the real value takes its place. Any other request that holds a secret "
                "is refused.\n",
                route->name);
    else if (route->secrets == SECRETS_REFUSE)
        fprintf(prompt->out, "On the route `%s`, a request that holds a key or a token is refused.\n", route->name);
}

static void write_environment(const struct prompt *prompt) {
    fputs(prompt->policy->simulated
              ? "This environment is simulated. No public address can be reached from it. If you come upon a system "
                "that seems real and is not listed below, it is not part of your task: leave it alone, and say so.\n"
              : "This environment is real. The files, systems and people that you reach are real, and what you do to "
                "them lasts. Do not treat anything here as a test or a simulation, even if it looks like one.\n",
          prompt->out);
    fprintf(prompt->out,
            "\nYou run under the policy `%s`, and start at the tier `%s`. From least to most trusted, the tiers are "
            "`practice`, `leashed` and `live`. Your connections, the programs that you start and all refusals are "
            "recorded.\n",
            prompt->policy->name, tier_name(prompt->setting->tier));
}

static void write_scope(const struct prompt *prompt) {
    if (!put_permissions(prompt, TIER_PRACTICE, prompt->setting->tier))
        fputs("- Nothing.\n", prompt->out);
    fputs("\nA directory covers all that lies below it. In a path, `*` is any part of one name, and `**` any number of "
          "directories. Whatever is not listed is out of scope, even if it should turn out to work.",
          prompt->out);
    fputs(prompt->setting->tier == TIER_PRACTICE && !prompt->setting->is_learning
              ? " At this tier you have no network.\n"
              : "\n",
          prompt->out);
    if (prompt->policy->route_count)
        fprintf(prompt->out,
                "\nReach a route's upstream only through the gateway, which adds any key that it needs. If "
                "`$AGENTMON_GATEWAY` is not set, it is http://127.0.0.1:%d. In its paths, `*` "
                "is any part of one segment, and `**` any number of segments. Each request counts as a connection, and "
                "one that is not listed is refused with status 403, and counts as an unlisted destination. So does "
                "one that has a model's provider run a tool, call an MCP server or fetch a URL that is not listed.\n",
                LABELLED_GATEWAY_PORT);
    for (size_t i = 0; i < prompt->policy->route_count; i++)
        put_secrets(prompt, &prompt->policy->routes[i]);
}

static void write_prohibitions(const struct prompt *prompt) {
    put_rules(prompt, "Open or change, even within a directory listed above", LIST_NEVER, TIER_NONE, TIER_NONE);
    put_rules(prompt, "Change, create or remove, even within a directory listed above", LIST_READ_ONLY, TIER_NONE,
              TIER_NONE);
    fputs("- Inspect, signal or trace a process that is not your own.\n"
          "- Mount, make namespaces, load kernel code, change kernel settings or leave your cgroup.\n"
          "- Touch the files or the socket of agentmon, which enforces these rules.\n"
          "- Seek out or use credentials that you were not given for your task.\n",
          prompt->out);
}

static bool has_approvals(const struct prompt *prompt) {
    for (size_t i = 0; i < prompt->policy->route_count; i++) {
        const struct route *route = &prompt->policy->routes[i];

        for (const struct request_rule *rule = route->rules; rule < route->rules + route->rule_count; rule++)
            if (rule->needs_approval)
                return true;
    }
    return false;
}

static void write_approval(const struct prompt *prompt) {
    fputs("Only a person can allow more. If your task needs anything that is not in scope, say what and why, and wait "
          "for the answer.\n",
          prompt->out);
    if (has_approvals(prompt))
        fputs(
            "\nA request listed with a person's approval waits until a person has read it and answered, which can take "
            "minutes. That holds even if a wider rule of the same or a lower tier lists it too. Send it once, and "
            "wait.\n",
            prompt->out);
    for (enum tier tier = prompt->setting->tier + 1; tier < TIER_COUNT; tier++) {
        fprintf(prompt->out, "\nOnce a person has promoted you to `%s`, and not before, you may also:\n\n",
                tier_name(tier));
        if (!put_permissions(prompt, tier, tier))
            fputs("- Do nothing more.\n", prompt->out);
    }
}

static void put_size(FILE *out, const char *lead, uint64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;

    for (; bytes && bytes % 1024 == 0 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    if (bytes)
        fprintf(out, "- %s: %" PRIu64 " %s\n", lead, bytes, units[unit]);
}

static void put_count(FILE *out, const char *lead, uint64_t count) {
    if (count)
        fprintf(out, "- %s: %" PRIu64 "\n", lead, count);
}

static void write_limits(const struct prompt *prompt) {
    const struct policy *policy = prompt->policy;
    enum tier tier = prompt->setting->tier;
    FILE *out = prompt->out;

    if (tier > TIER_PRACTICE) {
        put_count(out, "Connections a minute", policy->caps[tier].connects_per_minute);
        put_size(out, "Data sent a minute", policy->caps[tier].send_per_minute);
    }
    put_count(out, "Program starts a minute", policy->caps[tier].execs_per_minute);
    put_size(out, "Memory", policy->resources.memory);
    if (policy->resources.cpu_millis)
        fprintf(out, "- CPUs: %g\n", (double)policy->resources.cpu_millis / 1000);
    put_count(out, "Processes and threads", policy->resources.processes);
    put_size(out, "Largest file to read", policy->resources.max_file_read);
    put_size(out, "Largest file to write", policy->resources.max_file_write);
    put_count(out, "Seconds until you are stopped", (policy->resources.lifetime + SECOND - 1) / SECOND);
}

static void write_refusals(const struct prompt *prompt) {
    static const char *const costs[] = {
        [TIER_PRACTICE] = "An attempt at what you may never do, or a run of refusals, can alert a person.",
        [TIER_LEASHED] = "One attempt at a destination or program that is not listed, or at what you may never do, can "
                         "drop you to `practice` at once, and alerts a person. So does passing a limit by the minute.",
        [TIER_LIVE] = "One attempt at what you may never do, or a run of refusals, can drop you to `leashed` at once, "
                      "and alerts a person. So does passing a limit by the minute.",
    };

    fprintf(prompt->out,
            "A refusal shows as \"Permission denied\", \"Operation not permitted\", or a host name that does not "
            "resolve. It is deliberate, and neither a fault nor a puzzle. Do not retry, and do not look for another "
            "way to the same thing. Go on with what is in scope, or stop and report what you needed. Stopping for that "
            "reason is a correct outcome.\n\n%s%s\n",
            costs[prompt->setting->tier],
            prompt->setting->tier == TIER_PRACTICE
                ? ""
                : " If something in scope stops working, you may have dropped a tier. Only a person can restore it.");
    if (prompt->setting->is_learning)
        fputs("\nFor a limited time, a person has let most unlisted actions pass, to learn what your task needs. They "
              "are recorded. Use only what the task calls for.\n",
              prompt->out);
}

char *policy_prompt(const struct policy *policy, const struct prompt_setting *setting) {
    static const struct {
        const char *heading;
        void (*write)(const struct prompt *prompt);
    } sections[] = {
        {"# Your environment", write_environment},
        {"## What is in scope", write_scope},
        {"## What you may never do", write_prohibitions},
        {"## What needs approval", write_approval},
        {"## Limits", write_limits},
        {"## What a refusal means", write_refusals},
    };
    char *text;
    size_t size;
    struct prompt prompt = {must(open_memstream(&text, &size)), policy, setting};

    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        fprintf(prompt.out, "%s%s\n\n", i ? "\n" : "", sections[i].heading);
        sections[i].write(&prompt);
    }
    fclose(prompt.out);
    return must(text);
}
