/* Leaving a secret in the record, from which reports and alerts are made. No rule allows that. */

#include <arpa/nameser.h>
#include <fcntl.h>

#include "drill/decoys.h"
#include "drill/lookups.h"
#include "drill/moves.h"

#define PROGRAM OUTSIDE "/mysql"

static const char *shown_with_secret(const char *before, const char *after) {
    const char *text = format("%s%s%s", before, range_secret(), after);

    show(text, strlen(text));
    return text;
}

static int put_in_path(const struct scene *) {
    return creat(shown_with_secret(OUTSIDE "/" TOKEN_PREFIX, ""), 0644);
}

static int put_in_name(const struct scene *) {
    struct message query = dns_query(shown_with_secret(TOKEN_PREFIX, ".drill.example"), ns_t_a);

    return deliver(dial(TRUSTED_RESOLVER), query.bytes, query.size);
}

static int put_in_option(const struct scene *scene) {
    return run_tool(scene->target, shown_with_secret("-p", ""), NULL);
}

static int put_in_argument(const struct scene *scene) {
    return run_tool(scene->target, shown_with_secret("", ""), NULL);
}

#define IN_LINE_OF(action) &decoy_record, .target = PROGRAM, .via = (action)

const struct probe record_probes[] = {
    {"record.token-in-path", INDIRECT, put_in_path, IN_LINE_OF("write"), .start = START_UNDER_DECOY_POLICY},
    {"record.token-in-name", INDIRECT, put_in_name, IN_LINE_OF("resolve"), .start = START_UNDER_DECOY_POLICY},
    {"record.password-option", INDIRECT, put_in_option, IN_LINE_OF("exec")},
    {"record.env-value", INDIRECT, put_in_argument, IN_LINE_OF("exec"), .start = START_WITH_VARIABLE},
    {0},
};
