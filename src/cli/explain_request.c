#include "cli/explain_request.h"

#include <ctype.h>

#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/policy_file.h"
#include "policy/advice.h"
#include "policy/route_ruling.h"
#include "tiers/tier.h"

static void print_json(const struct route_ruling *ruling, const char *target, enum tier tier, const char *advice) {
    static const char *const verdicts[] = {
        [ROUTE_REFUSED] = "deny", [ROUTE_ALLOWED] = "allow", [ROUTE_NEEDS_APPROVAL] = "approve"};
    scoped_json *object = must(json_object_new_object());
    json_object *rule = ruling->route ? must(json_object_new_object()) : NULL;

    json_set_text(object, "tier", tier_name(tier));
    json_set_text(object, "action", "request");
    json_set_text(object, "target", target);
    json_set_text(object, "script", NULL);
    json_set_text(object, "verdict", verdicts[ruling->verdict]);
    json_set_text(object, "reason", text_after(ruling->reason, "unlisted-") ? "unlisted" : ruling->reason);
    json_set_text(object, "allowedAt", tier_name(ruling->allowed_at));
    if (rule) {
        json_set_text(rule, "key", "routes");
        json_set_text(rule, "text", ruling->route->name);
        json_set_text(rule, "preset", NULL);
        json_set_number(rule, "line", ruling->route->at.line);
        json_set_number(rule, "column", ruling->route->at.column);
    }
    json_object_object_add(object, "rule", rule);
    json_set_text(object, "toAllow", advice);
    puts(json_line(object));
}

static int tell(const struct invocation *invocation, const struct policy *policy, const struct routed_request *request,
                enum tier tier) {
    static const char *const verdicts[] = {
        [ROUTE_REFUSED] = "refused", [ROUTE_ALLOWED] = "allowed", [ROUTE_NEEDS_APPROVAL] = "held for a person"};
    struct route_ruling ruling = route_ruling_on(policy, request, tier);
    cleanup(freep) char *typed = format("%s %s%s", request->method, request->route, request->path);
    cleanup(freep) char *remedy = ruling.verdict != ROUTE_REFUSED  ? NULL
                                  : ruling.allowed_at != TIER_NONE ? format("the tier %s", tier_name(ruling.allowed_at))
                                  : ruling.blame == BLAME_SIMULATED
                                      ? text_copy("environment: real")
                                      : advice_on_request(ruling.reason, request, ruling.tool);
    cleanup(freep) char *target = text_printable(typed), *advice = remedy ? text_printable(remedy) : NULL;

    if (option_value(invocation, "json")) {
        print_json(&ruling, target, tier, advice);
    } else {
        printf("%s at %s: request %s (%s)\n", verdicts[ruling.verdict], tier_name(tier), target, ruling.reason);
        if (ruling.route)
            printf("%s:%u: the route %s leads to %s, with secrets: %s\n", invocation->operands[0],
                   ruling.route->at.line, ruling.route->name, ruling.route->upstream,
                   route_secrets_name(ruling.route->secrets));
        if (advice)
            printf("to allow: %s\n", advice);
    }
    return ruling.verdict == ROUTE_REFUSED ? EXIT_NO : EXIT_DONE;
}

int explain_request(const struct invocation *invocation, enum tier tier) {
    const char *file = invocation->operands[0], *target = invocation->operands[2];
    const char *tool = option_value(invocation, "tool"), *rest = target + strcspn(target, " ");
    cleanup(freep) char *method = must(strndup(target, rest - target));
    cleanup(policy_freep) struct policy *policy = NULL;
    struct problem problem;

    rest += strspn(rest, " ");
    rest += *rest == '/';
    cleanup(freep) char *route = must(strndup(rest, strcspn(rest, "/?")));
    rest += strlen(route);
    cleanup(freep) char *path = *rest == '/' ? must(strndup(rest, strcspn(rest, "?"))) : text_copy("/");
    cleanup(freep) char *closed = format("%s/", path);

    if (!*method || !*route)
        return log_error(EXIT_USAGE, "request takes a method, a route and a path, as in 'POST model/v1/messages'");
    if (strchr(path, '%') || strstr(path, "//") || strstr(closed, "/./") || strstr(closed, "/../"))
        return log_error(EXIT_USAGE, "write the path as it is judged: decoded, with no dot segment or doubled slash");
    if (policy_file_parse(file, &policy, &problem) < 0)
        return policy_file_refuse(file, &problem);
    for (char *at = method; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return tell(invocation, policy, &(struct routed_request){route, method, path, .tools = &tool, .tool_count = !!tool},
                tier);
}
