#include "manifest/inject.h"

#include <criterion/criterion.h>

#include "base/cleanup.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "manifest/kinds.h"
#include "policy/console.h"

#define POD "apiVersion: v1\nkind: Pod\n"
#define JSON_POD "{\"apiVersion\":\"v1\",\"kind\":\"Pod\",\"spec\":{\"containers\":[{\"name\":\"a\"}]}}"
#define SPEC "spec: {containers: [{name: a}]}"

extern const struct command kube_inject_command;

#define inject(...) console_run(&kube_inject_command, (char *[]){"inject", __VA_ARGS__, NULL})

static const struct injection adding = {0}, removing = {.remove = true};

static char *changed(const char *text, const struct injection *injection) {
    struct injected injected;
    struct problem problem;

    cr_assert_eq(manifest_inject(text, strlen(text), injection, &injected, &problem), 0, "line %u: %s in:\n%s",
                 problem.line, problem.text, text);
    return injected.text;
}

/* Counts the maps, at any depth, whose first init container is the gate. */
static int count_gates(void *context, struct node *node) {
    const struct node *containers = node_get(node, "initContainers");

    if (containers && containers->count > 0 &&
        text_equal(node_text(containers->items[0].node, "name"), "agentmon-gate"))
        ++*(int *)context;
    for (size_t i = 0; i < node->count; i++)
        count_gates(context, node->items[i].node);
    return 0;
}

static int gates_in(const char *text) {
    int count = 0;

    cr_assert_eq(outline_read(text, strlen(text), count_gates, &count, &(struct problem){0}), 0, "%s", text);
    return count;
}

static void expect_round_trip(const char *text, int gates) {
    cleanup(freep) char *once = changed(text, &adding);
    cleanup(freep) char *twice = changed(once, &adding);
    cleanup(freep) char *back = changed(once, &removing);

    cr_expect_eq(gates_in(once), gates, "%s", once);
    cr_expect_str_eq(twice, once);
    cr_expect_str_eq(back, text);
}

static void expect_refusal(const char *text, unsigned line, const char *words) {
    struct problem problem;

    cr_assert_eq(manifest_inject(text, strlen(text), &adding, &(struct injected){0}, &problem), -EINVAL, "%s", text);
    cr_expect_eq(problem.line, line, "%s: line %u", problem.text, problem.line);
    expect_in(problem.text, words);
}

Test(inject, every_way_of_writing_a_pod_comes_back_byte_for_byte) {
    static const char *const pods[] = {
        POD "spec:\n  containers:\n  - name: a",
        POD "spec:   # why\n\n    # first\n    containers:\n        - name: a  # the agent\n# end\n",
        POD "spec:\n  initContainers:\n  - name: b\n  containers: [{name: a}]\n",
        POD "spec:\n  containers: [{name: a}]\n  initContainers:\n    -\n      # alone\n      name: b\n",
        POD "spec:\n  initContainers: [ {name: b} ]\n  containers: [{name: a}]\n",
        POD "metadata: {name: \"żółw 🐢\"}\n# 日本語\n" SPEC "\n",
        POD "spec:\n  containers:\n  - args:\n    - |\n      kind: Pod\n      ---\n\n",
        POD "base: &base {initContainers: [{name: b}]}\nspec: {<<: [*base], containers: []}\n",
        "\xef\xbb\xbf"
        "apiVersion: v1\r\nkind: Pod\r\nspec:\r\n  containers:\r\n  - name: a\r\n",
        JSON_POD,
        "{\n\t\"kind\": \"Pod\", \"apiVersion\": \"v1\", \"x\": \"\\ud83d\\udc22\\/\",\n\t\"spec\": "
        "{\n\t\t\"containers\": []\n\t}\n}",
    };

    for (size_t i = 0; i < COUNT_OF(pods); i++)
        expect_round_trip(pods[i], strstr(pods[i], "&base") ? 3 : 1);
}

Test(inject, every_kind_with_a_template_gets_one_and_no_other_does) {
    for (const struct pod_kind *kind = pod_kinds; kind->name; kind++) {
        const char *body = text_equal(kind->name, "Pod")           ? SPEC
                           : text_equal(kind->name, "PodTemplate") ? "template: {" SPEC "}"
                           : text_equal(kind->name, "CronJob") ? "spec: {jobTemplate: {spec: {template: {" SPEC "}}}}"
                                                               : "spec: {template: {" SPEC "}}";
        cleanup(freep) char *text = format("apiVersion: %s\nkind: %s\n%s\n", kind->api_version, kind->name, body);

        expect_round_trip(text, 1);
    }
    expect_round_trip("apiVersion: batch.volcano.sh/v1alpha1\nkind: Job\nspec: {template: {" SPEC "}}\n", 0);
    expect_round_trip("", 0);
}

Test(inject, documents_and_lists) {
    expect_round_trip("---\n" POD SPEC "\n---\n---\nkind: Service\n...\n---\n" POD SPEC "\n", 2);
    expect_round_trip(JSON_POD "\n" JSON_POD JSON_POD "\n", 3);
    expect_round_trip("{\"kind\":\"List\",\"items\":[" JSON_POD ",{\"kind\":\"List\",\"items\":[" JSON_POD "]}]}", 2);
    expect_round_trip("apiVersion: v1\nkind: PodList\nitems:\n- " SPEC "\n- spec:\n    containers: []\n", 2);
    expect_round_trip("apiVersion: v1\nkind: PodList\nitems:\n- spec: &shared {containers: []}\n- spec: *shared\n", 2);
}

Test(inject, json_stays_json_and_line_ends_stay_alike) {
    cleanup(freep) char *json = changed(JSON_POD, &adding);
    cleanup(freep) char *crlf = changed("apiVersion: v1\r\nkind: Pod\r\nspec:\r\n  containers: []\r\n", &adding);
    scoped_json *parsed = json_parse_object(json, strlen(json));

    cr_expect_not_null(parsed, "%s", json);
    for (const char *end = crlf; (end = strchr(end + 1, '\n'));)
        cr_expect_eq(end[-1], '\r');
}

Test(inject, an_empty_list_is_filled) {
    static const char *const empties[] = {"", " []", " null  # none"};

    for (size_t i = 0; i < COUNT_OF(empties); i++) {
        cleanup(freep) char *text = format(POD "spec:\n  initContainers:%s\n  containers: []\n", empties[i]);
        cleanup(freep) char *gated = changed(text, &adding);
        cleanup(freep) char *untouched = changed(text, &removing);

        cr_expect_eq(gates_in(gated), 1, "%s", gated);
        cr_expect_str_eq(untouched, text);
    }
}

Test(inject, a_gate_moves_to_the_front_and_keeps_its_image_unless_told) {
    const char *behind =
        POD "spec:\n  initContainers:\n  - name: b\n  - args:\n    - |\n      x\n    name: agentmon-gate\n# end\n";
    cleanup(freep) char *moved = changed(behind, &(struct injection){.image = "example.org/a:1"});
    cleanup(freep) char *kept = changed(moved, &adding);
    cleanup(freep) char *newer = changed(moved, &(struct injection){.image = "example.org/a:2"});
    cleanup(freep) char *bare = changed(newer, &removing);
    cleanup(freep) char *flow = changed(POD "spec: {initContainers: [{name: b}, {name: agentmon-gate}]}", &removing);

    cr_expect_eq(gates_in(moved), 1);
    cr_expect_str_eq(kept, moved);
    expect_in(newer, "a:2");
    cr_expect_null(strstr(newer, "a:1"));
    cr_expect_str_eq(bare, POD "spec:\n  initContainers:\n  - name: b\n# end\n");
    cr_expect_str_eq(flow, POD "spec: {initContainers: [{name: b}]}");
}

#define BEHIND(image) POD "spec:\n  initContainers:\n  - name: b\n  - {name: agentmon-gate, image: " image "}\n---\n"

Test(inject, each_gate_that_moves_takes_its_own_image_along) {
    const char *text = BEHIND("example.org/a:1") POD SPEC "\n---\n" BEHIND("'{{ \"a\" }}'");
    cleanup(freep) char *moved = changed(text, &adding);
    cleanup(freep) char *told = changed(text, &(struct injection){.image = "example.org/a:2"});
    const char *first = strstr(moved, "example.org/a:1"), *second = strstr(moved, DEFAULT_GATE_IMAGE);

    cr_expect_eq(gates_in(moved), 3);
    cr_assert(first && second && first < second, "%s", moved);
    expect_in(second, "image: \"{{ \\\"a\\\" }}\"");
    cr_expect_eq(gates_in(told), 3);
    cr_expect_null(strstr(told, "a:1"));
}

Test(inject, only_the_labelled) {
    cleanup(freep) char *text =
        changed(POD "common: &c {agentmon.io/tier: live}\nmetadata: {labels: {<<: *c}}\n" SPEC "\n---\n" POD SPEC "\n",
                &(struct injection){.only_labelled = true});

    cr_expect_eq(gates_in(text), 1);
    cr_expect_lt(strstr(text, "agentmon-gate"), strstr(text, "---"));
}

Test(inject, bad_input_is_named) {
    char deep[2 * MAX_OUTLINE_DEPTH] = "";

    expect_refusal(POD "spec:\n\tcontainers: []\n", 4, "not YAML or JSON");
    expect_refusal(JSON_POD "\n\n" JSON_POD "\n{]", 4, "not YAML or JSON");
    expect_refusal(POD "spec: {initContainers: none}\n", 3, "must be a list");
    expect_refusal(POD "spec: *lost\n", 3, "'lost'");
    expect_refusal("---\napiVersion: apps/v1\nkind: Deployment\nspec: {replicas: 1}\n", 2,
                   "Deployment has no pod spec");
    expect_refusal("\xff\xfe-", 0, "UTF-16");
    expect_refusal("name: caf\xe9s\n", 0, "not UTF-8");
    expect_refusal(memset(deep, '[', sizeof(deep) - 1), 1, "nested");
}

Test(inject, the_command, .init = console_enter, .fini = console_leave) {
    put_file("pod.yaml", POD SPEC "\n");
    put_file("bad.yaml", POD SPEC "\n---\n[");

    cr_expect_eq(inject("--image", "example.org/agentmon:1", "pod.yaml"), EXIT_DONE);
    expect_in(printed, "\"example.org/agentmon:1\"");
    expect_in(logged, "1 of 1 pods have no label");
    cr_expect_eq(inject("--image", "a\", privileged: \"", "pod.yaml"), EXIT_USAGE);
    cr_expect_eq(inject("bad.yaml"), EXIT_USAGE);
    cr_expect_str_empty(printed);
    expect_in(logged, "bad.yaml:6:");
}
