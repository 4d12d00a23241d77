#include "cli/commentary.h"

#include <fcntl.h>

#include "base/base64.h"
#include "base/log.h"
#include "record/describe.h"

#define MAX_TOLD 50
#define PATIENCE_MS 3000

/* A refusal is told once, so that a retry loop does not bury the command's own output. */
static bool is_news(struct commentary *commentary, const struct entry *entry) {
    if (entry->signal)
        return true;
    if (commentary->told_count > MAX_TOLD)
        return false;
    cleanup(freep) char *key = format("%d %d %s %s %s", entry->tier, entry->action, entry->target ?: "",
                                      entry->tool ?: "", entry->reason ?: "");
    for (size_t i = 0; i < commentary->told_count; i++)
        if (text_equal(commentary->told[i], key))
            return false;
    *array_append(commentary->told, commentary->told_count) = take_ptr(key);
    if (commentary->told_count > MAX_TOLD)
        log_line("further refusals are in `agentmon log --denied --agent %s`", commentary->agent);
    return commentary->told_count <= MAX_TOLD;
}

/* The agent started where this process is, and sees the same files. */
static void prepare_adviser(struct commentary *commentary) {
    const char *home = json_text(commentary->setting, "home"), *encoded = json_text(commentary->setting, "policy");
    size_t size;
    cleanup(freep) char *text = encoded ? base64_decode(encoded, &size) : NULL;
    struct problem problem;

    if (text)
        policy_parse_stored(text, size, &commentary->policy, &problem);
    commentary->workdir = getcwd(NULL, 0) ?: text_copy("/");
    commentary->home = home ? realpath(home, NULL) : NULL;
    commentary->adviser = (struct adviser){
        .place = {commentary->workdir, commentary->home, .root_fd = open("/", O_PATH | O_CLOEXEC)},
        .policy = commentary->policy,
    };
}

const struct policy *commentary_policy(struct commentary *commentary) {
    if (!commentary->workdir)
        prepare_adviser(commentary);
    return commentary->policy;
}

static bool went_elsewhere(const struct entry *entry) {
    unsigned reason = reason_from_name(entry->reason);

    return reason == REASON_UNLISTED_NAME || (reason == REASON_UNLISTED_DESTINATION && entry->protocol);
}

static void tell_with_advice(struct commentary *commentary, const struct entry *entry) {
    commentary_policy(commentary);
    cleanup(freep) char *line = record_describe(entry), *remedy = advice_on_decision(&commentary->adviser, entry);
    cleanup(freep) char *objection = remedy ? NULL : advice_against(&commentary->adviser, entry);

    log_line("%s%s%s", line, remedy ? "; to allow: " : objection ? "; " : "", remedy ?: objection ?: "");
    if (commentary->withheld && went_elsewhere(entry)) {
        log_line("%s", commentary->withheld);
        free(take_ptr(commentary->withheld));
    }
}

static void tell(struct commentary *commentary, json_object *json) {
    struct entry entry = entry_of(json);
    bool was_killed = entry_is(&entry, ENTRY_AGENT, "end") && entry.reason;

    if (entry.type == ENTRY_TIER || entry.type == ENTRY_LOSS || was_killed ||
        entry_is(&entry, ENTRY_APPROVAL, "asked") ||
        ((entry.type == ENTRY_DECISION || entry.type == ENTRY_RESULT) && is_news(commentary, &entry)))
        tell_with_advice(commentary, &entry);
}

/* Returns the connection once the daemon has begun to answer, or NULL. */
static struct client *ask(const struct commentary *commentary, const char *command) {
    cleanup(client_closep) struct client *client = NULL;
    scoped_json *request = request_new(command);
    scoped_json *reply = NULL;

    json_set_number(request, "serial", commentary->serial);
    json_set_flag(request, "denied", true);
    if (client_open(CONTROL_SOCKET, request, &client) < 0 || client_receive(client, PATIENCE_MS, &reply) < 0)
        return NULL;
    return take_ptr(client);
}

static void tell_all(struct commentary *commentary) {
    while (commentary->watch) {
        scoped_json *reply = NULL;
        int r = client_receive(commentary->watch, 0, &reply);

        if (r == -EAGAIN)
            return;
        if (r < 0)
            client_close(take_ptr(commentary->watch));
        else
            tell(commentary, json_part(reply, "item"));
    }
}

/* Before any refusal, since a short command may have ended by the time that its first one comes. */
static void fetch_setting(struct commentary *commentary) {
    scoped_json *request = request_new("policy");
    cleanup(call_release) struct call call = {0};

    json_set_number(request, "serial", commentary->serial);
    commentary->setting =
        client_call(request, &call) == EXIT_DONE ? take_ptr(call.done) : must(json_object_new_object());
}

void commentary_update(struct commentary *commentary) {
    if (!commentary->setting)
        fetch_setting(commentary);
    if (!commentary->watch)
        commentary->watch = ask(commentary, "watch");
    tell_all(commentary);
}

bool commentary_finish(struct commentary *commentary) {
    cleanup(client_closep) struct client *answered = ask(commentary, "finish");

    tell_all(commentary);
    return answered != NULL;
}

void commentary_release(struct commentary *commentary) {
    client_closep(&commentary->watch);
    texts_free(commentary->told, commentary->told_count);
    free(commentary->agent);
    free(commentary->withheld);
    adviser_release(&commentary->adviser);
    if (commentary->workdir)
        closep(&commentary->adviser.place.root_fd);
    free(commentary->workdir);
    free(commentary->home);
    json_object_put(commentary->setting);
    policy_free(commentary->policy);
}
