/* The keys of one entry of `routes`. */

#include <ctype.h>

#include "base/text.h"
#include "policy/reading.h"
#include "policy/upstream.h"
#include "redact/pattern.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define MAX_WORD_BYTES 128

static bool is_word_of(const char *text, const char *characters) {
    size_t length = strspn(text, characters);

    return length > 0 && length <= MAX_WORD_BYTES && !text[length];
}

static bool is_among(const char *text, const char *const *words) {
    while (*words && strcasecmp(*words, text) != 0)
        words++;
    return *words;
}

static bool is_printable(const char *text) {
    cleanup(freep) char *printable = text_printable(text);

    return text_equal(printable, text);
}

int enter_route(struct reading *reading, const struct field *field, const struct value *value) {
    struct policy *policy = ((struct policy_reading *)reading->context)->policy;

    if (reading->tier == TIER_PRACTICE)
        return problem_at(reading->problem, value->at, "nothing leaves in practice; move the route to leashed or live");
    if (policy->route_count == (size_t)MAX_ROUTES * (TIER_COUNT - 1))
        return problem_at(reading->problem, value->at, "a policy may have %d routes", MAX_ROUTES);

    struct route *route = array_append(policy->routes, policy->route_count);
    *route = (struct route){.at = value->at, .tier = reading->tier};
    return schema_enter(reading, field, route);
}

static bool is_route_name(const char *text) {
    _Static_assert(MAX_ROUTE_NAME_BYTES == 63, "the refusals name it");
    return name_is_valid(text) && strlen(text) <= MAX_ROUTE_NAME_BYTES;
}

static bool is_pattern_name(const char *text) {
    return is_word_of(text, LETTERS DIGITS "-_") && strlen(text) <= MAX_ROUTE_NAME_BYTES;
}

static int read_upstream(struct reading *reading, const struct field *field, const struct value *value) {
    const char *complaint = upstream_parse(value->text, scalar_target(reading, field));

    if (!complaint)
        return 0;
    if (strpbrk(value->text, "@?"))
        return problem_at(reading->problem, value->at, "the upstream %s", complaint);
    return problem_at(reading->problem, value->at, "the upstream " QUOTED " %s", value->text, complaint);
}

/* A pattern that no normalised path can match is a mistake, and under `approve` a dangerous one. */
static const char *pattern_fault(const char *pattern) {
    cleanup(freep) char *closed = format("%s/", pattern);

    if (strlen(pattern) > MAX_PATTERN_BYTES)
        return "is too long; a path pattern may have 1024 bytes";
    if (strpbrk(pattern, "?#"))
        return "has a query or a fragment; only the path is judged";
    if (strchr(pattern, '%') || !is_printable(pattern))
        return "has a % or a control character; paths are judged decoded, so write the character itself";
    if (strpbrk(pattern, "{}"))
        return "has braces; write * for any one segment, and ** for any number";
    if (strstr(pattern, "//") || strstr(closed, "/./") || strstr(closed, "/../"))
        return "has a doubled slash or a dot segment, which no judged path has";
    for (const char *stars = closed; (stars = strstr(stars, "**")); stars++)
        if (stars[-1] != '/' || stars[2] != '/')
            return "has ** within a segment; it stands alone, as in /files/**";
    return NULL;
}

static int read_rule(struct reading *reading, const struct field *field, const struct value *value) {
    static const char *const methods[] = {"*", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", NULL};
    struct route *route = reading->object;
    size_t length = strcspn(value->text, " \t");
    const char *pattern = value->text + length + strspn(value->text + length, " \t");
    cleanup(freep) char *method = must(strndup(value->text, length));

    if (*pattern != '/')
        return problem_at(reading->problem, value->at,
                          "%s takes a method and a path, as in \"POST /v1/messages\" or \"GET /**\", not " QUOTED,
                          field->key, value->text);
    if (!is_among(method, methods))
        return problem_at(reading->problem, value->at,
                          QUOTED " is no method; use GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS or *", method);
    if (pattern_fault(pattern))
        return problem_at(reading->problem, value->at, QUOTED " %s", value->text, pattern_fault(pattern));
    for (char *at = method; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    *array_append(route->rules, route->rule_count) =
        (struct request_rule){take_ptr(method), text_copy(pattern), route->tier, .needs_approval = field->variant};
    return 0;
}

/* Runs for an empty list too, which allows no tool. */
static int finish_tools(struct reading *reading, const struct field *field UNUSED, const struct value *value UNUSED) {
    ((struct route *)reading->object)->limits_tools = true;
    return 0;
}

static int read_tool(struct reading *reading, const struct field *field UNUSED, const struct value *value) {
    struct route *route = reading->object;
    const char *star = strchr(value->text, '*');

    if (!*value->text || strlen(value->text) > MAX_TOOL_NAME_BYTES || !is_printable(value->text) ||
        strpbrk(value->text, " ,") || (star && star[1]))
        return problem_at(reading->problem, value->at,
                          QUOTED " cannot name a tool; use up to %d bytes with no space or comma, and * only last",
                          value->text, MAX_TOOL_NAME_BYTES);
    *array_append(route->tools, route->tool_count) = (struct tool_rule){text_copy(value->text), route->tier};
    return 0;
}

static bool is_free_variable(const char *text) {
    static const char *const taken[] = {"PATH", "HOME", "USER", "TERM", "TZ", "LANG", NULL};

    return is_word_of(text, LETTERS DIGITS "_") && !isdigit((unsigned char)*text) && !is_among(text, taken) &&
           !text_after(text, "AGENTMON_") && !text_after(text, "LD_");
}

static int read_header(struct reading *reading, const struct field *field, const struct value *value) {
    static const char *const framing[] = {"host",
                                          "content-length",
                                          "transfer-encoding",
                                          "content-encoding",
                                          "te",
                                          "connection",
                                          "upgrade",
                                          "expect",
                                          "trailer",
                                          NULL};

    if (!is_word_of(value->text, LETTERS DIGITS "-_") || is_among(value->text, framing))
        return scalar_refuse(reading, field, value, "the name of a header that carries a key, such as x-api-key");
    *(char **)scalar_target(reading, field) = text_lower(text_copy(value->text));
    return 0;
}

static int read_scheme(struct reading *reading, const struct field *field, const struct value *value) {
    if (*value->text && !is_word_of(value->text, LETTERS DIGITS "-_"))
        return problem_at(reading->problem, value->at, "%s takes one word, such as Bearer or Basic, or \"\" for none",
                          field->key);
    *(char **)scalar_target(reading, field) = format("%s%s", value->text, *value->text ? " " : "");
    return 0;
}

static int enter_redaction(struct reading *reading, const struct field *field, const struct value *value) {
    struct route *route = reading->object;
    struct policy_reading *state = reading->context;

    if (++state->redaction_count > MAX_REDACTIONS)
        return problem_at(reading->problem, value->at, "a policy may have %d patterns under redact", MAX_REDACTIONS);
    return schema_enter(reading, field, array_append(route->redactions, route->redaction_count));
}

static int read_redaction_pattern(struct reading *reading, const struct field *field, const struct value *value) {
    cleanup(freep) char *error = NULL;

    if (strlen(value->text) > MAX_PATTERN_BYTES || !is_printable(value->text))
        return problem_at(
            reading->problem, value->at,
            "a pattern may have %d bytes, and no control character; in single quotes, \\n stays an escape",
            MAX_PATTERN_BYTES);
    struct redact_pattern *pattern = redact_pattern_new("trial", value->text, &error);
    if (!pattern)
        return problem_at(reading->problem, value->at, "the pattern " QUOTED " cannot be used: %s", value->text, error);
    redact_pattern_free(pattern);
    return scalar_read(reading, field, value);
}

static int finish_redaction(struct reading *reading, const struct field *field UNUSED, const struct value *value) {
    const struct redact_rule *redaction = reading->object;

    if (redaction->name && redaction->pattern)
        return 0;
    return problem_at(reading->problem, value->at, "each entry of redact needs a `name` and a `pattern`");
}

// clang-format off
#define IN(name) .member = MEMBER(struct route, name)

static const struct field redaction_fields[] = {
    {.key = "name", .member = MEMBER(struct redact_rule, name), .accepts = is_pattern_name,
     .refusal = QUOTED " cannot name a pattern; use 1 to 63 letters, digits, '_' or '-'"},
    {.key = "pattern", .member = MEMBER(struct redact_rule, pattern), .read = read_redaction_pattern},
    {0},
};

static const struct field credential_fields[] = {
    {.key = "name", IN(credential.name), .accepts = name_is_valid, .if_missing = "the credential has no `name`",
     .refusal = "a credential is named as in the daemon's config; " NAME_ADVICE}, /* not quoted: it may be the secret */
    {.key = "header", IN(credential.header), .read = read_header},
    {.key = "scheme", IN(credential.prefix), .read = read_scheme},
    {0},
};

/* The defaults are set by routes_join, which must see what each tier left unsaid. */
const struct field route_fields[] = {
    {.key = "name", IN(name), .accepts = is_route_name, .if_missing = "the route has no `name`",
     .refusal = QUOTED " cannot name a route; use 1 to 63 letters, digits, '.', '_' or '-', not beginning "
                       "with '.' or '-'"},
    {.key = "upstream", IN(upstream), .read = read_upstream, .about = "A URL, such as https://api.anthropic.com."},
    {.key = "allow", .shape = FIELD_LIST, .read = read_rule, .about = "Such as POST /v1/messages."},
    {.key = "approve", .shape = FIELD_LIST, .read = read_rule, .variant = true,
     .about = "Requests that wait for a person."},
    {.key = "tools", .shape = FIELD_LIST, .read = read_tool, .finish = finish_tools,
     .about = "The tools that may be called or offered. A provider's own begin with provider:, mcp: or url:."},
    {.key = "maxBody", .member = PER_TIER(struct route, max_body, max_body[0]), SIZE(1, MOST_MAX_BODY),
     .looser = LOOSER_IF_HIGHER, .wanted = "a whole number of bytes from 1 to 64Mi, such as 64Ki or 4Mi"},
    {.key = "env", IN(env), .accepts = is_free_variable, .about = "Only for hosts. A pod sets its own variables.",
     .wanted = "the name of a variable for the route's URL, such as OPENAI_BASE_URL"},
    {.key = "credential", .shape = FIELD_SHORT_MAP, .fields = credential_fields,
     .about = "A name in the daemon's config, or {name, header, scheme}."},
    {.key = "secrets", IN(secrets), CHOICE({"swap", SECRETS_SWAP}, {"refuse", SECRETS_REFUSE}, {"keep", SECRETS_KEEP}),
     .looser = LOOSER_IF_HIGHER, .wanted = "swap, refuse or keep",
     .about = "What becomes of a request that holds a secret. By default swap: a model sees placeholders, "
              "and any other such request is refused."},
    {.key = "redact", .shape = FIELD_MAP_LIST, .read = enter_redaction, .finish = finish_redaction,
     .fields = redaction_fields,
     .about = "Patterns (PCRE2) whose matches count as secrets, beside the built-in kinds."},
    {0},
};
// clang-format on
