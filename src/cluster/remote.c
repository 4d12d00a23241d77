#include "cluster/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/memory.h"
#include "cluster/answers.h"
#include "cluster/records.h"
#include "record/entry.h"

/* So that a drop which has just happened is on the screen, also if the two clocks differ. */
#define FEED_BACKLOG (5 * MINUTE)

static bool name_person(struct task *task) {
    cleanup(freep) char *error = NULL;
    scoped_json *review = NULL;

    if (kubectl_ask(task->kubectl, WORDS("auth", "whoami", "--output=json"), &review, &error) < 0)
        return call_fail(task->call, EXIT_NO, "%s", error);
    json_object *user = json_part(json_part(review, "status"), "userInfo");
    task->person = text_copy((json_text(user, "username") ?: ""));
    return true;
}

enum exit_code remote_call(const struct kubectl *kubectl, json_object *request, struct call *ret) {
    static const struct {
        const char *command;
        void (*answer)(struct task *task);
        bool changes;
    } answers[] = {
        {"status", answer_status, false},
        {"alerts", answer_alerts, false},
        {"ack", answer_ack, true},
        {"promote", answer_promote, true},
        {"demote", answer_demote, true},
        {"lockdown", answer_lockdown, true},
        {"lift", answer_lift, true},
        {"approvals", answer_approvals, false},
        {"approve", answer_approval, true},
        {"deny", answer_approval, true},
        {"credential list", answer_credentials, false},
        {"credential revoke", answer_revoke, true},
        {"credential restore", answer_restore, true},
    };
    struct task task = {.kubectl = kubectl, .request = request, .call = ret};
    size_t i = 0;

    *ret = (struct call){.items = must(json_object_new_array())};
    while (i < COUNT_OF(answers) && !field_is(request, "command", answers[i].command))
        i++;
    if (i == COUNT_OF(answers))
        call_fail(ret, EXIT_USAGE, "this command works only with a host's own daemon, not through kubectl");
    else if (check_tier(ret, json_text(request, "to")) && check_reason(ret, json_text(request, "reason")) &&
             (!answers[i].changes || name_person(&task)))
        answers[i].answer(&task);
    if (ret->code == EXIT_DONE && !ret->done)
        call_done(ret, NULL);
    free(task.person);
    return ret->code;
}

static void put_line(const char *key, json_object *value) {
    printf("{\"%s\":%s}\n", key, json_line(value));
}

static void relay_call(const struct kubectl *kubectl, json_object *request) {
    cleanup(call_release) struct call call = {0};

    remote_call(kubectl, request, &call);
    scoped_json *error = call.error ? must(json_object_new_string(call.error)) : NULL;
    for_each_element (call.items, item)
        put_line("item", item);
    put_line(error ? "error" : "done", error ?: call.done);
}

static void relay_line(void *request, json_object *line, const char *) {
    if (json_flag(request, "denied") != (entry_of(line).verdict == VERDICT_ALLOW))
        put_line("item", line);
}

static void relay_problem(void *, const char *problem) {
    scoped_json *item = must(json_object_new_object());

    json_set_text(item, "type", "feed");
    json_set_text(item, "problem", problem);
    put_line("item", item);
}

/* The caller's terminal, its handlers for that, and its other connections are none of the child's business. */
static _Noreturn void relay(const struct kubectl *kubectl, json_object *request, int output) {
    int nothing = open("/dev/null", O_RDWR);

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    if (setsid() < 0 || dup2(nothing, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
        dup2(nothing, STDERR_FILENO) < 0)
        _exit(EXIT_FAILURE);
    closefrom(STDERR_FILENO + 1);
    if (field_is(request, "command", "watch"))
        records_follow(kubectl, &(struct subscriber){.since = clock_wall() - FEED_BACKLOG,
                                                     .is_patient = true,
                                                     .take = relay_line,
                                                     .warn = relay_problem,
                                                     .context = request});
    else
        relay_call(kubectl, request);
    _exit(fflush(stdout) != 0);
}

int remote_open(const struct kubectl *kubectl, json_object *request, struct client **ret) {
    int ends[2];

    if (fflush(stdout) != 0 || pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    cleanup(closep) int reading = ends[0], writing = ends[1];
    pid_t child = fork();
    if (child < 0)
        return -errno;
    if (child == 0)
        relay(kubectl, request, writing);
    *ret = client_adopt(take_fd(reading), child);
    return 0;
}
