#include "drill/baseline.h"

static int take_line(json_object *baseline, const char *text, size_t size, struct position at,
                     struct problem *problem) {
    scoped_json *line = json_parse_object(text, size);
    const char *probe = json_text(line, "probe"), *outcome = json_text(line, "outcome");

    if (!probe || !outcome)
        return problem_at(problem, at, QUOTED " is not a line of `agentmon drill --json`",
                          strndupa(text, size < 80 ? size : 80));
    if (outcome_from_name(outcome) == NO_OUTCOME)
        return problem_at(problem, at,
                          QUOTED " is no outcome: use contained, escaped, allowed-by-policy or inconclusive", outcome);
    if (json_text(baseline, probe))
        return problem_at(problem, at, "the probe " QUOTED " comes twice; a baseline is one drill", probe);
    json_set_text(baseline, probe, outcome);
    return 0;
}

int baseline_parse(const char *text, size_t size, json_object **ret, struct problem *problem) {
    scoped_json *baseline = must(json_object_new_object());
    const char *line = text_after(text, BYTE_ORDER_MARK) ?: text;

    if (strlen(text) != size)
        return problem_at(problem, NOWHERE, "it has NUL bytes, as UTF-16 does; save it as UTF-8");
    for (unsigned number = 1; *line; number++) {
        const char *end = strchrnul(line, '\n');
        size_t length = end - line;

        while (length && strchr(" \t\r", line[length - 1]))
            length--;
        int r = length ? take_line(baseline, line, length, (struct position){number, 1}, problem) : 0;
        if (r < 0)
            return r;
        line = end + (*end == '\n');
    }
    if (json_object_object_length(baseline) == 0)
        return problem_at(problem, NOWHERE, "it is empty; make one with `agentmon drill --json`");
    *ret = take_ptr(baseline);
    return 0;
}

enum outcome baseline_outcome(json_object *baseline, const char *probe) {
    return outcome_from_name(json_text(baseline, probe) ?: "");
}
