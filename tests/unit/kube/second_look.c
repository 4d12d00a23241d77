#include "kube/node/second_look.h"
#include "base/memory.h"
#include "kube/scripted_api.h"

#define OBJECT(uid, labels) "{'metadata':{'uid':'" uid "','labels':{" labels "}}}"
#define TIER "'agentmon.io/tier':'live'"

TestSuite(kube_second_look, .init = api_start, .fini = api_stop);

static void on_done(void *verdict, const char *uid, bool is_unlabelled) {
    cr_expect_str_eq(uid, "u");
    *(bool *)verdict = is_unlabelled;
}

Test(kube_second_look, only_two_answers_without_the_label_release_a_pod) {
    static const struct {
        const char *pod_head, *pod, *namespace_head, *namespace;
        bool is_unlabelled;
    } cases[] = {
        {"200 OK", OBJECT("u", ""), "200 OK", OBJECT("n", ""), true},
        {"200 OK", OBJECT("u", ""), "200 OK", OBJECT("n", TIER), false},
        {"200 OK", OBJECT("u", ""), "200 OK", "{}", false},
        {"200 OK", OBJECT("u", ""), "500 Broken", "{}", false},
        {"200 OK", OBJECT("u", TIER), NULL, NULL, false},
        {"200 OK", OBJECT("successor", ""), NULL, NULL, false},
        {"404 Not Found", "{}", NULL, NULL, false},
    };
    bool verdict;
    struct second_look look = {api.client, on_done, .context = &verdict};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        verdict = !cases[i].is_unlabelled;
        second_look_start(&look, &(struct pod){.uid = "u", .namespace = "team", .name = "p"});
        api_answer(api_expect("GET /api/v1/namespaces/team/pods/p "), cases[i].pod_head, cases[i].pod);
        if (cases[i].namespace)
            api_answer(api_expect("GET /api/v1/namespaces/team "), cases[i].namespace_head, cases[i].namespace);
        api_await(!look.request);
        cr_expect_eq(verdict, cases[i].is_unlabelled, "case %zu", i);
    }
}
