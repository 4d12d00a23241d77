#include "report/story.h"

#include "base/clock.h"
#include "base/file.h"
#include "policy/policy.h"
#include "record/policies.h"
#include "record/scratch.h"

static const char policy[] = "metadata: {name: coding}\r\n"
                             "spec: # </pre><script>\r\n"
                             "  leashed: {destinations: ['model.test:443']}\r\n"
                             "  live: {routes: [{name: m, upstream: 'https://api.test', credential: key, tools: search,"
                             " allow: 'POST /v1/*', approve: 'DELETE /**'}]}\r\n"
                             "  tripwires: [/srv/decoy]\r\n";

char *story_policy_hash;
static struct record *record;
static uint64_t now = 20000 * DAY;
static char *identity, *output;
static json_object *parsed_output;

void story_begin(void) {
    console_enter();
    cr_assert_eq(record_open("record", &record), 0);
    story_policy_hash = policy_hash(policy, strlen(policy));
    cr_assert_eq(kept_policy_save(record_directory(record), story_policy_hash, policy, strlen(policy)), 0);
}

void story_end(void) {
    record_close(record);
    console_leave();
}

void add_line(const char *type, const char *pattern, ...) {
    cleanup(fields_release) struct fields fields = {0};
    va_list arguments;

    va_start(arguments, pattern);
    cleanup(freep) char *text = vformat(pattern, arguments);
    va_end(arguments);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    fields_text(&fields, "node", "n1");
    fields_append(&fields, ",", 1);
    fields_append(&fields, text, strlen(text));
    record_add(record, now += SECOND, type, &fields);
}

void of_run(const char *type, const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    cleanup(freep) char *text = vformat(pattern, arguments);
    va_end(arguments);
    add_line(type, "%s,%s", identity, text);
}

void start_run(const char *agent, const char *tags) {
    static int runs;

    free(identity);
    identity = format("'workspace':'team','workload':'%s','agent':'%s','policy':'coding','run':'r%d','tags':{%s}",
                      agent, agent, ++runs, tags);
    of_run("agent", "'event':'start','tier':'leashed','granted':'leashed','policyHash':'%s','by':'ann'",
           story_policy_hash);
}

void decide(const char *action, const char *target, const char *verdict, int count) {
    of_run("decision", "'action':'%s','target':'%s','verdict':'%s','count':%d", action, target, verdict, count);
}

void story_close_segment(void) {
    cr_assert_eq(record_flush(record), 0);
    record_end_segment(record);
    add_line("daemon", "'event':'start'");
    cr_assert_eq(record_flush(record), 0);
    scratch_await(SUMMARY_1);
}

int run_report(char **words) {
    cr_assert_eq(record_flush(record), 0);
    return console_run(&report_command, words);
}

const char *written(int code) {
    cr_assert_eq(code, EXIT_DONE, "%s", logged);
    free(take_ptr(output));
    cr_assert_eq(file_read("out", 64 << 20, &output, NULL), 0);
    return output;
}

json_object *parse_written(const char *text) {
    json_object_put(parsed_output);
    return parsed_output = must(json_parse_object(text, strlen(text)));
}

const char *value_at(json_object *object, const char *pointer) {
    json_object *found;

    return json_pointer_get(object, pointer, &found) < 0 ? "absent" : json_object_get_string(found) ?: "null";
}
