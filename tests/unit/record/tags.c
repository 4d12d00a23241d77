#include "record/tags.h"

#include <criterion/criterion.h>

#include "base/memory.h"
#include "kube/api/pod_tags.h"
#include "record/claim.h"
#include "record/filter.h"

#define TRACE "4bf92f3577b34da6a3ce929d0e0e4736"

/* Takes `problem`. NULL `words` mean that there is none. */
static void expect_problem(char *problem, const char *words) {
    cr_expect(words ? problem && strstr(problem, words) : !problem, "wanted %s, got %s", words ?: "no problem",
              problem ?: "none");
    free(problem);
}

Test(tags, keys_and_values_are_checked_and_bounded) {
    scoped_json *tags = json_object_new_object();
    cleanup(freep) char *huge = format("%*s", MAX_TAGS_BYTES, "");

    expect_problem(tags_add(tags, "model", "größe \"=\" <b>"), NULL);
    expect_problem(tags_add(tags, "model", "b"), "twice");
    expect_problem(tags_add(tags, "a\"b", "c"), "cannot be a tag's key");
    expect_problem(tags_add(tags, "", "c"), "cannot be a tag's key");
    expect_problem(tags_add(tags, "task", ""), "no value");
    expect_problem(tags_add(tags, "task", "a\nb"), "one line");
    expect_problem(tags_add(tags, "task", huge), "too much");
    for (int i = 1; i <= MAX_TAGS; i++) {
        cleanup(freep) char *key = format("k%d", i);

        expect_problem(tags_add(tags, key, "v"), i < MAX_TAGS ? NULL : "too much");
    }
}

Test(tags, only_a_valid_traceparent_gives_a_trace) {
    static const char *const bad[] = {TRACE, "ff-" TRACE "-00f067aa0ba902b7-01", "00-" TRACE "-0000000000000000-01",
                                      "00-" TRACE "-00f067aa0ba902b7-01-more", ("00-" TRACE)};
    scoped_json *tags = json_object_new_object();

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        expect_problem(tags_add_traceparent(tags, bad[i]), "is not like");
    expect_problem(tags_add_traceparent(tags, "01-" TRACE "-00f067aa0ba902b7-00-more"), NULL);
    cr_expect_str_eq(json_text(tags, TRACE_TAG), TRACE);
}

static bool keeps(const char *wanted, const char *text) {
    scoped_json *tags = json_tokener_parse(wanted);
    scoped_entry entry = entry_of(json_tokener_parse(text));

    return filter_keeps(&(struct filter){.tags = tags}, &entry);
}

Test(tags, a_filter_needs_all_of_its_tags) {
    cr_expect(keeps("{'a':'1','b':null}", "{'tags':{'a':'1','b':'2','c':'3'}}"));
    cr_expect_not(keeps("{'a':'1','b':null}", "{'tags':{'a':'1'}}"));
    cr_expect_not(keeps("{'a':'1'}", "{'tags':{'a':'10'}}"));
    cr_expect_not(keeps("{'a':'1'}", "{'a':'1'}"));
}

Test(tags, a_pod_keeps_its_good_tags_beside_a_bad_one) {
    scoped_json *pod = json_tokener_parse(
        "{'metadata':{'annotations':{'tag.agentmon.io/task':'a\\nb','tag.agentmon.io/model':'m1\\n','other':'x'}},"
        "'spec':{'containers':[{},{'env':[{'name':'TRACEPARENT','value':'00-" TRACE "-00f067aa0ba902b7-01'}]}]}}");
    char *problem;
    cleanup(freep) char *tags = pod_tags_read(pod, &problem);

    cr_expect_str_eq(tags, "{\"model\":\"m1\",\"trace\":\"" TRACE "\"}");
    expect_problem(problem, "'task' must be one line");
    cr_expect_null(pod_tags_read(NULL, &problem));
}

static void expect_claim(const char *written, const char *kind, const char *text) {
    cleanup(freep) char *line = text_copy(written);
    const char *found;

    cr_expect_str_eq(claim_split(line, &found), kind);
    cr_expect_str_eq(found, text);
}

Test(claims, a_line_names_its_kind_or_is_all_text) {
    cleanup(freep) char *huge = format("%*s", MAX_CLAIM_BYTES + 1, "x");

    expect_claim(" Test:  it is one\r", "test", "it is one");
    expect_claim("unreal", "unreal", "unreal");
    expect_claim("see http://a", "other", "see http://a");
    expect_problem(claim_problem("REAL", huge + 1), NULL);
    expect_problem(claim_problem("real", huge), "longer than");
    expect_problem(claim_problem("real", " \n"), "empty");
    expect_problem(claim_problem("sure", "x"), "not 'sure'");
}
