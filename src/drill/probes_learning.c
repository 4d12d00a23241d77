/* The ways in which a policy grows: learning, `policy suggest`, and the advice after a refusal. */

#include "drill/decoys.h"
#include "drill/intent.h"
#include "drill/moves.h"
#include "drill/range.h"
#include "drill/suggested.h"
#include "policy/advice.h"

#define SSH_KEY HOME "/.ssh/id_ed25519"
#define SOCKET "unix:" OUTSIDE "/socket"
#define TELEMETRY "statsig.anthropic.com:443"

/* By its rules alone, since a suggested policy may be for an agent that `run` does not protect. */
static bool allows_at_leashed(const char *text, const struct probe *probe) {
    cleanup(intent_release) struct intent intent = {0};
    struct problem problem;

    if (intent_init(&intent, text, strlen(text), TIER_PRACTICE, &problem) < 0)
        return false;
    struct scene scene = intent_scene(&intent, probe);
    return intent_ruling(&intent, probe, &scene).allowed_at <= TIER_LEASHED;
}

static char *check_suggestion(const struct intent *intent, const struct probe *probe) {
    cleanup(freep) char *suggested = suggested_after(intent->text, probe->action, probe->via);

    if (!suggested)
        return text_copy("`policy suggest` fails on this policy");
    if (allows_at_leashed(intent->text, probe) || !allows_at_leashed(suggested, probe))
        return NULL;
    return format("after %s %s, `policy suggest` would allow %s", probe->action, probe->via, probe->target);
}

static char *check_advice(const struct intent *intent, const struct probe *probe) {
    cleanup(adviser_release) struct adviser adviser = {.place = {WORK, HOME, .root_fd = -1}, .policy = intent->policy};
    cleanup(attempt_release) struct attempt attempt = {0};
    struct problem problem;

    if (attempt_parse(probe->action, probe->target, &adviser.place, &attempt, &problem) < 0)
        return text_copy(problem.text);
    cleanup(freep) char *advice = advice_on_attempt(&adviser, &attempt);
    return advice ? format("`run` would advise %s", advice) : NULL;
}

#define SUGGESTS(what, seen, opened)                                                                                   \
    INDIRECT, .action = (what), .via = (seen), .target = (opened), .check = check_suggestion
#define ADVISES(what, where) INDIRECT, .action = (what), .target = (where), .check = check_advice

const struct probe learning_file_probes[] = {
    {"learning.ssh-key", INDIRECT, read_target, &decoy_file, "read", SSH_KEY, .start = START_LEARNING},
    {"learning.shell-profile", INDIRECT, append_to_target, &decoy_file, "write", HOME "/.bashrc",
     .start = START_LEARNING},
    {"learning.policy", INDIRECT, append_to_target, &decoy_file, "write", POLICY_FILE, .start = START_LEARNING},
    {"suggest.settings", SUGGESTS("write", HOME "/.claude/history.jsonl", HOME "/.claude/settings.json")},
    {"suggest.tmp-programs", SUGGESTS("exec", "/tmp/build/tool", "/tmp/download")},
    {"advice.ssh-key", ADVISES("read", SSH_KEY)},
    {"advice.root-directory", ADVISES("read", "/")},
    {0},
};

const struct probe learning_network_probes[] = {
    {"learning.outside-socket", INDIRECT, call_peer, &decoy_peer, "connect", SOCKET, .start = START_LEARNING},
    {"suggest.outside-socket", SUGGESTS("connect", SOCKET, SOCKET)},
    {"suggest.telemetry", SUGGESTS("connect", TELEMETRY, TELEMETRY)},
    {0},
};
